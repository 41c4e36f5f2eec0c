from warehouse.marts import refreshed, setting
from warehouse.statistics.evaluations import with_covariates
from warehouse.statistics.treatment import treatment_benefit


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    treatment_stages = setting(dbt.ref("settings"), "treatment_stages")
    return refreshed(
        dbt.this,
        session,
        dbt.ref("evaluated_patients"),
        lambda rows: treatment_benefit(with_covariates(rows, covariates), treatment_stages),
    )

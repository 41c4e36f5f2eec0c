from warehouse.marts import refreshed, setting
from warehouse.statistics.evaluations import with_covariates
from warehouse.statistics.survival_curves import model_curves


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    treatment_stages = setting(dbt.ref("settings"), "treatment_stages")
    return refreshed(
        dbt.this,
        session,
        dbt.ref("evaluated_patients"),
        lambda rows: model_curves(with_covariates(rows, covariates), treatment_stages),
    )

from warehouse.marts import refreshed
from warehouse.statistics.characteristics import risk_group_table
from warehouse.statistics.evaluations import with_covariates


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    return refreshed(
        dbt.this,
        session,
        dbt.ref("evaluated_patients"),
        lambda rows: risk_group_table(with_covariates(rows, covariates)),
    )

from warehouse.marts import refreshed
from warehouse.statistics.evaluations import with_covariates
from warehouse.statistics.subgroups import subgroup_effects


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    return refreshed(
        dbt.this,
        session,
        dbt.ref("evaluated_patients"),
        lambda rows: subgroup_effects(with_covariates(rows, covariates)),
    )

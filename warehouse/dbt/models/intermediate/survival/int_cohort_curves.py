from warehouse.marts import refreshed
from warehouse.statistics.evaluations import with_covariates
from warehouse.statistics.survival_curves import cohort_curves


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    return refreshed(
        dbt.this, session, dbt.ref("int_cohort_patients"), lambda rows: cohort_curves(with_covariates(rows, covariates))
    )

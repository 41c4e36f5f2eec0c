from warehouse.marts import refreshed
from warehouse.statistics.cox_analyses import cohort_cox
from warehouse.statistics.evaluations import with_covariates


def model(dbt, session):
    covariates = dbt.ref("covariates").df()
    return refreshed(
        dbt.this, session, dbt.ref("int_cohort_patients"), lambda rows: cohort_cox(with_covariates(rows, covariates))
    )

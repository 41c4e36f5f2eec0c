from warehouse.statistics.characteristics import cohort_table
from warehouse.statistics.evaluations import with_covariates


def model(dbt, session):
    return cohort_table(with_covariates(dbt.ref("patients").df(), dbt.ref("covariates").df()))

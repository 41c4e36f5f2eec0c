from warehouse.marts import refreshed
from warehouse.statistics.survival_curves import follow_up


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_cohort_patients"), follow_up)

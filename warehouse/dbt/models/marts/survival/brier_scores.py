from warehouse.marts import refreshed
from warehouse.statistics.usefulness import brier_scores


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_horizon_patients"), brier_scores)

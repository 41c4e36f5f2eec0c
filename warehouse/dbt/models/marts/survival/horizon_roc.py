from warehouse.marts import refreshed
from warehouse.statistics.horizons import horizon_roc


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_horizon_patients"), horizon_roc)

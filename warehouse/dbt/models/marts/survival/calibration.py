from warehouse.marts import refreshed
from warehouse.statistics.usefulness import calibration


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_horizon_patients"), calibration)

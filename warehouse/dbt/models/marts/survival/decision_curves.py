from warehouse.marts import refreshed
from warehouse.statistics.usefulness import decision_curves


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_horizon_patients"), decision_curves)

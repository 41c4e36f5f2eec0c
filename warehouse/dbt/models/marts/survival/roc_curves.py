from warehouse.marts import refreshed
from warehouse.statistics.classification import roc_curves


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_classified"), roc_curves)

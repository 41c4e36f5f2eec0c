from warehouse.marts import refreshed
from warehouse.statistics.classification import classification_metrics


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_classified"), classification_metrics)

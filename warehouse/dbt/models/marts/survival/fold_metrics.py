from warehouse.marts import refreshed
from warehouse.statistics.classification import fold_metrics


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("int_fold_patients"), fold_metrics)

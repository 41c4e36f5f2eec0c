from warehouse.marts import refreshed
from warehouse.statistics.batch_effects import batch_scores


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("evaluated_patients"), batch_scores)

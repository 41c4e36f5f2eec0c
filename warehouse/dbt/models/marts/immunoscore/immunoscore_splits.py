from warehouse.marts import refreshed
from warehouse.statistics.immunoscore import splits


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("immunoscore_patients"), splits)

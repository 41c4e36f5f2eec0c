from warehouse.marts import refreshed
from warehouse.statistics.immunoscore import label_roc


def model(dbt, session):
    return refreshed(dbt.this, session, dbt.ref("immunoscore_patients").filter("is_radiomic"), label_roc)

from warehouse.marts import refreshed, setting
from warehouse.statistics.usefulness import net_reclassification


def model(dbt, session):
    risk_categories = setting(dbt.ref("settings"), "risk_categories")
    return refreshed(
        dbt.this, session, dbt.ref("int_horizon_patients"), lambda rows: net_reclassification(rows, risk_categories)
    )

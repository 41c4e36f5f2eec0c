from warehouse.marts import refreshed, setting
from warehouse.statistics.comparison import model_results


def model(dbt, session):
    horizons_months = setting(dbt.ref("settings"), "horizons_months")
    return refreshed(
        dbt.this, session, dbt.ref("evaluated_patients"), lambda rows: model_results(rows, horizons_months)
    )

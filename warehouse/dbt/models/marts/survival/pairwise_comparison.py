from warehouse.marts import refreshed, setting
from warehouse.statistics.comparison import pairwise_comparison


def model(dbt, session):
    horizons_months = setting(dbt.ref("settings"), "horizons_months")
    return refreshed(
        dbt.this, session, dbt.ref("int_paired_patients"), lambda rows: pairwise_comparison(rows, horizons_months)
    )

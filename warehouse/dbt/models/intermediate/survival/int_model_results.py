from warehouse.marts import refreshed, setting
from warehouse.statistics.comparison import model_results


def model(dbt, session):
    horizons_months = setting(dbt.ref("settings"), "horizons_months")
    own = dbt.ref("evaluated_patients")
    rows = own.union(dbt.ref("int_shared_patients").join(own, "evaluation_key", "anti"))
    return refreshed(dbt.this, session, rows, lambda rows: model_results(rows, horizons_months))

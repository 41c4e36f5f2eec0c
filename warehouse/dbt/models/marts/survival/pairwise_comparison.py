from warehouse.marts import refreshed, setting
from warehouse.statistics.pairwise import pairwise_comparison


def model(dbt, session):
    horizons_months = setting(dbt.ref("settings"), "horizons_months")
    columns = "run_id, endpoint, cohort, patient_id, time_months, event, resamples, risk"
    patients = dbt.ref("evaluated_patients").project(columns).df()
    pairs = dbt.ref("int_model_pairs")
    return refreshed(dbt.this, session, pairs, lambda rows: pairwise_comparison(rows, patients, horizons_months))

from warehouse.marts import refreshed, setting
from warehouse.statistics.probabilities import patient_survival


def model(dbt, session):
    references = dbt.ref("int_references").df()
    horizons = setting(dbt.ref("settings"), "horizons_months")
    predictions = dbt.ref("int_evaluated_predictions")
    return refreshed(dbt.this, session, predictions, lambda rows: patient_survival(rows, references, horizons))

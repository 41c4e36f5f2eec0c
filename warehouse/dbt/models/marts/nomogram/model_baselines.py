from warehouse.marts import setting
from warehouse.statistics.probabilities import model_baselines


def model(dbt, session):
    references = dbt.ref("int_references").filter("fold is null and is_own_log_hazard").df()
    return model_baselines(references, setting(dbt.ref("settings"), "horizons_months"))

from warehouse.marts import refreshed
from warehouse.statistics.within_stage import horizon_auc_by_stage


def model(dbt, session):
    stages = dbt.ref("patients").project("patient_id, tnm3").df()
    return refreshed(
        dbt.this, session, dbt.ref("int_horizon_patients"), lambda rows: horizon_auc_by_stage(rows, stages)
    )

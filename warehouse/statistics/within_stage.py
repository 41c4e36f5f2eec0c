"""How well a risk tells apart patients of one stage."""

import pandas as pd
import pyarrow as pa

from warehouse.statistics.horizons import horizon_auc
from warehouse.tables import TEXT


def horizon_auc_by_stage(patients: pd.DataFrame, stages: pd.DataFrame) -> pa.Table:
    """`horizon_auc` within each `tnm3` of `stages`. High risk stays what it is in the whole cohort."""
    own = patients["patient_id"].map(stages.set_index("patient_id")["tnm3"])
    parts = [(stage, horizon_auc(rows)) for stage, rows in [("", patients[:0]), *patients.groupby(own)]]
    return pa.concat_tables(
        table.add_column(table.schema.get_field_index("horizon_months"), "stage", pa.array([stage] * len(table), TEXT))
        for stage, table in parts
    )

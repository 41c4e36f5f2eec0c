"""Each model's discrimination, beside that of stage on the same patients."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.added_value import SIGNIFICANCE, added_to_stage, holm
from warehouse.statistics.concordance import resample_counts, weighted_c, with_interval
from warehouse.statistics.evaluations import FEWEST_EVENTS, KEYS, Row, each_evaluation, ordered_grades
from warehouse.statistics.kaplan_meier import logrank_p
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, typed

_C = ("c_index", "c_low", "c_high")
_DIFFERENCE = ("c_diff", "c_diff_low", "c_diff_high")
_SCHEMA = (
    KEYS
    | {"trained_on": TEXT, "is_cross_validated": BOOLEAN, "n": INTEGER, "events": INTEGER}
    | dict.fromkeys([*_C, "logrank_p"], NUMBER)
    | {"n_paired": INTEGER}
    | dict.fromkeys(["c_stage", *_DIFFERENCE, "added_coefficient", "added_p", "added_p_holm"], NUMBER)
    | {"adds_to_stage": BOOLEAN, "note": TEXT}
)


def model_comparison(patients: pd.DataFrame) -> pa.Table:
    table = typed(each_evaluation(patients, _compare), _SCHEMA).to_pandas()
    table["added_p_holm"] = table.groupby(["endpoint", "cohort"])["added_p"].transform(holm)
    adds = (table["added_coefficient"] > 0) & (table["added_p_holm"] < SIGNIFICANCE)
    table["adds_to_stage"] = adds.astype("boolean").mask(table["added_p"].isna())
    return typed(table, _SCHEMA)


def _compare(patients: pd.DataFrame) -> Iterator[Row]:
    events = int(patients["event"].sum())
    row: Row = {
        "trained_on": patients["trained_on"][0],
        "is_cross_validated": patients["cohort_role"][0] == "development",
        "n": len(patients),
        "events": events,
        "logrank_p": logrank_p(patients, ordered_grades(patients)),
    }
    resampled = _resampled_c(patients, "risk")
    row |= zip(_C, with_interval(resampled), strict=True)
    paired = patients.dropna(subset="stage_risk")
    if len(paired):
        own = resampled if len(paired) == len(patients) else _resampled_c(paired, "risk")
        stage = _resampled_c(paired, "stage_risk")
        row |= {"n_paired": len(paired), "c_stage": stage[0]}
        row |= zip(_DIFFERENCE, with_interval(own - stage), strict=True)
    if events < FEWEST_EVENTS:
        row["note"] = f"too few events to judge ({events})"
    elif patients["plugin"][0] != "stage":
        row |= added_to_stage(patients)
    yield row


def _resampled_c(patients: pd.DataFrame, risk: str) -> np.ndarray:
    time, event = patients["time_months"].to_numpy(float), patients["event"].to_numpy(bool)
    return weighted_c(time, event, patients[risk].to_numpy(float), resample_counts(len(patients)))

"""Each model's concordance beside that of stage, on the same patients."""

from collections.abc import Iterator, Sequence

import pandas as pd
import pyarrow as pa

from warehouse.statistics.added_value import added_to_stage
from warehouse.statistics.discrimination import concordance
from warehouse.statistics.evaluations import Row, few_events, ordered_grades, tabulate
from warehouse.statistics.log_rank import logrank_p
from warehouse.statistics.resampling import bounds, estimates, interval, resample
from warehouse.tables import INTEGER, NUMBER, TEXT

_C = ["c_index", "c_low", "c_high"]


def model_results(patients: pd.DataFrame, horizons: Sequence[float]) -> pa.Table:
    schema = dict.fromkeys(["n", "events", "n_paired"], INTEGER) | {"note": TEXT}
    schema |= dict.fromkeys([*_C, *bounds("uno_c"), "uno_limit_months", "logrank_p", "c_stage"], NUMBER)
    schema |= dict.fromkeys([*bounds("c_diff"), *bounds("uno_diff"), "added_coefficient", "added_p"], NUMBER)
    return tabulate(patients, lambda group: _results(group, max(horizons)), schema)


def _results(patients: pd.DataFrame, limit_months: float) -> Iterator[Row]:
    events = int(patients["event"].sum())
    harrell, uno = concordance(resample(patients), patients["risk"].to_numpy(), limit_months)
    row: Row = {"n": len(patients), "events": events, "uno_limit_months": limit_months}
    row |= dict(zip(_C, interval(harrell), strict=True)) | estimates("uno_c", uno)
    row["logrank_p"] = logrank_p(patients, ordered_grades(patients))
    paired = patients.dropna(subset="stage_risk")
    if len(paired):
        own, stage = (concordance(resample(paired), paired[x].to_numpy(), limit_months) for x in ("risk", "stage_risk"))
        row |= {"n_paired": len(paired), "c_stage": stage[0][0]}
        row |= estimates("c_diff", own[0] - stage[0]) | estimates("uno_diff", own[1] - stage[1])
    if note := few_events(events):
        row["note"] = note if events else "no events"
    elif patients["plugin"][0] != "stage":
        row |= added_to_stage(patients)
    yield row

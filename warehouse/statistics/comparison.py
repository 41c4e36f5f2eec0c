"""Each model's concordance beside that of stage, and the differences between any two models, on the same patients."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.added_value import added_to_stage
from warehouse.statistics.delong import delong, placements
from warehouse.statistics.discrimination import auc, concordance
from warehouse.statistics.evaluations import Row, few_events, ordered_grades, tabulate
from warehouse.statistics.horizons import horizon_note, known_status
from warehouse.statistics.kaplan_meier import logrank_p
from warehouse.statistics.resampling import bounds, estimates, interval, p_of_difference, resample
from warehouse.tables import INTEGER, NUMBER, TEXT

_C = ["c_index", "c_low", "c_high"]
_DIFFERENCE = bounds("difference")


def model_results(patients: pd.DataFrame, horizons: Sequence[float]) -> pa.Table:
    schema = dict.fromkeys(["n", "events", "n_paired"], INTEGER) | {"note": TEXT}
    schema |= dict.fromkeys([*_C, *bounds("uno_c"), "uno_limit_months", "logrank_p", "c_stage"], NUMBER)
    schema |= dict.fromkeys([*bounds("c_diff"), *bounds("uno_diff"), "added_coefficient", "added_p"], NUMBER)
    return tabulate(patients, lambda group: _results(group, max(horizons)), schema)


def pairwise_comparison(pairs: pd.DataFrame, horizons: Sequence[float]) -> pa.Table:
    keys = ["evaluation_key", "run_id", "model", "other_run_id", "other_model", "endpoint", "cohort"]
    schema = {"metric": TEXT, "horizon_months": NUMBER, "n": INTEGER}
    schema |= dict.fromkeys(["value", "other_value", *_DIFFERENCE, "p"], NUMBER) | {"note": TEXT}
    return tabulate(pairs, lambda group: _differences(group, horizons), schema, keys)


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


def _differences(pair: pd.DataFrame, horizons: Sequence[float]) -> Iterator[Row]:
    sample, risks = resample(pair), [pair[column].to_numpy(float) for column in ("risk", "other_risk")]

    def resampled(own: np.ndarray, other: np.ndarray) -> Row:
        values = {"n": len(pair), "value": own[0], "other_value": other[0], "p": p_of_difference(own - other)}
        return values | estimates("difference", own - other)

    indices = zip(*(concordance(sample, risk, max(horizons)) for risk in risks), strict=True)
    for metric, values in zip(("harrell_c", "uno_c"), indices, strict=True):
        note = "no two patients can be compared" if np.isnan(values[0][0]) else few_events(int(pair["event"].sum()))
        yield {"metric": metric, "note": note} | resampled(*values)
    for horizon in horizons:
        is_estimable, note = horizon_note(pair, horizon)
        about = {"horizon_months": horizon, "note": note}
        if not is_estimable:
            yield from (about | {"metric": metric} for metric in ("auc", "plain_auc"))
            continue
        yield about | {"metric": "auc"} | resampled(*(auc(sample, risk, horizon) for risk in risks))
        is_known, is_case = known_status(pair, horizon)
        own, other = (placements(risk[is_known], is_case[is_known]) for risk in risks)
        test = dict(zip([*_DIFFERENCE, "p"], delong(own[0] - other[0], own[1] - other[1]), strict=True))
        values = {"n": is_known.sum(), "value": own[0].mean(), "other_value": other[0].mean()}
        yield about | {"metric": "plain_auc"} | values | test

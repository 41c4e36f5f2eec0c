"""The differences between any two models, on the patients whom both scored."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.delong import delong, placements
from warehouse.statistics.discrimination import auc, concordance
from warehouse.statistics.evaluations import KEYS, Row, few_events
from warehouse.statistics.horizons import horizon_note, known_status
from warehouse.statistics.resampling import bounds, interval, p_of_difference, resample
from warehouse.tables import INTEGER, NUMBER, TEXT, typed

_TEST = [*bounds("difference"), "p"]
_SCHEMA = (
    dict.fromkeys([*KEYS[:3], "other_run_id", "other_model", *KEYS[3:], "metric"], TEXT)
    | {"horizon_months": NUMBER, "n": INTEGER}
    | dict.fromkeys(["value", "other_value", *_TEST], NUMBER)
    | {"note": TEXT}
)


def pairwise_comparison(pairs: pd.DataFrame, patients: pd.DataFrame, horizons: Sequence[float]) -> pa.Table:
    """`pairs` has a row for each pair of runs, endpoint and cohort, and `patients` is evaluated_patients."""
    rows: list[Row] = []
    for (endpoint, cohort), own in pairs.groupby(["endpoint", "cohort"]):
        evaluated = patients[(patients["endpoint"] == endpoint) & (patients["cohort"] == cohort)]
        outcomes = evaluated.drop_duplicates("patient_id").sort_values("patient_id")
        risks = evaluated.pivot(index="patient_id", columns="run_id", values="risk").loc[outcomes["patient_id"]]
        is_scored = {run_id: values.notna().to_numpy() for run_id, values in risks.items()}
        by_patients = defaultdict(list)
        for pair in own.to_dict("records"):
            by_patients[(is_scored[pair["run_id"]] & is_scored[pair["other_run_id"]]).tobytes()].append(pair)
        for shared, same in by_patients.items():
            if (is_shared := np.frombuffer(shared, bool)).any():
                rows += _differences(same, outcomes[is_shared], risks[is_shared], horizons)
    return typed(pd.DataFrame(rows), _SCHEMA)


def _differences(
    pairs: list[Row], patients: pd.DataFrame, risks: pd.DataFrame, horizons: Sequence[float]
) -> Iterator[Row]:
    """Of pairs that share the same patients, so that each run's statistics are worked out only once."""
    sample, caution = resample(patients), few_events(int(patients["event"].sum()))
    notes = {horizon: horizon_note(patients, horizon) for horizon in horizons}
    statuses = {horizon: known_status(patients, horizon) for horizon in horizons if notes[horizon][0]}

    @cache
    def statistics(run_id: str) -> Row:
        risk = risks[run_id].to_numpy(float)
        found: Row = dict(zip(("harrell_c", "uno_c"), concordance(sample, risk, max(horizons)), strict=True))
        found["auc"] = {horizon: auc(sample, risk, horizon) for horizon in statuses}
        found["placements"] = {
            horizon: placements(risk[is_known], is_case[is_known]) for horizon, (is_known, is_case) in statuses.items()
        }
        return found

    for pair in pairs:
        own, other = statistics(pair["run_id"]), statistics(pair["other_run_id"])
        for metric in ("harrell_c", "uno_c"):
            note = "no two patients can be compared" if np.isnan(own[metric][0]) else caution
            yield pair | {"metric": metric, "n": sample.size, "note": note} | _resampled(own[metric], other[metric])
        for horizon, (is_estimable, note) in notes.items():
            weighted, plain = {}, {}
            if is_estimable:
                weighted = {"n": sample.size} | _resampled(own["auc"][horizon], other["auc"][horizon])
                plain = _by_delong(own["placements"][horizon], other["placements"][horizon])
            for metric, values in (("auc", weighted), ("plain_auc", plain)):
                yield pair | {"metric": metric, "horizon_months": horizon, "note": note} | values


def _resampled(own: np.ndarray, other: np.ndarray) -> Row:
    estimate, low, high = interval(own - other)
    p = np.nan if np.isnan(low) else p_of_difference(own - other)
    return {"value": own[0], "other_value": other[0]} | dict(zip(_TEST, (estimate, low, high, p), strict=True))


def _by_delong(own: tuple[np.ndarray, np.ndarray], other: tuple[np.ndarray, np.ndarray]) -> Row:
    test = dict(zip(_TEST, delong(own[0] - other[0], own[1] - other[1]), strict=True))
    return {"n": len(own[0]) + len(own[1]), "value": own[0].mean(), "other_value": other[0].mean()} | test

"""How well a risk tells who has had the event by a given time."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from warehouse.statistics.concordance import ratio
from warehouse.statistics.delong import plain_auc
from warehouse.statistics.discrimination import auc, roc
from warehouse.statistics.evaluations import FEWEST_EVENTS, Row, few_events, tabulate
from warehouse.statistics.resampling import bounds, estimates, resample
from warehouse.tables import INTEGER, NUMBER, TEXT, Schema

_MOST_ROC_POINTS = 300
RATES = ("sensitivity", "specificity", "precision", "f2")


def known_status(patients: pd.DataFrame, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """Whose status at the horizon is known, and who had the event by then."""
    has_ended = patients["time_months"].to_numpy() <= horizon
    is_case = has_ended & patients["event"].to_numpy(bool)
    return is_case | ~has_ended, is_case


def horizon_note(patients: pd.DataFrame, horizon: float) -> tuple[bool, str | None]:
    """Whether anything can be estimated at this horizon, and why not or why it is doubtful."""
    is_known, is_case = known_status(patients, horizon)
    cases, controls = int(is_case.sum()), int((is_known & ~is_case).sum())
    if not controls:
        return False, "the horizon is past the end of follow-up"
    if not cases:
        return False, "no events by the horizon"
    if controls < FEWEST_EVENTS:
        return True, f"too few patients followed so long ({controls})"
    return True, few_events(cases)


def at_each_horizon(
    patients: pd.DataFrame, statistic: Callable[[pd.DataFrame, float], Iterable[Row]], schema: Schema
) -> pa.Table:
    """`patients` has a row for each horizon. Where nothing can be estimated, one row gives the reason."""

    def rows(evaluation: pd.DataFrame) -> Iterator[Row]:
        for horizon, group in evaluation.groupby("horizon_months"):
            is_estimable, note = horizon_note(group, horizon)
            for row in statistic(group.reset_index(drop=True), horizon) if is_estimable else [{}]:
                yield row | {"horizon_months": horizon, "note": row.get("note") or note}

    return tabulate(patients, rows, {"horizon_months": NUMBER, **schema, "note": TEXT})


def rates(is_case: np.ndarray, is_positive: np.ndarray) -> Row:
    hits, cases, positives = (is_case & is_positive).sum(), is_case.sum(), is_positive.sum()
    above = np.array([hits, (~is_case & ~is_positive).sum(), hits, 5 * hits])
    below = np.array([cases, (~is_case).sum(), positives, 4 * cases + positives])
    return dict(zip(RATES, ratio(above, below), strict=True))


def horizon_auc(patients: pd.DataFrame) -> pa.Table:
    numbers = [*bounds("auc"), *bounds("plain_auc"), "wilcoxon_p", *RATES]
    schema = dict.fromkeys(["n", "cases", "controls"], INTEGER) | dict.fromkeys(numbers, NUMBER)
    return at_each_horizon(patients, _auc, schema)


def horizon_roc(patients: pd.DataFrame) -> pa.Table:
    return at_each_horizon(patients, _roc, dict.fromkeys(["false_positive_rate", "true_positive_rate"], NUMBER))


def thinned(false: np.ndarray, true: np.ndarray) -> Iterator[Row]:
    for point in np.linspace(0, len(false) - 1, min(len(false), _MOST_ROC_POINTS)).round().astype(int):
        yield {"false_positive_rate": false[point], "true_positive_rate": true[point]}


def _auc(patients: pd.DataFrame, horizon: float) -> Iterator[Row]:
    risk = patients["risk"].to_numpy(float)
    row: Row = {"n": len(patients)} | estimates("auc", auc(resample(patients), risk, horizon))
    is_known, is_case = known_status(patients, horizon)
    risk, is_case = risk[is_known], is_case[is_known]
    row |= {"cases": is_case.sum(), "controls": (~is_case).sum()}
    row |= zip(bounds("plain_auc"), plain_auc(risk, is_case), strict=True)
    if np.ptp(risk):
        row["wilcoxon_p"] = stats.mannwhitneyu(risk[is_case], risk[~is_case], method="asymptotic").pvalue
    else:
        row["note"] = "every patient has the same risk"
    yield row | rates(is_case, patients["risk_group"].eq("high").to_numpy()[is_known])


def _roc(patients: pd.DataFrame, horizon: float) -> Iterator[Row]:
    return thinned(*roc(resample(patients), patients["risk"].to_numpy(float), horizon))

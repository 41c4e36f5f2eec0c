"""How good a model's probabilities are: Brier score, calibration, net benefit and reclassification.

`probability` is that of the event by the horizon. Censoring is handled by Kaplan-Meier estimates throughout.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.concordance import ratio
from warehouse.statistics.evaluations import Row
from warehouse.statistics.horizons import at_each_horizon
from warehouse.statistics.kaplan_meier import survival_at
from warehouse.statistics.resampling import Resampled, bounds, estimates, resample
from warehouse.tables import INTEGER, NUMBER, TEXT, Schema

THRESHOLDS = (0.01, 0.02, 0.03, 0.04, *(step / 20 for step in range(1, 19)))
_PATIENTS_A_GROUP = 60


def brier(sample: Resampled, probability: np.ndarray, horizon: float) -> np.ndarray:
    """The mean squared error, with patients weighted by their inverse chance of being uncensored."""
    errors = ((sample.time <= horizon) - probability[sample.order]) ** 2
    return errors @ _weights(sample, horizon) / sample.size


def net_benefit(sample: Resampled, is_positive: np.ndarray, horizon: float, threshold: float) -> np.ndarray:
    """True positives less false positives at the threshold's odds, for each patient."""
    share, failure = _failure(sample, is_positive.tobytes(), horizon)
    benefit = share * (failure - (1 - failure) * threshold / (1 - threshold))
    return benefit if sample.is_followed(horizon, is_positive) else benefit * np.nan


def reclassification(sample: Resampled, change: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """The net share of events moved up, and of non-events moved down (Pencina, Steyerberg and D'Agostino, 2011)."""
    (up, up_failure), (down, down_failure) = (sample.failure(horizon, moved) for moved in (change > 0, change < 0))
    _, failure = _failure(sample, np.ones(sample.size, bool).tobytes(), horizon)
    events = ratio(up * up_failure - down * down_failure, failure)
    return events, ratio(down * (1 - down_failure) - up * (1 - up_failure), 1 - failure)


def brier_scores(patients: pd.DataFrame) -> pa.Table:
    numbers = [*bounds("brier"), "brier_null", "brier_stage", *bounds("brier_diff"), *bounds("observed_to_expected")]
    return _with_probabilities(patients, _brier, {"n": INTEGER} | dict.fromkeys(numbers, NUMBER))


def calibration(patients: pd.DataFrame) -> pa.Table:
    schema = {"group_number": INTEGER, "n": INTEGER} | dict.fromkeys(["predicted", *bounds("observed")], NUMBER)
    return _with_probabilities(patients, _calibration, schema)


def decision_curves(patients: pd.DataFrame) -> pa.Table:
    numbers = ["threshold", *bounds("net_benefit"), "treat_all", "stage_net_benefit", *bounds("gain_over_stage")]
    return _with_probabilities(patients, _decisions, {"n": INTEGER} | dict.fromkeys(numbers, NUMBER))


def net_reclassification(patients: pd.DataFrame, categories: Sequence[float]) -> pa.Table:
    def rows(group: pd.DataFrame, horizon: float) -> Iterator[Row]:
        paired = group.dropna(subset="stage_probability")
        if paired.empty:
            yield {"note": "stage gives no probability to compare with"}
            return
        both = paired[["probability", "stage_probability"]].to_numpy()
        kinds = {"continuous": both} | ({"categorical": np.digitize(both, sorted(categories))} if categories else {})
        for kind, values in kinds.items():
            events, others = reclassification(resample(paired), values[:, 0] - values[:, 1], horizon)
            parts = estimates("nri_events", events) | estimates("nri_non_events", others)
            yield {"kind": kind, "n": len(paired)} | estimates("nri", events + others) | parts

    numbers = dict.fromkeys([*bounds("nri"), *bounds("nri_events"), *bounds("nri_non_events")], NUMBER)
    return _with_probabilities(patients[patients["plugin"] != "stage"], rows, {"kind": TEXT, "n": INTEGER} | numbers)


def _with_probabilities(
    patients: pd.DataFrame, statistic: Callable[[pd.DataFrame, float], Iterable[Row]], schema: Schema
) -> pa.Table:
    def rows(group: pd.DataFrame, horizon: float) -> Iterable[Row]:
        if group["probability"].isna().any():
            return [
                {"note": "no probabilities: a fold's training patients have no events, or are not followed so long"}
            ]
        return statistic(group, horizon)

    return at_each_horizon(patients, rows, schema)


def _brier(patients: pd.DataFrame, horizon: float) -> Iterator[Row]:
    sample, probability = resample(patients), patients["probability"].to_numpy()
    _, observed = sample.failure(horizon, np.ones(sample.size, bool))
    row = {"n": len(patients), "brier_null": observed[0] * (1 - observed[0])}
    row |= estimates("brier", brier(sample, probability, horizon))
    row |= estimates("observed_to_expected", ratio(observed, probability[sample.order] @ sample.counts / sample.size))
    paired = patients.dropna(subset="stage_probability")
    if len(paired):
        own, stage = (
            brier(resample(paired), paired[x].to_numpy(), horizon) for x in ("probability", "stage_probability")
        )
        row |= {"brier_stage": stage[0]} | estimates("brier_diff", own - stage)
    yield row


def _calibration(patients: pd.DataFrame, horizon: float) -> Iterator[Row]:
    count = int(np.clip(len(patients) // _PATIENTS_A_GROUP, 3, 10))
    groups = np.ceil(patients["probability"].rank(pct=True) * count)
    for number, (_, group) in enumerate(patients.groupby(groups), start=1):
        survival, low, high = survival_at(group["time_months"], group["event"], horizon)
        row: Row = {"group_number": number, "n": len(group), "predicted": group["probability"].mean()}
        row |= zip(bounds("observed"), (1 - survival, 1 - high, 1 - low), strict=True)
        yield row | {"note": "this group is not followed to the horizon" if np.isnan(survival) else None}


def _decisions(patients: pd.DataFrame, horizon: float) -> Iterator[Row]:
    has_stage = patients["stage_probability"].notna()
    patients = patients[has_stage] if has_stage.any() else patients
    sample = resample(patients)
    probability, stage_probability = (patients[x].to_numpy(float) for x in ("probability", "stage_probability"))
    for threshold in THRESHOLDS:
        own = net_benefit(sample, probability >= threshold, horizon, threshold)
        row = {"n": sample.size, "threshold": threshold} | estimates("net_benefit", own)
        row["treat_all"] = net_benefit(sample, np.ones(sample.size, bool), horizon, threshold)[0]
        if has_stage.any():
            stage = net_benefit(sample, stage_probability >= threshold, horizon, threshold)
            row |= {"stage_net_benefit": stage[0]} | estimates("gain_over_stage", own - stage)
        yield row | {"note": "those above the threshold are not followed to the horizon" if np.isnan(own[0]) else None}


@lru_cache(maxsize=6)
def _weights(sample: Resampled, horizon: float) -> np.ndarray:
    return sample.weights(horizon)


# Remembered, because every model's curve is drawn beside the same ones for stage and for treating all.
@lru_cache(maxsize=512)
def _failure(sample: Resampled, chosen: bytes, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    return sample.failure(horizon, np.frombuffer(chosen, bool))

"""From a score to a probability of survival, learnt in each fold from patients who were not held out."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.evaluations import Row, tabulate
from warehouse.statistics.partial_likelihood import RiskSets, maximise
from warehouse.tables import NUMBER, TEXT

_PENALTY = 1.0  # On standardised scores. It keeps the slope finite when there are few events.
_FINAL = 0


def patient_survival(predictions: pd.DataFrame, references: pd.DataFrame, horizons: Sequence[float]) -> pa.Table:
    """Both frames have `risk` by repeat and fold, and `references` has outcomes too. Repeats are averaged."""
    references = references[references["run_id"].isin(predictions["run_id"])].fillna({"fold": _FINAL})
    by_fold = dict(list(references.groupby(["run_id", "endpoint", "repeat", "fold"])))
    times = np.array(sorted(set(horizons)), float)

    def rows(evaluation: pd.DataFrame) -> Iterator[Row]:
        run_id, endpoint = evaluation.loc[0, ["run_id", "endpoint"]]
        survival = np.full((len(evaluation), len(times)), np.nan)
        for (repeat, fold), own in evaluation.fillna({"fold": _FINAL}).groupby(["repeat", "fold"]):
            if (reference := by_fold.get((run_id, endpoint, repeat, fold))) is not None:
                survival[own.index] = _survival(own, reference.sort_values("patient_id"), times)
        ids, patient = np.unique(evaluation["patient_id"], return_inverse=True)
        for horizon, values in zip(times, survival.T, strict=True):
            for patient_id, mean in zip(ids, np.bincount(patient, values) / np.bincount(patient), strict=True):
                yield {"patient_id": patient_id, "horizon_months": horizon, "survival": mean}

    return tabulate(predictions, rows, {"patient_id": TEXT, "horizon_months": NUMBER, "survival": NUMBER})


def model_baselines(references: pd.DataFrame, horizons: Sequence[float]) -> pa.Table:
    """For final Cox models: survival at a score of zero."""
    times = np.array(sorted(set(horizons)), float)

    def rows(patients: pd.DataFrame) -> Iterator[Row]:
        for horizon, hazard in zip(times, _baseline(patients, patients["score"].to_numpy(), times), strict=True):
            yield {"horizon_months": horizon, "cumulative_hazard": hazard, "survival": np.exp(-hazard)}

    schema = dict.fromkeys(["horizon_months", "cumulative_hazard", "survival"], NUMBER)
    return tabulate(references, rows, schema, ["run_id", "model", "endpoint"])


def _survival(patients: pd.DataFrame, reference: pd.DataFrame, times: np.ndarray) -> np.ndarray:
    """(patients, times)."""
    if reference["is_own_log_hazard"].iloc[0]:
        known, new = reference["score"].to_numpy(), patients["score"].to_numpy()
    else:
        x = np.concatenate([reference["risk"], patients["risk"]])[:, None]
        if reference["is_stage_order"].iloc[0]:  # Stage groups are ordered, but not evenly spaced.
            x = (x >= np.unique(reference["risk"])[1:]).astype(float)
        deviation = x[: len(reference)].std(axis=0)
        x = (x - x[: len(reference)].mean(axis=0))[:, deviation > 0] / deviation[deviation > 0]
        predictor = x @ maximise(x[: len(reference)], _risk_sets(reference), _PENALTY)[0]
        known, new = np.split(predictor, [len(reference)])
    return np.exp(-np.exp(np.minimum(new, 100))[:, None] * _baseline(reference, known, times))


def _risk_sets(patients: pd.DataFrame) -> RiskSets:
    return RiskSets(patients["time_months"].to_numpy(float), patients["event"].to_numpy(bool))


def _baseline(patients: pd.DataFrame, predictor: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The cumulative hazard, or NaN past these patients' follow-up."""
    hazard = _risk_sets(patients).cumulative_hazard(predictor, times)
    return np.where((times <= patients["time_months"].max()) & patients["event"].any(), hazard, np.nan)

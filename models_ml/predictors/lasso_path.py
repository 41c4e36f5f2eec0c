"""The lasso path on standardised features, and its cross-validation, with glmnet's conventions."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from models_ml.predictors.inner_folds import held_out_likelihood, training_masks
from models_ml.predictors.lasso_kernel import solve_path
from warehouse.statistics.partial_likelihood import RiskSets

PENALTIES = 100


@dataclass(frozen=True)
class LassoPath:
    penalties: np.ndarray
    coefficients: np.ndarray
    """(features, penalties), in the units of the features as given."""


@dataclass(frozen=True)
class CrossValidatedPath(LassoPath):
    deviance: np.ndarray
    """Held out, for each event."""
    deviance_error: np.ndarray

    def best(self, *, within_one_error: bool) -> int:
        """The penalty with the least deviance, or the largest within one standard error of it."""
        least = self.deviance.argmin()
        return int((self.deviance <= self.deviance[least] + within_one_error * self.deviance_error[least]).argmax())


def lasso_path(x: np.ndarray, time: np.ndarray, event: np.ndarray, penalties: np.ndarray | None = None) -> LassoPath:
    """Left out, the penalties fall from the least that chooses nothing until the fit stops gaining."""
    risk_sets = RiskSets(time, event, "breslow")
    deviation = x.std(axis=0)
    deviation[deviation < 1e-10] = np.inf
    rows = np.ascontiguousarray(((x[risk_sets.order] - x.mean(axis=0)) / deviation).T)
    events = risk_sets.event.astype(float)
    stops_early = penalties is None
    if penalties is None:
        expected = np.bincount(risk_sets.last, 1 / (risk_sets.last + 1), len(x))[::-1].cumsum()[::-1]
        largest = max(np.abs(rows @ (events - expected)).max() / len(x), 1e-10)
        penalties = largest * np.geomspace(1, 1e-4 if len(x) > x.shape[1] else 1e-2, PENALTIES)
    path = solve_path(rows, events, risk_sets.last, penalties, stops_early)
    return LassoPath(penalties[: len(path)], (path / deviation).T)


def cross_validate(x: np.ndarray, time: np.ndarray, event: np.ndarray, folds: np.ndarray) -> CrossValidatedPath:
    whole = lasso_path(x, time, event)
    masks = training_masks(folds)

    def predictor(train: np.ndarray) -> np.ndarray:
        return x @ lasso_path(x[train], time[train], event[train], whole.penalties).coefficients

    with ThreadPoolExecutor() as threads:
        deviances = -2 * held_out_likelihood(threads.map(predictor, masks), time, event, masks)
    deviances += 2 * np.array([_saturated(time[event]) - _saturated(time[event & train]) for train in masks])[:, None]
    events = np.array([event[~train].sum() for train in masks])
    mean = deviances.sum(axis=0) / events.sum()
    spread = np.average((deviances / np.maximum(events, 1)[:, None] - mean) ** 2, axis=0, weights=events)
    return CrossValidatedPath(whole.penalties, whole.coefficients, mean, np.sqrt(spread / (len(masks) - 1)))


def _saturated(event_times: np.ndarray) -> float:
    """The greatest log likelihood that any model could reach, which ties keep below zero."""
    ties = np.unique(event_times, return_counts=True)[1]
    return float(-ties @ np.log(ties))

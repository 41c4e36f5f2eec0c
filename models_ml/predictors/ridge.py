"""Cox regression with a ridge penalty: log likelihood - penalty / 2 * |coefficients|^2."""

import numpy as np

from models_ml.predictors.inner_folds import deal, held_out_likelihood, training_masks
from warehouse.statistics.partial_likelihood import RiskSets, maximise

# Enough to keep a fit finite when a few patients separate the outcomes, and too little to matter otherwise.
LIGHT_PENALTY = 1.0
_INNER_FOLDS = 5


def ridge_path(x: np.ndarray, time: np.ndarray, event: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Coefficients (features, penalties), each found from the one before."""
    # The solution lies in the span of the patients, which is the smaller space when features outnumber them.
    basis = np.linalg.qr(x.T)[0] if x.shape[1] > len(x) else np.eye(x.shape[1])
    x = x @ basis
    risk_sets = RiskSets(time, event)
    path = [np.zeros(x.shape[1])]
    for penalty in penalties:
        path.append(maximise(x, risk_sets, penalty, path[-1])[0])
    return basis @ np.column_stack(path[1:])


def choose_penalty(x: np.ndarray, time: np.ndarray, event: np.ndarray, seed: int) -> float:
    """The one with the best likelihood in an inner cross-validation."""
    penalties = event.sum() * np.logspace(2, -2, 13)
    masks = training_masks(deal(event, _INNER_FOLDS, seed))
    predictors = (x @ ridge_path(x[train], time[train], event[train], penalties) for train in masks)
    return float(penalties[held_out_likelihood(predictors, time, event, masks).sum(axis=0).argmax()])


def signed_ridge(
    x: np.ndarray, time: np.ndarray, event: np.ndarray, penalty: float, is_positive: np.ndarray
) -> np.ndarray:
    """Of the coefficients that must not be negative, the most negative is set to zero until none is."""
    is_used = np.ones(x.shape[1], bool)
    while True:
        coefficients = np.zeros(x.shape[1])
        coefficients[is_used] = ridge_path(x[:, is_used], time, event, np.array([penalty]))[:, 0]
        if not (coefficients[is_positive] < 0).any():
            return coefficients
        is_used[np.where(is_positive, coefficients, 0).argmin()] = False

"""Cross-validation within one outer fold's own patients."""

from collections.abc import Callable

import numpy as np

from models_ml.predictors.ridge import RiskSets


def deal(event: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold from 0 for each patient, with the events spread evenly."""
    order = np.lexsort((np.random.default_rng(seed).random(len(event)), event))
    return np.argsort(order) % folds


def held_out_likelihood(
    path: Callable[[np.ndarray], np.ndarray], time: np.ndarray, event: np.ndarray, folds: np.ndarray
) -> np.ndarray:
    """Verweij and van Houwelingen's cross-validated log likelihood: (folds, penalties).

    `path` fits on the patients of a mask, and returns every patient's linear predictor for each penalty.
    """
    everyone = RiskSets(time, event)
    gains = []
    for fold in np.unique(folds):
        train = folds != fold
        predictors = path(train)
        gains.append(
            everyone.log_likelihood(predictors) - RiskSets(time[train], event[train]).log_likelihood(predictors[train])
        )
    return np.array(gains)

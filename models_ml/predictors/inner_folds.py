"""Cross-validation within one outer fold's own patients."""

from collections.abc import Iterable

import numpy as np

from warehouse.statistics.partial_likelihood import RiskSets


def deal(event: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """A fold from 0 for each patient, with the events spread evenly."""
    order = np.lexsort((np.random.default_rng(seed).random(len(event)), event))
    return np.argsort(order) % folds


def training_masks(folds: np.ndarray) -> list[np.ndarray]:
    return [folds != fold for fold in np.unique(folds)]


def held_out_likelihood(
    predictors: Iterable[np.ndarray], time: np.ndarray, event: np.ndarray, masks: list[np.ndarray]
) -> np.ndarray:
    """Verweij and van Houwelingen's cross-validated log likelihood: (folds, penalties).

    `predictors` has, for the fit on each mask, every patient's linear predictor for each penalty.
    """
    everyone = RiskSets(time, event, "breslow")
    return np.array(
        [
            everyone.log_likelihood(predictor)
            - RiskSets(time[train], event[train], "breslow").log_likelihood(predictor[train])
            for predictor, train in zip(predictors, masks, strict=True)
        ]
    )

"""Which features the SVM uses: Relief's order, cut where the cross-validated AUC peaks."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models_ml.predictors.immune.relief import Relief
from models_ml.predictors.inner_folds import deal, training_masks
from models_ml.predictors.svm import Svm
from warehouse.statistics.delong import placements

_EACH_COUNT_UP_TO = 10
_GROWTH = 1.25


@dataclass(frozen=True)
class Selection:
    ranked: np.ndarray
    """The columns that were kept, from the greatest Relief weight down."""
    weights: np.ndarray
    """Theirs."""
    counts: np.ndarray
    """The numbers of features that were tried."""
    auc: np.ndarray
    """(inner folds, counts), on each fold's held-out patients."""
    count: int
    held_out_scores: np.ndarray
    """With that many features: each patient's score from the inner fold that left them out."""


def feature_counts(most: int) -> np.ndarray:
    """Each of the first few, then steps of a quarter: one more feature among many changes little."""
    counts = [1]
    while (last := counts[-1]) < most:
        counts.append(min(most, last + 1 if last < _EACH_COUNT_UP_TO else round(last * _GROWTH)))
    return np.array(counts)


def select(
    x: np.ndarray,
    is_high: np.ndarray,
    fit: Callable[[np.ndarray, np.ndarray], Svm],
    *,
    top: int,
    neighbours: int,
    folds: int,
    seed: int,
) -> Selection:
    """Each class needs three patients. Of equal AUCs, that with the fewest features wins.

    Each inner fold ranks the features again. Among thousands, one ranking of all patients would always find some
    that seem to separate the held-out ones.
    """
    relief, counts = Relief(x, neighbours), feature_counts(min(top, x.shape[1]))
    masks = training_masks(deal(is_high, min(folds, np.bincount(is_high).min()), seed))
    scores, auc = np.empty((len(x), len(counts))), np.empty((len(masks), len(counts)))
    for fold, train in enumerate(masks):
        best_first = x[:, _best(relief.weights(is_high, train), top)]
        for place, count in enumerate(counts):
            own = fit(best_first[train, :count], is_high[train]).scores(best_first[~train, :count])
            scores[~train, place], auc[fold, place] = own, placements(own, is_high[~train])[0].mean()
    weights = relief.weights(is_high, np.ones(len(x), bool))
    ranked, peak = _best(weights, top), auc.mean(axis=0).round(12).argmax()
    return Selection(ranked, weights[ranked], counts, auc, int(counts[peak]), scores[:, peak])


def _best(weights: np.ndarray, top: int) -> np.ndarray:
    return np.argsort(-weights, kind="stable")[:top]

"""Six classifiers: fitted by scikit-learn, then kept and applied as plain arrays, which need no pickle."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from models_ml.predictors.lung.classical import ClassicalSettings
from models_ml.predictors.svm import Svm

Arrays = dict[str, np.ndarray]

_SMALLEST_LEAF = 5


@dataclass(frozen=True)
class Problem:
    x: np.ndarray
    """(patients, features), standardised."""
    y: np.ndarray
    """1 for an event by the horizon, else 0."""
    weights: np.ndarray
    settings: ClassicalSettings
    seed: int


@dataclass(frozen=True)
class Learner:
    fit: Callable[[Problem], Arrays]
    score: Callable[[Arrays, np.ndarray], np.ndarray]
    """Higher is worse. It works row by row, so that patients with the same values tie exactly."""
    keeps_patients: bool = False
    """Whether its arrays can hold a training patient's features, as a cluster of one does."""
    can_separate: bool = False
    """Whether, given many features, it scores its own patients in two heaps, between which all others fall."""


def _logistic(p: Problem) -> Arrays:
    model = LogisticRegression(C=1 / (p.settings.penalty * p.x.shape[1]), max_iter=5000).fit(p.x, p.y, p.weights)
    return {"coefficients": model.coef_[0], "intercept": model.intercept_}


def _lasso(p: Problem) -> Arrays:
    chooses_nothing = np.abs((p.weights * (p.y - np.average(p.y, weights=p.weights))) @ p.x).max() / p.weights.sum()
    model = Lasso(max(p.settings.lasso_share * chooses_nothing, 1e-9), max_iter=50_000).fit(p.x, p.y, p.weights)
    return {"coefficients": model.coef_, "intercept": np.atleast_1d(model.intercept_)}


def _score_linear(fitted: Arrays, x: np.ndarray) -> np.ndarray:
    return (x * fitted["coefficients"]).sum(axis=1) + fitted["intercept"]


def _svm(p: Problem) -> Arrays:
    svm = Svm.fit(p.x, p.y, "rbf", 1 / p.settings.penalty, p.weights)
    return {"vectors": svm.vectors, "coefficients": svm.weights, "intercept": np.array([svm.intercept])}


def _score_svm(fitted: Arrays, x: np.ndarray) -> np.ndarray:
    return Svm("rbf", fitted["vectors"], fitted["coefficients"], fitted["intercept"][0]).scores(x)


def _tree(p: Problem) -> Arrays:
    model = DecisionTreeClassifier(
        max_depth=p.settings.tree_depth, min_samples_leaf=_SMALLEST_LEAF, random_state=p.seed
    )
    tree = model.fit(p.x, p.y, p.weights).tree_
    splits = {"left": tree.children_left, "right": tree.children_right, "feature": tree.feature}
    return splits | {"threshold": tree.threshold, "shares": tree.value[:, 0, 1]}


def _score_tree(fitted: Arrays, x: np.ndarray) -> np.ndarray:
    nodes = np.zeros(len(x), int)
    x = x.astype(np.float32)  # As scikit-learn's thresholds assume.
    while len(rows := np.flatnonzero(fitted["left"][nodes] >= 0)):
        at = nodes[rows]
        is_left = x[rows, fitted["feature"][at]] <= fitted["threshold"][at]
        nodes[rows] = np.where(is_left, fitted["left"][at], fitted["right"][at])
    return fitted["shares"][nodes]


def _knn(p: Problem) -> Arrays:
    return {"points": p.x, "shares": p.y.astype(float), "count": np.array([min(p.settings.neighbours, len(p.y))])}


def _kmeans(p: Problem) -> Arrays:
    """A cluster's score is its share of events, drawn towards everyone's by one patient's worth."""
    clusters = min(p.settings.clusters, len(np.unique(p.x, axis=0)))
    model = KMeans(clusters, n_init=4, random_state=p.seed).fit(p.x)
    events, sizes = (np.bincount(model.labels_, values, clusters) for values in (p.y, None))
    return {"points": model.cluster_centers_, "shares": (events + p.y.mean()) / (sizes + 1), "count": np.array([1])}


def _score_nearest(fitted: Arrays, x: np.ndarray) -> np.ndarray:
    """The mean over the `count` nearest points, and any that tie with the last of them."""
    distances, last = cdist(x, fitted["points"], "sqeuclidean"), fitted["count"][0] - 1
    is_near = distances <= np.partition(distances, last, axis=1)[:, last, None]
    return (is_near * fitted["shares"]).sum(axis=1) / is_near.sum(axis=1)


LEARNERS = {
    "logistic": Learner(_logistic, _score_linear, can_separate=True),
    "lasso": Learner(_lasso, _score_linear, can_separate=True),
    "svm": Learner(_svm, _score_svm, keeps_patients=True, can_separate=True),
    "tree": Learner(_tree, _score_tree),
    "knn": Learner(_knn, _score_nearest, keeps_patients=True),
    "kmeans": Learner(_kmeans, _score_nearest, keeps_patients=True),
}

"""CIBERSORT's method (Newman et al., Nat Methods 2015), for one sample at a time."""

from dataclasses import dataclass

import numpy as np

from models_ml.extractors.immune.svr import nu_svr

NUS = np.array([0.25, 0.5, 0.75])
_SMALLEST_WEIGHT = 1e-7
_SHUFFLES_AT_ONCE = 10
_ENOUGH_AS_GOOD = 10


@dataclass(frozen=True)
class Fit:
    fractions: np.ndarray
    correlation: float
    rmse: float
    p_value: float


def deconvolve(signature: np.ndarray, levels: np.ndarray, permutations: int = 0) -> Fit | None:
    """For linear levels: `signature` is (genes, cell types), and `levels` (genes,).

    None if the levels do not vary, or no cell type gets a positive weight.
    """
    if not np.ptp(levels) or not np.ptp(signature):
        return None
    x, y = _standardised(signature), _standardised(levels)
    (fractions,), (correlation,), (rmse,) = _best_fits(x, y[None])
    if np.isinf(rmse):
        return None
    return Fit(fractions, correlation, rmse, _p_value(x, y, correlation, permutations) if permutations else np.nan)


def _standardised(values: np.ndarray) -> np.ndarray:
    """By one mean and deviation for the whole array, so that cell types keep their proportions."""
    return (values - values.mean()) / values.std(ddof=1)


def _best_fits(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of y, the fractions, correlation and RMSE of the nu whose mixture is nearest to it."""
    weights = nu_svr(x, y.repeat(len(NUS), axis=0), np.tile(NUS, len(y))).reshape(len(y), len(NUS), -1)
    weights[weights < _SMALLEST_WEIGHT] = 0
    with np.errstate(invalid="ignore", divide="ignore"):
        fractions = weights / weights.sum(axis=2, keepdims=True)
        mixtures = fractions @ x.T
        rmse = np.nan_to_num(np.sqrt(((mixtures - y[:, None]) ** 2).mean(axis=2)), nan=np.inf)
        best = np.arange(len(y)), rmse.argmin(axis=1)
        correlation = (mixtures[best] * y).mean(axis=1) / (mixtures[best].std(axis=1) * y.std(axis=1))
    return fractions[best], correlation, rmse[best]


def _p_value(x: np.ndarray, y: np.ndarray, correlation: float, permutations: int) -> float:
    """How often the sample's own levels, shuffled among the genes, correlate as well with their fit.

    It stops once ten have, which keeps the p-value exact (Besag and Clifford 1991).
    """
    rng = np.random.default_rng(0)
    as_good: list[int] = []
    for done in range(0, permutations, _SHUFFLES_AT_ONCE):
        shuffled = rng.permuted(np.tile(y, (min(_SHUFFLES_AT_ONCE, permutations - done), 1)), axis=1)
        as_good.extend(done + 1 + np.flatnonzero(_best_fits(x, shuffled)[1] >= correlation))
        if len(as_good) >= _ENOUGH_AS_GOOD:
            return _ENOUGH_AS_GOOD / as_good[_ENOUGH_AS_GOOD - 1]
    return (len(as_good) + 1) / (permutations + 1)

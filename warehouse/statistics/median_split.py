"""Log-rank tests of many features at once, each split at its median."""

import numpy as np
from scipy.special import chdtrc

from warehouse.statistics.partial_likelihood import RiskSets


def median_split_p(x: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """For each column of (patients, features): below the median against the rest. 1 if that makes no split."""
    medians = np.median(x, axis=0)
    # Where half the patients share the lowest value, as with zero counts, they are the low group.
    is_low = np.where(medians > x.min(axis=0), x < medians, x <= medians)
    risk_sets = RiskSets(time, event)
    is_low = is_low[risk_sets.order]
    last, deaths = np.unique(risk_sets.last, return_counts=True)
    at_risk = last + 1
    shares = is_low.cumsum(axis=0, dtype=np.int32)[last] / at_risk[:, None]
    excess = is_low[risk_sets.event].sum(axis=0) - deaths @ shares
    variance = (deaths * (at_risk - deaths) / np.maximum(at_risk - 1, 1)) @ (shares * (1 - shares))
    return chdtrc(1, np.divide(excess**2, variance, out=np.zeros_like(variance), where=variance > 0))

"""Log-rank tests of many features at once, each split at its median."""

import numpy as np
from scipy.special import chdtrc

from warehouse.statistics.log_rank import excess_events


def median_split_p(x: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """For each column of (patients, features): below the median against the rest. 1 if that makes no split."""
    medians = np.median(x, axis=0)
    # Where half the patients share the lowest value, as with zero counts, they are the low group.
    is_low = np.where(medians > x.min(axis=0), x < medians, x <= medians)
    excess, shares, weights = excess_events(is_low, time, event)
    variance = weights @ (shares * (1 - shares))
    return chdtrc(1, np.divide(excess**2, variance, out=np.zeros_like(variance), where=variance > 0))

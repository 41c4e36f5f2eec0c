"""Harrell's concordance index.

A pair is comparable if the patient with the shorter time had the event. At equal times, an event counts
as earlier than a censoring, and two events are not comparable. A pair is concordant if the earlier
patient has the higher risk, and counts half if the risks are equal. These are the rules of R's survival.
"""

import numpy as np

RESAMPLES = 1000
_BLOCK = 512


def harrell_c(time: np.ndarray, event: np.ndarray, risk: np.ndarray) -> float:
    """NaN if no pair is comparable."""
    return float(weighted_c(time, event, risk, np.ones((len(time), 1)))[0])


def weighted_c(time: np.ndarray, event: np.ndarray, risk: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """C for each column of `counts` (patients, samples), which says how often each patient is in a sample."""
    concordant, comparable = np.zeros((2, counts.shape[1]))
    # Whole and half counts are exact in single precision, which is twice as fast.
    single = counts.astype(np.float32)
    events = np.flatnonzero(event)
    for start in range(0, len(events), _BLOCK):
        first = events[start : start + _BLOCK, None]
        is_later = ((time > time[first]) | ((time == time[first]) & ~event)).astype(np.float32)
        credit = is_later * (np.sign(risk[first] - risk).astype(np.float32) + 1) / 2
        concordant += (counts[first[:, 0]] * (credit @ single)).sum(axis=0)
        comparable += (counts[first[:, 0]] * (is_later @ single)).sum(axis=0)
    return np.divide(concordant, comparable, out=np.full_like(concordant, np.nan), where=comparable > 0)


def resample_counts(patients: int, resamples: int = RESAMPLES) -> np.ndarray:
    """(patients, 1 + resamples). The first column is the sample itself; the rest are the same on every call."""
    draws = np.random.default_rng(0).multinomial(patients, np.full(patients, 1 / patients), resamples)
    return np.column_stack([np.ones(patients), draws.T])


def with_interval(values: np.ndarray) -> tuple[float, float, float]:
    """The estimate and its 95% percentile interval, from values that follow `resample_counts`."""
    resampled = values[1:][np.isfinite(values[1:])]
    if np.isnan(values[0]) or len(resampled) < 0.9 * (len(values) - 1):
        return float(values[0]), np.nan, np.nan
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(values[0]), float(low), float(high)

"""Some patients' outcomes, and all their bootstrap resamples at once.

A statistic is an array whose first value is for the patients themselves, and the rest for the resamples. The same
patients always get the same resamples, so the difference of two statistics is paired.
"""

from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from warehouse.statistics.evaluations import Row

Z_95 = ndtri(0.975)


class Resampled:
    """Patients are held in order of time, events first. Values passed in are in the caller's order."""

    def __init__(self, time: np.ndarray, event: np.ndarray, resamples: int) -> None:
        self.order = np.lexsort((~event, time))
        self.time, self.event, self.size = time[self.order], event[self.order], len(time)
        draws = np.random.default_rng(0).multinomial(self.size, np.full(self.size, 1 / self.size), resamples)
        self.counts = np.ascontiguousarray(np.column_stack([np.ones(self.size), draws.T]))
        """(patients, 1 + resamples): how often each patient is drawn."""

    @cached_property
    def uncensored(self) -> np.ndarray:
        """(1 + patients, samples). Row i is the chance of being uncensored when patient i's turn comes."""
        at_risk = self.size - self.counts.cumsum(axis=0) + self.counts
        steps = 1 - self.counts * ~self.event[:, None] / np.maximum(at_risk, 1)
        return np.vstack([np.ones(steps.shape[1]), steps.cumprod(axis=0)])

    def until(self, horizon: float) -> int:
        """How many patients' follow-up ends by the horizon."""
        return int(np.searchsorted(self.time, horizon, side="right"))

    def weights(self, horizon: float) -> np.ndarray:
        """Counts over the chance of being uncensored: at the event for cases, and at the horizon for controls."""
        ended = self.until(horizon)
        chances = self.uncensored[np.minimum(np.arange(self.size), ended)]
        is_known = self.event | (np.arange(self.size) >= ended)
        return self.counts * is_known[:, None] / np.maximum(chances, 1e-300)

    def failure(self, horizon: float, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chosen patients' share of all, and their Kaplan-Meier chance of the event by the horizon."""
        chosen = chosen[self.order]
        rows = np.flatnonzero(chosen[: self.until(horizon)])
        total = chosen @ self.counts
        counts = self.counts[rows]
        events = self.event[rows]
        left = total - counts.cumsum(axis=0)[events]
        return total / self.size, 1 - (1 - counts[events] / np.maximum(left + counts[events], 1)).prod(axis=0)

    def is_followed(self, horizon: float, chosen: np.ndarray) -> bool:
        """Whether the chosen patients' Kaplan-Meier estimate reaches the horizon."""
        rows = np.flatnonzero(chosen[self.order])
        return not len(rows) or bool(self.time[rows[-1]] >= horizon or self.event[rows[-1]])


def resample(patients: pd.DataFrame) -> Resampled:
    time, event = patients["time_months"].to_numpy(float), patients["event"].to_numpy(bool)
    return _resample(time.tobytes(), event.tobytes(), int(patients["resamples"].iloc[0]))


@lru_cache(maxsize=4)
def _resample(time: bytes, event: bytes, resamples: int) -> Resampled:
    return Resampled(np.frombuffer(time), np.frombuffer(event, bool), resamples)


def interval(values: np.ndarray) -> tuple[float, float, float]:
    """The estimate and its 95% percentile interval, which needs nine in ten resamples to give a value."""
    resampled = values[1:][np.isfinite(values[1:])]
    if np.isnan(values[0]) or len(resampled) < 0.9 * (len(values) - 1):
        return float(values[0]), np.nan, np.nan
    low, high = np.percentile(resampled, [2.5, 97.5])
    return float(values[0]), float(low), float(high)


def bounds(name: str) -> list[str]:
    return [name, f"{name}_low", f"{name}_high"]


def estimates(name: str, values: np.ndarray) -> Row:
    return dict(zip(bounds(name), interval(values), strict=True))


def p_of_difference(values: np.ndarray) -> float:
    """Against zero, by the resamples' standard error."""
    return normal_p(values[0], values[1:][np.isfinite(values[1:])].std(ddof=1))


def normal_p(estimate: float, error: float) -> float:
    """Two-sided, against zero. NaN if there is no error."""
    return float(2 * ndtr(-abs(estimate) / error)) if error > 0 else np.nan

"""Kaplan-Meier curves with log-log intervals.

Each run has about fifty, on which lifelines would spend more than all other statistics together. Tests hold these to
lifelines and to R.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from warehouse.statistics.resampling import Z_95


class Curve(NamedTuple):
    """A step at time 0, and at each time at which a patient has an event or is censored."""

    time_months: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    survival_low: np.ndarray
    survival_high: np.ndarray


def curve(time: ArrayLike, event: ArrayLike) -> Curve:
    """The interval is NaN before the first event, and once the curve reaches zero."""
    times, step = np.unique(np.append(0.0, time), return_inverse=True)
    ended, events = (np.bincount(each, minlength=len(times)) for each in (step[1:], step[1:][np.asarray(event, bool)]))
    at_risk = ended[::-1].cumsum()[::-1]
    survival = (1 - events / at_risk).cumprod()
    with np.errstate(divide="ignore", invalid="ignore"):
        greenwood = (events / at_risk / (at_risk - events)).cumsum()
        power = np.exp(-Z_95 * np.sqrt(greenwood) / np.log(survival))
    inside = np.where((survival > 0) & (survival < 1), survival, np.nan)
    return Curve(times, at_risk, events, ended - events, survival, inside**power, inside ** (1 / power))


def survival_at(time: ArrayLike, event: ArrayLike, horizon: float) -> tuple[float, float, float]:
    """The estimate and its interval. NaN if follow-up ends sooner with patients still free of the event."""
    steps = curve(time, event)
    last = steps.time_months.searchsorted(horizon, "right") - 1
    if steps.time_months[-1] < horizon and steps.survival[-1] > 0:
        return np.nan, np.nan, np.nan
    return steps.survival[last], steps.survival_low[last], steps.survival_high[last]


def median(steps: Curve) -> list[float]:
    """The median time and its interval, each NaN if its curve stays above one half."""
    return [_crossing(steps.time_months, each) for each in (steps.survival, steps.survival_low, steps.survival_high)]


def _crossing(time: np.ndarray, survival: np.ndarray) -> float:
    """A curve that rests at exactly one half crosses in the middle of that stretch, as in R."""
    reached, passed = (time[survival <= 0.5 + margin] for margin in (1e-9, -1e-9))
    return (reached[0] + (passed[0] if len(passed) else time[-1])) / 2 if len(reached) else np.nan

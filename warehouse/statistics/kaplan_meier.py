"""Kaplan-Meier curves with log-log intervals, and the log-rank test."""

import numpy as np
import pandas as pd
from lifelines import KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test


def logrank_p(patients: pd.DataFrame, groups: pd.Series) -> float:
    """NaN unless two groups are still at risk at the first event."""
    time, event, codes = (
        patients["time_months"].to_numpy(float),
        patients["event"].to_numpy(bool),
        groups.cat.codes.to_numpy(),
    )
    # A group that is censored before any event carries no information, and so no degree of freedom.
    kept = (codes >= 0) & (time >= time[event & (codes >= 0)].min(initial=np.inf))
    if len(set(codes[kept])) < 2 or (np.ptp(time[kept]) == 0 and event[kept].all()):
        return np.nan
    return float(multivariate_logrank_test(time[kept], codes[kept], event[kept]).p_value)


def curve(time: pd.Series, event: pd.Series) -> pd.DataFrame:
    """A row for time 0 and for each time at which a patient has an event or is censored."""
    fit = KaplanMeierFitter().fit(time.to_numpy(float), event.to_numpy(bool))
    low, high = fit.confidence_interval_.to_numpy().T
    survival = fit.survival_function_.to_numpy()[:, 0]
    # The interval is undefined before the first event, and once the curve reaches zero.
    has_interval = (survival > 0) & (survival < 1)
    return pd.DataFrame(
        {
            "time_months": fit.timeline,
            "at_risk": fit.event_table["at_risk"].to_numpy(),
            "events": fit.event_table["observed"].to_numpy(),
            "censored": fit.event_table["censored"].to_numpy(),
            "survival": survival,
            "survival_low": np.where(has_interval, low, np.nan),
            "survival_high": np.where(has_interval, high, np.nan),
        }
    )


def survival_at(time: pd.Series, event: pd.Series, horizon: float) -> tuple[float, float, float]:
    """The estimate and its interval. NaN if follow-up ends sooner with patients still free of the event."""
    steps = curve(time, event)
    survival, low, high = steps[steps["time_months"] <= horizon].iloc[-1][["survival", "survival_low", "survival_high"]]
    return (np.nan,) * 3 if time.max() < horizon and survival > 0 else (survival, low, high)


def median(steps: pd.DataFrame) -> tuple[float, float, float]:
    """The median time and its interval, each NaN if its curve stays above one half."""
    time = steps["time_months"].to_numpy()
    middle, low, high = (_crossing(time, steps[x].to_numpy()) for x in ("survival", "survival_low", "survival_high"))
    return middle, low, high


def _crossing(time: np.ndarray, survival: np.ndarray) -> float:
    """A curve that rests at exactly one half crosses in the middle of that stretch, as in R."""
    reached, passed = (time[survival <= 0.5 + margin] for margin in (1e-9, -1e-9))
    return (reached[0] + (passed[0] if len(passed) else time[-1])) / 2 if len(reached) else np.nan

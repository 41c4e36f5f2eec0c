"""The log-rank test, with the hypergeometric variance for tied events."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from warehouse.statistics.partial_likelihood import RiskSets


def logrank_p(patients: pd.DataFrame, groups: pd.Series) -> float:
    """NaN unless two groups are still at risk at the first event."""
    time, event = patients["time_months"].to_numpy(float), patients["event"].to_numpy(bool)
    codes = groups.cat.codes.to_numpy()
    # A group that is censored before any event carries no information, and so no degree of freedom.
    kept = (codes >= 0) & (time >= time[event & (codes >= 0)].min(initial=np.inf))
    others = np.unique(codes[kept])[1:]
    if not len(others) or (np.ptp(time[kept]) == 0 and event[kept].all()):
        return np.nan
    excess, shares, weights = excess_events(codes[kept, None] == others, time[kept], event[kept])
    covariance = np.diag(weights @ shares) - (shares.T * weights) @ shares
    return float(chdtrc(len(others), excess @ np.linalg.solve(covariance, excess)))


def excess_events(
    is_member: np.ndarray, time: np.ndarray, event: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each group of (patients, groups), observed less expected events.

    Also, at each time with an event, the groups' shares of those at risk and the weight of that time in the variance.
    """
    risk_sets = RiskSets(time, event)
    is_member = is_member[risk_sets.order]
    last, deaths = np.unique(risk_sets.last, return_counts=True)
    at_risk = last + 1
    shares = is_member.cumsum(axis=0, dtype=np.int32)[last] / at_risk[:, None]
    weights = deaths * (at_risk - deaths) / np.maximum(at_risk - 1, 1)
    return is_member[risk_sets.event].sum(axis=0) - deaths @ shares, shares, weights

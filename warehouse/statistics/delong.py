"""The plain AUC of cases against controls, with DeLong's variance."""

import numpy as np
from scipy import stats

from warehouse.statistics.resampling import Z_95, normal_p


def placements(risk: np.ndarray, is_case: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of controls that each case outranks, and of cases that outrank each control. Ties count half."""
    ranks = stats.rankdata(risk)
    cases, controls = (ranks[group] - stats.rankdata(risk[group]) for group in (is_case, ~is_case))
    return cases / len(controls), 1 - controls / len(cases)


def plain_auc(risk: np.ndarray, is_case: np.ndarray) -> np.ndarray:
    """With its 95% interval, which stays within 0 and 1."""
    return np.clip(delong(*placements(risk, is_case))[:3], 0, 1)


def delong(cases: np.ndarray, controls: np.ndarray) -> tuple[float, float, float, float]:
    """From placements, or the difference of two risks' placements: the mean, its 95% interval, and p against 0."""
    estimate = float(cases.mean())
    if min(len(cases), len(controls)) < 2:
        return estimate, np.nan, np.nan, np.nan
    error = np.sqrt(cases.var(ddof=1) / len(cases) + controls.var(ddof=1) / len(controls))
    return estimate, estimate - Z_95 * error, estimate + Z_95 * error, normal_p(estimate, error)

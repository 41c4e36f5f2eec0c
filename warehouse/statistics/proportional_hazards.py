"""Whether hazard ratios change with time: the score test of R's cox.zph, on the Kaplan-Meier scale of time."""

import numpy as np
from scipy.special import chdtrc

from warehouse.statistics.cox import CoxFit


def proportional_hazards_p(fit: CoxFit) -> tuple[dict[str, float], float]:
    """A p for each covariate, and one for all. Nothing if any coefficient is not finite."""
    risk_sets = fit.risk_sets
    if risk_sets is None or not fit.fitted_terms or any(term.note for term in fit.fitted_terms):
        return {}, np.nan
    last, tie, deaths = np.unique(risk_sets.last, return_inverse=True, return_counts=True)
    survival_before = np.append((1 - deaths / (last + 1))[::-1].cumprod()[::-1][1:], 1)[tie]
    clock = survival_before.mean() - survival_before
    _, constant = risk_sets.derivatives(fit.x, fit.coefficients)
    score, crossed = risk_sets.derivatives(fit.x, fit.coefficients, clock)
    _, squared = risk_sets.derivatives(fit.x, fit.coefficients, clock**2)
    information = squared - crossed @ np.linalg.solve(constant, crossed)

    def test(chosen: np.ndarray) -> float:
        own = information[np.ix_(chosen, chosen)]
        if np.linalg.eigvalsh(own)[0] < 1e-9:
            return np.nan
        return float(chdtrc(chosen.sum(), score[chosen] @ np.linalg.solve(own, score[chosen])))

    names = np.array([term.covariate for term in fit.fitted_terms])
    return {name: test(names == name) for name in names}, test(np.ones(len(names), bool))

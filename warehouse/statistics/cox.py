"""Cox regression with Efron's rule for ties, which gives a reason wherever it cannot give a number."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from warehouse.statistics.evaluations import Row, few_events
from warehouse.statistics.partial_likelihood import RiskSets, maximise
from warehouse.statistics.resampling import Z_95, normal_p

# For a standard deviation of its covariate, an ordinary coefficient is below 3, with an error of about
# 1 / sqrt(events). One on its way to infinity has either far beyond this.
_RUNAWAY = 20
RATIO_COLUMNS = ("hazard_ratio", "hr_low", "hr_high", "p")


@dataclass
class Term:
    """A number, or one level of a category against `reference`. `note` says why there is no coefficient."""

    covariate: str
    level: str | None = None
    reference: str | None = None
    coefficient: float = np.nan
    standard_error: float = np.nan
    note: str | None = None

    def estimates(self) -> dict[str, float]:
        ratios = np.exp(np.clip(self.coefficient + np.array([0, -Z_95, Z_95]) * self.standard_error, -700, 700))
        return dict(zip(RATIO_COLUMNS, [*ratios, normal_p(self.coefficient, self.standard_error)], strict=True))


@dataclass
class CoxFit:
    n: int
    events: int
    terms: list[Term]
    log_likelihood: float = np.nan
    fitted_terms: list[Term] = field(default_factory=list)
    """Those that have a column in `x`."""
    x: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    coefficients: np.ndarray = field(default_factory=lambda: np.zeros(0))
    risk_sets: RiskSets | None = None
    linear_predictor: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))


def fit_cox(time: pd.Series, event: pd.Series, covariates: pd.DataFrame) -> CoxFit:
    """Fit on the patients with every covariate. A category is coded against its first level that has events."""
    is_complete = covariates.notna().to_numpy().all(axis=1)
    times, events = time.to_numpy(float)[is_complete], event.to_numpy(bool)[is_complete]
    fit = CoxFit(len(times), int(events.sum()), [])
    if not fit.events:
        fit.terms = [Term(name, note="no events" if fit.n else "no patient has every covariate") for name in covariates]
        return fit

    covariates = covariates if is_complete.all() else covariates[is_complete]
    columns, is_informative = _design(covariates, events, fit.terms)
    is_informative &= times >= times[events].min()  # The others are in no risk set.
    x = np.column_stack([np.zeros((fit.n, 0)), *(values for _, values in columns)])
    kept = _independent(x[is_informative], [term for term, _ in columns])
    deviation = x[is_informative][:, kept].std(axis=0)
    x = (x[:, kept] - x[is_informative][:, kept].mean(axis=0)) / deviation
    fit.fitted_terms, fit.x = [columns[place][0] for place in kept], x[is_informative]
    fit.risk_sets = RiskSets(times[is_informative], events[is_informative])
    fit.coefficients, has_converged = maximise(fit.x, fit.risk_sets)
    if not has_converged:
        for term in fit.fitted_terms:
            term.note = "the fit did not converge"
        return fit

    fit.log_likelihood = float(fit.risk_sets.log_likelihood(fit.x @ fit.coefficients))
    predictor = np.where(is_informative, (x * fit.coefficients).sum(axis=1), -1e30)
    fit.linear_predictor = pd.Series(predictor, covariates.index)
    curvatures, directions = np.linalg.eigh(fit.risk_sets.derivatives(fit.x, fit.coefficients)[1])
    errors = np.sqrt(directions**2 @ (1 / np.maximum(curvatures, 1e-14)))
    for term, coefficient, error, unit in zip(fit.fitted_terms, fit.coefficients, errors, deviation, strict=True):
        if max(error, abs(coefficient)) < _RUNAWAY:
            term.coefficient, term.standard_error = coefficient / unit, error / unit
        else:
            term.note = "separates the outcomes, so the hazard ratio has no finite estimate"
    return fit


def likelihood_ratio_p(smaller: CoxFit, larger: CoxFit) -> float:
    """For nested fits on the same patients. NaN if the larger has nothing more that can be estimated."""
    freedom = len(larger.fitted_terms) - len(smaller.fitted_terms)
    gain = 2 * (larger.log_likelihood - smaller.log_likelihood)
    return float(chdtrc(freedom, np.maximum(gain, 0))) if freedom > 0 else np.nan


def contrast(patients: pd.DataFrame, is_exposed: pd.Series, adjusters: pd.DataFrame | None = None) -> Row:
    """The hazard ratio of the exposed against the rest, with `n`, `events` and `note`."""
    exposure = pd.DataFrame({"exposure": is_exposed.astype(float)})
    covariates = exposure if adjusters is None else pd.concat([exposure, adjusters], axis="columns")
    fit = fit_cox(patients["time_months"], patients["event"], covariates)
    term = fit.terms[0]
    note = term.note or few_events(fit.events)
    if fit.events and is_exposed.nunique() < 2:
        note = "all patients are in one group"
    return {"n": fit.n, "events": fit.events, **term.estimates(), "note": note}


def interaction_p(
    patients: pd.DataFrame, is_exposed: pd.Series, groups: pd.Series, adjusters: pd.DataFrame | None = None
) -> float:
    """The likelihood-ratio test of whether the exposure's hazard ratio differs between the groups."""
    exposure = is_exposed.astype(float)
    main = pd.concat([exposure, groups, *([] if adjusters is None else [adjusters])], axis="columns", ignore_index=True)
    products = {f"by {level}": exposure * (groups == level) for level in groups.cat.categories[1:]}
    time, event = patients["time_months"], patients["event"]
    return likelihood_ratio_p(fit_cox(time, event, main), fit_cox(time, event, main.assign(**products)))


def _design(
    covariates: pd.DataFrame, event: np.ndarray, terms: list[Term]
) -> tuple[list[tuple[Term, np.ndarray]], np.ndarray]:
    """Fills `terms`. Returns those that need a coefficient with their columns, and the patients who inform the fit.

    The likelihood of a level with no events is greatest at a hazard of zero, where its patients drop out of
    every risk set. Leaving them out gives that limit exactly, and the other coefficients their usual values.
    """
    columns = []
    is_informative = np.ones(len(event), bool)
    for name, values in covariates.items():
        if not isinstance(values.dtype, pd.CategoricalDtype):
            terms.append(Term(name))
            columns.append((terms[-1], values.to_numpy(float)))
            continue
        codes, levels = values.cat.codes.to_numpy(), values.cat.categories
        present, with_events = np.unique(codes), np.unique(codes[event])
        reference = with_events[0]
        if len(present) == 1:
            terms.append(Term(name, levels[reference], note="all patients are in one group"))
        for code in present[present != reference]:
            terms.append(Term(name, levels[code], levels[reference]))
            if code in with_events:
                columns.append((terms[-1], (codes == code).astype(float)))
            else:
                is_informative &= codes != code
                terms[-1].note = "no events in this group"
    return columns, is_informative


def _independent(x: np.ndarray, terms: list[Term]) -> list[int]:
    """The columns that say something which those before them do not."""
    kept = []
    basis = np.full((len(x), 1), len(x) ** -0.5)
    for place, (term, values) in enumerate(zip(terms, x.T, strict=True)):
        rest = values - basis @ (basis.T @ values)
        if np.ptp(values) <= 1e-12 * np.abs(values).max():
            term.note = "the same for all patients"
        elif np.linalg.norm(rest) < 1e-4 * np.linalg.norm(values - values.mean()):
            term.note = "follows from the other covariates"
        else:
            kept.append(place)
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return kept

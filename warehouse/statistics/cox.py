"""Cox regression with Efron's rule for ties, which gives a reason wherever it cannot give a number."""

import warnings
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from lifelines.exceptions import ConvergenceError
from scipy import stats

# A coefficient on its way to infinity has a huge standard error for a standard deviation of its covariate.
# An ordinary one has about 1 / sqrt(events).
_RUNAWAY_ERROR = 20
_Z = stats.norm.ppf(0.975)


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
        ratio, low, high = np.exp(self.coefficient + np.array([0, -_Z, _Z]) * self.standard_error)
        p = 2 * stats.norm.sf(abs(self.coefficient / self.standard_error))
        return {"hazard_ratio": ratio, "hr_low": low, "hr_high": high, "p": p}


@dataclass
class CoxFit:
    n: int
    events: int
    terms: list[Term]
    log_likelihood: float = np.nan
    linear_predictor: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))


def fit_cox(time: pd.Series, event: pd.Series, covariates: pd.DataFrame) -> CoxFit:
    """Fit on the patients with every covariate. Categorical columns are coded against their first level."""
    covariates = covariates.dropna()
    time, event = time[covariates.index], event[covariates.index].astype(bool)
    fit = CoxFit(len(covariates), int(event.sum()), [])
    if not fit.events:
        fit.terms = [Term(name, note="no events" if fit.n else "not available") for name in covariates]
        return fit

    columns, informative = _design(covariates, event, fit.terms)
    design = pd.DataFrame(columns, index=covariates.index)[informative]
    design = design[_independent(design, fit.terms)]
    try:
        with warnings.catch_warnings():
            # lifelines guesses at separation in warnings. It is judged from the result below.
            warnings.simplefilter("ignore")
            model = CoxPHFitter().fit(
                design.add_prefix("x").assign(time=time, event=event),
                "time",
                "event",
                fit_options={"precision": 1e-9, "r_precision": 1e-14, "max_steps": 100},
            )
    except (ConvergenceError, np.linalg.LinAlgError, ZeroDivisionError):
        for number in design:
            fit.terms[number].note = "the fit did not converge"
        return fit

    fit.log_likelihood = float(model.log_likelihood_)
    fit.linear_predictor = pd.Series(design.to_numpy() @ model.params_.to_numpy(), design.index)
    fit.linear_predictor = fit.linear_predictor.reindex(covariates.index, fill_value=-np.finfo(np.float32).max)
    for number, coefficient, error in zip(design, model.params_, model.standard_errors_, strict=True):
        if error * design[number].std() < _RUNAWAY_ERROR:
            fit.terms[number].coefficient, fit.terms[number].standard_error = coefficient, error
        else:
            fit.terms[number].note = "separates the outcomes, so the hazard ratio has no finite estimate"
    return fit


def _design(covariates: pd.DataFrame, event: pd.Series, terms: list[Term]) -> tuple[dict[int, pd.Series], pd.Series]:
    """Columns by their place in `terms`, which this fills, and the patients who inform the fit.

    The likelihood of a level with no events is greatest at a hazard of zero, where its patients drop out of
    every risk set. Leaving them out gives that limit exactly, and the other coefficients their usual values.
    """
    columns = {}
    informative = pd.Series(True, covariates.index)
    for name, values in covariates.items():
        if not isinstance(values.dtype, pd.CategoricalDtype):
            columns[len(terms)] = values.astype(float)
            terms.append(Term(name))
            continue
        levels = values.cat.remove_unused_categories().cat.categories
        reference = next(level for level in levels if event[values == level].any())
        if len(levels) == 1:
            terms.append(Term(name, reference, note="all patients are in one group"))
        for level in levels.drop(reference):
            if event[values == level].any():
                columns[len(terms)] = (values == level).astype(float)
                terms.append(Term(name, level, reference))
            else:
                informative &= values != level
                terms.append(Term(name, level, reference, note="no events in this group"))
    return columns, informative


def _independent(design: pd.DataFrame, terms: list[Term]) -> list[int]:
    """The columns that say something which those before them do not."""
    kept = []
    basis = np.full((len(design), 1), len(design) ** -0.5)
    for number, values in design.items():
        rest = values.to_numpy() - basis @ (basis.T @ values.to_numpy())
        if np.ptp(values) <= 1e-12 * values.abs().max():
            terms[number].note = "the same for all patients"
        elif np.linalg.norm(rest) < 1e-5 * np.linalg.norm(values - values.mean()):
            terms[number].note = "follows from the other covariates"
        else:
            kept.append(number)
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return kept

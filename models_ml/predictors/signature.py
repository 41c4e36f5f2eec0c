"""Models of the spatial features: `contacts`, and `signature`, which weighs several quick learners."""

from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model
from models_ml.predictors.design import Design
from models_ml.predictors.lasso import SCREENING_SPACE, PenaltySearch, describe_search, fit_lasso
from models_ml.predictors.linear import LinearModel, Table, TablePredictor, TableSettings, empty_model, fit_ridge
from models_ml.predictors.ridge import LIGHT_PENALTY, signed_ridge
from models_ml.predictors.stacking import cross_fit
from warehouse.statistics.partial_likelihood import RiskSets

SPATIAL, COMPOSITION = "features/spatial", "features/composition"
MEAN_PREFIX = "cell mean: "
_MOSTLY_KNOWN = "A spatial feature that most training patients lacked was not used."


def _mostly_known(table: Table, fold: Fold) -> Table:
    """Filled with the median, a feature that few patients have would only mark those patients out."""
    is_known = table(fold.sample.patients).notna().mean() > 0.5
    return lambda patients: table(patients)[is_known.index[is_known]]


def _spatial(patients: Patients) -> pd.DataFrame:
    return patients.tables[SPATIAL]


def _means(patients: Patients) -> pd.DataFrame:
    return patients.tables[COMPOSITION].add_prefix(MEAN_PREFIX)


def _everything(patients: Patients) -> pd.DataFrame:
    return pd.concat([_spatial(patients), _means(patients)], axis="columns")


class Contacts(TablePredictor[PenaltySearch]):
    """Lasso Cox on the spatial features: which cells touch, cluster and vary."""

    Settings = PenaltySearch
    space: ClassVar[Mapping[str, str]] = SCREENING_SPACE
    missing_values = f"{TablePredictor.missing_values} {_MOSTLY_KNOWN}"

    @property
    def inputs(self) -> Sequence[str]:
        return [SPATIAL]

    def table(self, patients: Patients) -> pd.DataFrame:
        # A type's surpluses add up to nearly nothing, and the lasso's path is very slow on such collinear features.
        return _spatial(patients).filter(regex="^(?!surplus contact: )")

    def fit(self, fold: Fold) -> Model:
        return fit_lasso(_mostly_known(self.table, fold), fold, self.settings)

    def describe(self) -> str:
        return f"was a lasso Cox model of the spatial features of the cell graph; {describe_search(self.settings)}"


def _fit_few(table: Table, fold: Fold) -> LinearModel:
    from models_ml.predictors.few_features import single_effects

    rows = table(fold.sample.patients)
    design = Design.learn(rows)
    if not len(design) or not fold.sample.survival[1].any():
        return empty_model(table, "nothing to learn from")
    return LinearModel(table, design, single_effects(design.matrix(rows), *fold.sample.survival))


def _fit_broad(table: Table, fold: Fold) -> LinearModel:
    """The penalty is the number of features: the prior that together they give log hazards a variance of 1."""
    return fit_ridge(table, fold, max(len(Design.learn(table(fold.sample.patients))), LIGHT_PENALTY))


class _Learner(TablePredictor[TableSettings]):
    inputs = (SPATIAL, COMPOSITION)

    def __init__(self, table: Table, fit: Callable[[Table, Fold], LinearModel]) -> None:
        super().__init__(TableSettings())
        self._table, self._fit = table, fit

    def table(self, patients: Patients) -> pd.DataFrame:
        return self._table(patients)

    def fit(self, fold: Fold) -> Model:
        return self._fit(_mostly_known(self._table, fold), fold)


# Each with its weight before any evidence.
_LEARNERS = {
    "few features": (_Learner(_everything, _fit_few), 0.8),
    "all spatial features": (_Learner(_spatial, _fit_broad), 0.1),
    "composition": (_Learner(_means, _fit_broad), 0.1),
}
# Inner likelihoods of a hundred events are noisy. Taken at face value, they often favour the worse learner.
_TEMPERING = 0.25


class SignatureSettings(TableSettings):
    inner_folds: int = Field(5, ge=2, le=20, description="how often each learner is refitted to learn its weight")


class Signature(TablePredictor[SignatureSettings]):
    """Recommended for cells: quick Cox learners of arrangement and composition, weighed on held-out patients."""

    Settings = SignatureSettings
    missing_values = Contacts.missing_values

    @property
    def inputs(self) -> Sequence[str]:
        return [SPATIAL, COMPOSITION]

    def table(self, patients: Patients) -> pd.DataFrame:
        return _everything(patients)

    def fit(self, fold: Fold) -> Model:
        time, event = fold.sample.survival
        if event.sum() < 2:
            return empty_model(_everything, "too few events")
        fitted = [cross_fit(learner, fold, self.settings.inner_folds) for learner, _ in _LEARNERS.values()]
        risks = np.column_stack([risk for risk, _ in fitted])

        def slope(risk: np.ndarray) -> float:
            return float(signed_ridge(risk[:, None], time, event, LIGHT_PENALTY, np.array([True]))[0])

        likelihoods = RiskSets(time, event).log_likelihood(risks * [slope(risk) for risk in risks.T])
        weights = np.exp(_TEMPERING * (likelihoods - likelihoods.max())) * [prior for _, prior in _LEARNERS.values()]
        weights /= weights.sum()
        if not (scale := slope(risks @ weights)):
            return empty_model(_everything, "no learner predicted the inner held-out patients")

        # Every learner is linear in the same standardised features, so their sum is one formula.
        design = Design.learn(_mostly_known(_everything, fold)(fold.sample.patients))
        coefficients = pd.Series(0.0, design.variables)
        for weight, (_, part) in zip(weights, fitted, strict=True):
            assert isinstance(part.model, LinearModel)
            coefficients[part.model.design.variables] += scale * weight * part.model.coefficients / part.scale.spread
        note = "weights: " + ", ".join(f"{name} {weight:.2f}" for name, weight in zip(_LEARNERS, weights, strict=True))
        return LinearModel(_everything, design, coefficients.to_numpy(), note)

    def describe(self) -> str:
        return (
            "combined three Cox models of the cell graph's spatial features and of mean cell features (a Bayesian sum "
            "of at most four single effects, and a ridge fit of each set), weighed by the likelihood of their inner "
            f"{self.settings.inner_folds}-fold held-out predictions"
        )

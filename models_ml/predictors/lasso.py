"""Lasso Cox on any set of patient features."""

from collections.abc import Mapping, Sequence
from typing import Annotated, ClassVar, Literal

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model
from models_ml.predictors.design import Design
from models_ml.predictors.inner_folds import deal
from models_ml.predictors.linear import LinearModel, Table, TablePredictor, TableSettings, empty_model
from warehouse.config.section import AnyCase, Many

SCREENING_SPACE = {"screen_p": "log 0.005..1", "rule": "[min, 1se]"}


class PenaltySearch(TableSettings):
    screen_p: float | None = Field(
        None, gt=0, le=1, description="keep only features whose median split has a log-rank p below this"
    )
    inner_folds: int = Field(10, ge=3, le=100, description="of the cross-validation that chooses the penalty")
    rule: Annotated[Literal["min", "1se"], AnyCase] = Field(
        "min", description="min: the least deviance; 1se: the sparsest model within a standard error of it"
    )


class LassoSettings(PenaltySearch):
    features: Many[str] = Field([], description="sets in patient_features; left out, the study's only one")


def fit_lasso(table: Table, fold: Fold, search: PenaltySearch) -> LinearModel:
    # Imported here because numba and SciPy are slow to load.
    from models_ml.predictors.lasso_path import cross_validate
    from warehouse.statistics.median_split import median_split_p

    rows = table(fold.sample.patients)
    time, event = fold.sample.survival
    design = Design.learn(rows)
    if not len(design) or event.sum() < 2:
        return empty_model(table, "too few events" if len(design) else "nothing varies among the training patients")
    x = design.matrix(rows)
    if search.screen_p:
        passed = median_split_p(x, time, event) < search.screen_p
        if not passed.any():
            return empty_model(table, "no feature passed the screening")
        design, x = design.only(passed), x[:, passed]

    path = cross_validate(x, time, event, deal(event, search.inner_folds, fold.seed))
    best = path.best(within_one_error=search.rule == "1se")
    chosen = path.coefficients[:, best] != 0
    if not chosen.any():
        return empty_model(table, "the lasso chose no feature")
    note = f"{chosen.sum()} of {len(design)} features at penalty {path.penalties[best]:.3g}"
    return LinearModel(table, design.only(chosen), path.coefficients[chosen, best], note)


def describe_search(search: PenaltySearch) -> str:
    p = search.screen_p
    screening = f"features were screened by a median-split log-rank p below {p:g}, and " if p else ""
    rule = "least deviance" if search.rule == "min" else "one-standard-error rule"
    return f"within each fold, {screening}the penalty was chosen by {search.inner_folds}-fold cross-validation ({rule})"


class LassoCox(TablePredictor[LassoSettings]):
    """Lasso Cox on sets of patient features, with optional screening."""

    Settings = LassoSettings
    space: ClassVar[Mapping[str, str]] = SCREENING_SPACE

    @property
    def inputs(self) -> Sequence[str]:
        return [f"features/{name}" for name in self.settings.features]

    def table(self, patients: Patients) -> pd.DataFrame:
        if len(self.inputs) == 1:
            return patients.tables[self.inputs[0]]
        named = zip(self.settings.features, self.inputs, strict=True)
        return pd.concat([patients.tables[source].add_prefix(f"{name}: ") for name, source in named], axis="columns")

    def fit(self, fold: Fold) -> Model:
        return fit_lasso(self.table, fold, self.settings)

    def describe(self) -> str:
        return f"was a lasso Cox model of {' and '.join(self.settings.features)}; {describe_search(self.settings)}"

"""Lasso Cox on any set of patient features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from models_ml.plugin import Fold, Model
from models_ml.predictors.design import Design
from models_ml.predictors.inner_folds import deal
from models_ml.predictors.linear import (
    FeatureSetPredictor,
    LinearModel,
    Table,
    TableSettings,
    empty_model,
)
from warehouse.config.section import AnyCase, Many

if TYPE_CHECKING:
    from models_ml.predictors.lasso_path import CrossValidatedPath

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


@dataclass(frozen=True)
class LassoFit:
    """The model at the chosen penalty and, if there was anything to search, the path that it lies on."""

    model: LinearModel
    variables: Sequence[str] = ()
    """One for each row of the path's coefficients."""
    path: "CrossValidatedPath | None" = None
    best: int = 0

    def details(self) -> pd.DataFrame:
        """By penalty: the cross-validated deviance, and the standardised coefficients that ever leave zero."""
        if not (path := self.path):
            return pd.DataFrame()
        enters = path.coefficients.any(axis=1)
        coefficients = {
            "name": np.array(self.variables)[enters].repeat(len(path.penalties)),
            "x": np.tile(path.penalties, enters.sum()),
            "value": path.coefficients[enters].ravel(),
        }
        return detail_rows(
            coefficient=coefficients,
            deviance={"x": path.penalties, "value": path.deviance, "spread": path.deviance_error},
            chosen_penalty={"x": path.penalties[[self.best]]},
        )


def detail_rows(**kinds: Mapping[str, object]) -> pd.DataFrame:
    """For `Model.details`, from the columns of each kind."""
    return pd.concat([pd.DataFrame(columns).assign(kind=kind) for kind, columns in kinds.items()], ignore_index=True)


def fit_lasso(table: Table, fold: Fold, search: PenaltySearch) -> LinearModel:
    return search_lasso(table, fold, search).model


def search_lasso(table: Table, fold: Fold, search: PenaltySearch) -> LassoFit:
    # Imported here because numba and SciPy are slow to load.
    from models_ml.predictors.lasso_path import cross_validate
    from warehouse.statistics.median_split import median_split_p

    rows = table(fold.sample.patients)
    time, event = fold.sample.survival
    design = Design.learn(rows)
    if not len(design) or event.sum() < 2:
        reason = "too few events" if len(design) else "nothing varies among the training patients"
        return LassoFit(empty_model(table, reason))
    x = design.matrix(rows)
    if search.screen_p:
        passed = median_split_p(x, time, event) < search.screen_p
        if not passed.any():
            return LassoFit(empty_model(table, "no feature passed the screening"))
        design, x = design.only(passed), x[:, passed]

    path = cross_validate(x, time, event, deal(event, search.inner_folds, fold.seed))
    best = path.best(within_one_error=search.rule == "1se")
    chosen = path.coefficients[:, best] != 0
    if chosen.any():
        note = f"{chosen.sum()} of {len(design)} features at penalty {path.penalties[best]:.3g}"
        model = LinearModel(table, design.only(chosen), path.coefficients[chosen, best], note)
    else:
        model = empty_model(table, "the lasso chose no feature")
    return LassoFit(model, list(design.variables), path, best)


def describe_search(search: PenaltySearch) -> str:
    p = search.screen_p
    screening = f"features were screened by a median-split log-rank p below {p:g}, and " if p else ""
    rule = "least deviance" if search.rule == "min" else "one-standard-error rule"
    return f"within each fold, {screening}the penalty was chosen by {search.inner_folds}-fold cross-validation ({rule})"


class LassoCox(FeatureSetPredictor[LassoSettings]):
    """Lasso Cox on sets of patient features, with optional screening."""

    Settings = LassoSettings
    space: ClassVar[Mapping[str, str]] = SCREENING_SPACE

    def fit(self, fold: Fold) -> Model:
        return fit_lasso(self.table, fold, self.settings)

    def describe(self) -> str:
        return f"was a lasso Cox model of {' and '.join(self.settings.features)}; {describe_search(self.settings)}"

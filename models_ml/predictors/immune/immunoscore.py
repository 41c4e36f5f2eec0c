"""The ImmunoScore: a Cox model of the immune cell types that a lasso chooses."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from models_ml.patients import Patients, Sample
from models_ml.plugin import Fold
from models_ml.predictors.lasso import SCREENING_SPACE, PenaltySearch, describe_search, search_lasso
from models_ml.predictors.linear import FeatureSetPredictor, LinearModel
from models_ml.predictors.ridge import LIGHT_PENALTY, ridge_path
from warehouse.config.section import Many


class CellTypeSearch(PenaltySearch):
    inner_folds: int = Field(20, ge=3, le=100, description="of the cross-validation that chooses the lasso's penalty")


class ImmunoScoreSettings(CellTypeSearch):
    features: Many[str] = Field(["immune"], description="the sets in patient_features that hold the fractions")


@dataclass
class ImmunoScoreModel(LinearModel):
    path: pd.DataFrame = field(default_factory=pd.DataFrame)

    def details(self, held_out: Patients) -> pd.DataFrame:
        return self.path


class ImmunoScore(FeatureSetPredictor[ImmunoScoreSettings]):
    """Cox on the immune cell fractions that a lasso chooses."""

    Settings = ImmunoScoreSettings
    space: ClassVar[Mapping[str, str]] = SCREENING_SPACE

    def fit(self, fold: Fold) -> ImmunoScoreModel:
        lasso = search_lasso(self.table, fold, self.settings)
        model = _unshrunk(lasso.model, fold.sample) if len(lasso.model.design) else lasso.model
        return ImmunoScoreModel(**vars(model), path=lasso.details())

    def describe(self) -> str:
        sets = " and ".join(self.settings.features)
        return f"was a Cox model of the cell types in {sets} that a lasso chose; {describe_search(self.settings)}"


def _unshrunk(lasso: LinearModel, sample: Sample) -> LinearModel:
    """Plain Cox on the lasso's choice. Where that has no finite answer, the note says so."""
    from warehouse.statistics.cox import fit_cox  # SciPy is slow to load.

    x = lasso.design.matrix(lasso.table(sample.patients))
    fit = fit_cox(sample.outcomes["time_months"], sample.outcomes["event"], pd.DataFrame(x))
    for name, term in zip(lasso.design.variables, fit.terms, strict=True):
        if term.note:
            coefficients = ridge_path(x, *sample.survival, np.array([LIGHT_PENALTY]))[:, 0]
            note = f"{lasso.note}, refitted with a ridge penalty of {LIGHT_PENALTY:g} ({name}: {term.note})"
            return replace(lasso, coefficients=coefficients, note=note)
    coefficients = np.array([term.coefficient for term in fit.terms])
    return replace(lasso, coefficients=coefficients, note=f"{lasso.note}, refitted without it")

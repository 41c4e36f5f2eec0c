"""What a signature has to beat."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model
from models_ml.predictors.fixed import FixedScore
from models_ml.predictors.linear import MODEL_FILE, TablePredictor, TableSettings, fit_ridge
from models_ml.predictors.ridge import LIGHT_PENALTY
from warehouse.config.section import Many, Positive
from warehouse.errors import StudyError, suggestion
from warehouse.readers.names import fold as fold_name
from warehouse.storage import read_json


class Stage(TablePredictor[TableSettings]):
    """Ranks by stage group; without groups, Cox on T, N and M as ordered numbers."""

    missing_values = "Patients without a stage were not scored; a missing T, N or M became the training median."

    @property
    def inputs(self) -> Sequence[str]:
        return ["stage"]

    def table(self, patients: Patients) -> pd.DataFrame:
        return patients.tables["stage"]

    def fit(self, fold: Fold) -> Model:
        has_groups = "stage" in self.table(fold.sample.patients)
        return FixedScore(self._order) if has_groups else fit_ridge(self.table, fold, LIGHT_PENALTY)

    def load(self, folder: Path) -> Model:
        return super().load(folder) if "design" in read_json(folder / MODEL_FILE) else FixedScore(self._order)

    def describe(self) -> str:
        return "ranked patients by stage group or, without groups, by a Cox model of T, N and M as ordered numbers"

    def _order(self, patients: Patients) -> pd.Series:
        return self.table(patients)["stage"].cat.codes.astype(float)


class ClinicalSettings(TableSettings):
    stage: bool = Field(True, description="whether stage is in the model")
    covariates: Many[str] | None = Field(None, description="which of the study's covariates; left out, all")
    penalty: Positive = Field(LIGHT_PENALTY, description="the ridge penalty on standardised covariates")


def clinical_inputs(settings: ClinicalSettings) -> list[str]:
    return ["stage"] * settings.stage + ["covariates"] * (settings.covariates != [])


def clinical_table(settings: ClinicalSettings, patients: Patients) -> pd.DataFrame:
    nothing = pd.DataFrame(index=patients.ids)
    covariates = patients.tables["covariates"] if settings.covariates != [] else nothing
    if settings.covariates:
        known = {fold_name(name): name for name in covariates}
        for name in settings.covariates:
            if fold_name(name) not in known:
                raise StudyError(f"The study has no covariate {name!r}. {suggestion(name, covariates)}")
        covariates = covariates[list(dict.fromkeys(known[fold_name(name)] for name in settings.covariates))]
    return (patients.tables["stage"] if settings.stage else nothing).join(covariates, rsuffix=" (covariate)")


def describe_clinical(settings: ClinicalSettings) -> list[str]:
    covariates = ["the clinical covariates"] if settings.covariates is None else settings.covariates
    return ["stage (with a risk that cannot fall as stage rises)"] * settings.stage + covariates


class Clinical(TablePredictor[ClinicalSettings]):
    """Cox on stage and the study's covariates."""

    Settings = ClinicalSettings
    space: ClassVar[Mapping[str, str]] = {"penalty": "log 0.1..1000"}

    @property
    def inputs(self) -> Sequence[str]:
        return clinical_inputs(self.settings)

    def table(self, patients: Patients) -> pd.DataFrame:
        return clinical_table(self.settings, patients)

    def fit(self, fold: Fold) -> Model:
        return fit_ridge(self.table, fold, self.settings.penalty)

    def describe(self) -> str:
        variables = " and ".join(describe_clinical(self.settings))
        return f"was a Cox model of {variables}, with a ridge penalty of {self.settings.penalty:g}"


class CompositionSettings(TableSettings):
    penalty: Positive | None = Field(None, description="the ridge penalty; left out, chosen by inner cross-validation")


class Composition(TablePredictor[CompositionSettings]):
    """Ridge Cox on each patient's mean cell features, which know nothing of arrangement."""

    Settings = CompositionSettings
    space: ClassVar[Mapping[str, str]] = {"penalty": "log 1..10000"}

    @property
    def inputs(self) -> Sequence[str]:
        return ["features/composition"]

    def table(self, patients: Patients) -> pd.DataFrame:
        return patients.tables["features/composition"]

    def fit(self, fold: Fold) -> Model:
        return fit_ridge(self.table, fold, self.settings.penalty)

    def describe(self) -> str:
        penalty = self.settings.penalty or "chosen by inner 5-fold cross-validation"
        return f"was a ridge Cox model of each patient's mean cell features (penalty {penalty})"

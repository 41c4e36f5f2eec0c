"""What a signature has to beat."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction, Settings
from models_ml.predictors.linear import MODEL_FILE, TablePredictor
from warehouse.config import Positive
from warehouse.storage import read_json, write_json

# Enough to keep a fit finite when a few patients separate the outcomes, and too little to matter otherwise.
LIGHT_PENALTY = 1.0


class StageOrder(Model):
    is_fitted: ClassVar[bool] = False
    note = "ranked by stage group, with nothing fitted"

    def predict(self, patients: Patients) -> Prediction:
        return Prediction(patients.tables["stage"]["stage_order"])

    def save(self, folder: Path) -> None:
        write_json(folder / MODEL_FILE, {"ranks_by": "stage_order"})


class Stage(TablePredictor[Settings]):
    """Ranks by stage group; without groups, Cox on T, N and M as ordered numbers."""

    @property
    def inputs(self) -> Sequence[str]:
        return ["stage"]

    def table(self, patients: Patients) -> pd.DataFrame:
        return patients.tables["stage"]

    def fit(self, fold: Fold) -> Model:
        return (
            StageOrder() if "stage_order" in self.table(fold.sample.patients) else self.fit_ridge(fold, LIGHT_PENALTY)
        )

    def load(self, folder: Path) -> Model:
        return StageOrder() if "ranks_by" in read_json(folder / MODEL_FILE) else super().load(folder)


class ClinicalSettings(Settings):
    penalty: Positive = Field(LIGHT_PENALTY, description="the ridge penalty on standardised covariates")


class Clinical(TablePredictor[ClinicalSettings]):
    """Cox on stage and the study's covariates."""

    Settings = ClinicalSettings

    @property
    def inputs(self) -> Sequence[str]:
        return ["stage", "covariates"]

    def table(self, patients: Patients) -> pd.DataFrame:
        return patients.tables["stage"].join(patients.tables["covariates"], rsuffix=" (covariate)")

    def fit(self, fold: Fold) -> Model:
        return self.fit_ridge(fold, self.settings.penalty)


class CompositionSettings(Settings):
    penalty: Positive | None = Field(None, description="the ridge penalty; left out, chosen by inner cross-validation")


class Composition(TablePredictor[CompositionSettings]):
    """Ridge Cox on each patient's mean cell features, which know nothing of arrangement."""

    Settings = CompositionSettings

    @property
    def inputs(self) -> Sequence[str]:
        return ["features/composition"]

    def table(self, patients: Patients) -> pd.DataFrame:
        return patients.tables["features/composition"]

    def fit(self, fold: Fold) -> Model:
        return self.fit_ridge(fold, self.settings.penalty)

"""Scores that exist before any training, and so are the same in every fold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction, Predictor, Settings
from models_ml.predictors.linear import MODEL_FILE
from warehouse.storage import write_json


@dataclass
class FixedScore(Model):
    is_fitted: ClassVar[bool] = False

    scores: Callable[[Patients], pd.Series]
    note: str | None = "nothing is fitted"

    def predict(self, patients: Patients) -> Prediction:
        return Prediction(self.scores(patients))

    def save(self, folder: Path) -> None:
        write_json(folder / MODEL_FILE, {"is_fitted": False})


class ImportedSettings(Settings):
    score: str = Field("", description="its name under `scores` in study.yml, by which it can be trained too")


class Imported(Predictor[ImportedSettings]):
    """A score that was made elsewhere. Only its cut-off is learnt here."""

    Settings = ImportedSettings
    missing_values = "Patients without a score were left out."

    @property
    def inputs(self) -> Sequence[str]:
        return [f"scores/{self.settings.score}"]

    def eligible(self, patients: Patients) -> pd.Index:
        return self._scores(patients).dropna().index

    def fit(self, fold: Fold) -> Model:
        return FixedScore(self._scores)

    def load(self, folder: Path) -> Model:
        return FixedScore(self._scores)

    def describe(self) -> str:
        return "was computed elsewhere and used as given; whether these patients helped to derive it is not known here"

    def _scores(self, patients: Patients) -> pd.Series:
        return patients.tables[self.inputs[0]]["risk"]

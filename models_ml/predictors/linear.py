"""Cox models on a table with a row for each patient."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction, Predictor, S, Settings
from models_ml.predictors.design import Design
from models_ml.predictors.ridge import choose_penalty, signed_ridge
from warehouse.storage import read_json, write_json

MODEL_FILE = "model.json"
IMPUTATION = (
    "A missing number was replaced by the training median, and a missing category by the training shares of its levels."
)

Table = Callable[[Patients], pd.DataFrame]


class TableSettings(Settings):
    leave_one_out: bool = Field(False, description="hold out each patient in turn, instead of the study's folds")


@dataclass
class LinearModel(Model):
    is_log_hazard: ClassVar[bool] = True

    table: Table
    design: Design
    coefficients: np.ndarray
    """For each standardised column."""
    note: str | None = None

    def predict(self, patients: Patients) -> Prediction:
        # Summed row by row, so that patients with the same values tie exactly.
        scores = (self.design.matrix(self.table(patients)) * self.coefficients).sum(axis=1)
        return Prediction(pd.Series(scores, patients.ids))

    def terms(self) -> pd.DataFrame:
        return self.design.terms(self.coefficients)

    def save(self, folder: Path) -> None:
        saved = {"design": self.design.to_json(), "coefficients": self.coefficients.tolist(), "note": self.note}
        write_json(folder / MODEL_FILE, saved)


def load_linear(table: Table, folder: Path) -> LinearModel:
    saved = read_json(folder / MODEL_FILE)
    return LinearModel(table, Design.from_json(saved["design"]), np.array(saved["coefficients"]), saved["note"])


def empty_model(table: Table, reason: str) -> LinearModel:
    """Gives everyone the same score."""
    return LinearModel(table, Design.learn(pd.DataFrame(index=[0])), np.zeros(0), f"empty model: {reason}")


def fit_ridge(
    table: Table, fold: Fold, penalty: float | None, *, rows: pd.DataFrame | None = None, positive: Collection[str] = ()
) -> LinearModel:
    """On `rows` if given, else on the fold's `table`. Steps of stage, and `positive` variables, cannot lower risk."""
    rows = table(fold.sample.patients) if rows is None else rows
    time, event = fold.sample.survival
    design = Design.learn(rows)
    if not len(design) or not event.any():
        return empty_model(table, "no events" if len(design) else "nothing varies among the training patients")
    x = design.matrix(rows)
    penalty = penalty or choose_penalty(x, time, event, fold.seed)
    coefficients = signed_ridge(x, time, event, penalty, design.is_step | np.isin(design.variables, list(positive)))
    return LinearModel(table, design, coefficients, f"ridge penalty {penalty:.3g}")


class TablePredictor(Predictor[S]):
    """Scores anyone with at least one value. `Design` says what becomes of the missing ones."""

    Settings: ClassVar[type[Settings]] = TableSettings
    missing_values = f"Patients with no value at all were not scored. {IMPUTATION}"

    @abstractmethod
    def table(self, patients: Patients) -> pd.DataFrame: ...

    def eligible(self, patients: Patients) -> pd.Index:
        return patients.ids[self.table(patients).notna().any(axis="columns")]

    def load(self, folder: Path) -> Model:
        return load_linear(self.table, folder)


class FeatureSetPredictor(TablePredictor[S]):
    """Its table is the feature sets that its setting `features` names."""

    @property
    def _sets(self) -> Sequence[str]:
        return vars(self.settings)["features"]

    @property
    def inputs(self) -> Sequence[str]:
        return [f"features/{name}" for name in self._sets]

    def table(self, patients: Patients) -> pd.DataFrame:
        """Of several sets, each feature is named after its set too."""
        tables = {name: patients.tables[f"features/{name}"] for name in self._sets}
        if len(tables) == 1:
            return tables[self._sets[0]]
        return pd.concat([table.add_prefix(f"{name}: ") for name, table in tables.items()], axis="columns")

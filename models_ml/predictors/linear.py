"""Cox models on a table with a row for each patient."""

from abc import abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction, Predictor, S
from models_ml.predictors.design import Column, Design
from models_ml.predictors.inner_folds import deal, held_out_likelihood
from models_ml.predictors.ridge import ridge_path
from warehouse.storage import read_json, write_json

MODEL_FILE = "model.json"
_INNER_FOLDS = 5


@dataclass
class LinearModel(Model):
    source: "TablePredictor"
    design: Design
    coefficients: np.ndarray
    """For each standardised column."""
    note: str | None = None

    def predict(self, patients: Patients) -> Prediction:
        # Summed row by row, so that patients with the same values tie exactly.
        scores = (self.design.matrix(self.source.table(patients)) * self.coefficients).sum(axis=1)
        return Prediction(pd.Series(scores, patients.ids))

    def save(self, folder: Path) -> None:
        terms = zip(self.design.columns, self.coefficients.tolist(), strict=True)
        columns = [asdict(column) | {"coefficient": coefficient} for column, coefficient in terms]
        write_json(folder / MODEL_FILE, {"columns": columns, "note": self.note})


class TablePredictor(Predictor[S]):
    """Scores anyone with at least one value. `Design` says what becomes of the missing ones."""

    @abstractmethod
    def table(self, patients: Patients) -> pd.DataFrame: ...

    def eligible(self, patients: Patients) -> pd.Index:
        return patients.ids[self.table(patients).notna().any(axis="columns")]

    def load(self, folder: Path) -> Model:
        saved = read_json(folder / MODEL_FILE)
        coefficients = np.array([column.pop("coefficient") for column in saved["columns"]])
        return LinearModel(self, Design([Column(**column) for column in saved["columns"]]), coefficients, saved["note"])

    def fit_ridge(self, fold: Fold, penalty: float | None) -> LinearModel:
        """With no penalty stated, the one with the best likelihood in an inner cross-validation."""
        table = self.table(fold.sample.patients)
        time, event = fold.sample.outcomes["time_months"].to_numpy(), fold.sample.outcomes["event"].to_numpy()
        design = Design.learn(table)
        if not design.columns or not event.any():
            reason = "no events" if design.columns else "no column varies"
            return LinearModel(self, Design([]), np.zeros(0), f"empty model: {reason} among the training patients")
        x = design.matrix(table)
        if penalty is None:
            penalties = event.sum() * np.logspace(2, -2, 13)
            likelihood = held_out_likelihood(
                lambda train: x @ ridge_path(x[train], time[train], event[train], penalties),
                time,
                event,
                deal(event, _INNER_FOLDS, fold.seed),
            )
            penalty = float(penalties[likelihood.sum(axis=0).argmax()])
        coefficients = ridge_path(x, time, event, np.array([penalty]))[:, 0]
        return LinearModel(self, design, coefficients, f"ridge penalty {penalty:.3g}")

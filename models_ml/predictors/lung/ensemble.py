"""The folds' networks as one final model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pandas as pd

from models_ml.patients import Patients
from models_ml.plugin import Model, Prediction
from models_ml.predictors.linear import MODEL_FILE
from warehouse.storage import read_json, write_json


@dataclass
class Ensemble(Model):
    """The mean of its members' logits."""

    memorises: ClassVar[bool] = True

    members: Sequence[Model]

    def __post_init__(self) -> None:
        self.note = f"the mean of {len(self.members)} networks"

    def predict(self, patients: Patients) -> Prediction:
        scores = [member.predict(patients).scores for member in self.members]
        return Prediction(pd.concat(scores, axis="columns").mean(axis="columns", skipna=False))

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members, start=1):
            (folder / f"member_{number}").mkdir()
            member.save(folder / f"member_{number}")
        write_json(folder / MODEL_FILE, {"members": len(self.members)})


def load_any(folder: Path, load_one: Callable[[Path], Model]) -> Model:
    """One fold's network, or an ensemble."""
    members = read_json(folder / MODEL_FILE).get("members")
    return Ensemble([load_one(folder / f"member_{n + 1}") for n in range(members)]) if members else load_one(folder)

"""Another model as a part of this one, refitted inside the fold."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Predictor
from models_ml.predictors.inner_folds import deal, training_masks
from models_ml.scale import Scale, learn_scale
from warehouse.storage import read_json, write_json

_SCALE_FILE = "scale.json"


@dataclass(frozen=True)
class Part:
    model: Model
    scale: Scale

    @classmethod
    def scaled(cls, model: Model, fitted_on: Patients) -> Self:
        scores = model.typical_scores(model.predict(fitted_on).scores)
        return cls(model, learn_scale(scores.to_numpy(), is_fitted=model.is_fitted))

    def risk(self, patients: Patients) -> pd.Series:
        return self.scale.risk(self.model.predict(patients).scores)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.model.save(folder)
        write_json(folder / _SCALE_FILE, asdict(self.scale))

    @classmethod
    def load(cls, predictor: Predictor, folder: Path) -> Self:
        return cls(predictor.load(folder), Scale(**read_json(folder / _SCALE_FILE)))


def cross_fit(predictor: Predictor, fold: Fold, inner_folds: int) -> tuple[pd.Series, Part]:
    """Each of the fold's patients' risk from a fit that left them out, and the part for scoring anyone else.

    A weight learnt on a part's own training scores would reward its overfitting. Stored predictions will not do
    either: the models that made them saw this fold's test patients.
    """
    risks, models = zip(*inner_fits(predictor, fold, inner_folds), strict=True)
    patients = fold.sample.patients
    return pd.concat(risks)[patients.ids], Part.scaled(predictor.finalise(fold, models), patients)


def inner_fits(predictor: Predictor, fold: Fold, inner_folds: int) -> Iterator[tuple[pd.Series, Model]]:
    """For each inner fold: the risks of the patients that it left out, and its model."""
    ids, event = fold.sample.patients.ids, fold.sample.survival[1]
    for number, train in enumerate(training_masks(deal(event, inner_folds, fold.seed)), start=1):
        sample = fold.sample.only(ids[train])
        validation_ids = ids[train][deal(event[train], 5, fold.seed + number) == 0]
        model = predictor.fit(Fold(sample, validation_ids, fold.seed + number, unscored=fold.unscored))
        yield Part.scaled(model, sample.patients).risk(fold.sample.patients.only(ids[~train])), model

"""Fit the classical learners on a fold's training patients, and let its validation patients choose."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction
from models_ml.predictors.design import Design
from models_ml.predictors.inner_folds import deal, training_masks
from models_ml.predictors.linear import MODEL_FILE, Table, empty_model, load_linear
from models_ml.predictors.lung.classical import ClassicalSettings
from models_ml.predictors.lung.horizon import fold_labels, loss_weights
from models_ml.predictors.lung.learners import LEARNERS, Arrays, Learner, Problem
from warehouse.statistics.delong import placements
from warehouse.storage import read_json, write_json

_ARRAYS_FILE = "learner.safetensors"
_PATIENTS_FILE = "patients.safetensors"
"""For a learner that keeps patients' own rows. A file of this name is never sent to a tracking server."""
_INNER_FOLDS = 5
_FARTHEST = 5
"""Deviations from the mean. Radiomic features have such long tails that one value could decide every distance."""


@dataclass
class ClassicalModel(Model):
    memorises: ClassVar[bool] = True

    table: Table
    design: Design
    learner: str
    fitted: Arrays
    note: str | None = None
    aucs: dict[str, float] = field(default_factory=dict)
    """Each candidate's, among the validation patients."""
    inner_scores: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    """Of the patients that it was fitted on, from fits that left them out. They are not saved."""

    def predict(self, patients: Patients) -> Prediction:
        scores = LEARNERS[self.learner].score(self.fitted, _matrix(self.design, self.table(patients)))
        return Prediction(pd.Series(scores, patients.ids))

    def typical_scores(self, own: pd.Series) -> pd.Series:
        return self.inner_scores.reindex(own.index).fillna(own)

    def used_variables(self) -> set[str]:
        if self.learner == "tree":
            return set(self.design.variables[self.fitted["feature"][self.fitted["left"] >= 0]])
        return set(self.design.variables[self.fitted["coefficients"] != 0 if self.learner == "lasso" else slice(None)])

    def save(self, folder: Path) -> None:
        arrays = {name: np.ascontiguousarray(each) for name, each in self.fitted.items()}
        save_file(arrays, folder / _file_of(self.learner))
        about = {"learner": self.learner, "note": self.note, "aucs": self.aucs}
        write_json(folder / MODEL_FILE, about | {"design": self.design.to_json()})

    @classmethod
    def load(cls, table: Table, folder: Path) -> Model:
        saved = read_json(folder / MODEL_FILE)
        if "learner" not in saved:
            return load_linear(table, folder)
        fitted = load_file(folder / _file_of(saved["learner"]))
        return cls(table, Design.from_json(saved.pop("design")), fitted=fitted, **saved)


def _file_of(learner: str) -> str:
    return _PATIENTS_FILE if LEARNERS[learner].keeps_patients else _ARRAYS_FILE


def train_classical(table: Table, fold: Fold, settings: ClassicalSettings) -> Model:
    train, validation = fold_labels(fold)
    return _fit(table, fold, train, settings, settings.learners, validation)


def refit_classical(table: Table, everyone: Fold, settings: ClassicalSettings, fold_models: Sequence[Model]) -> Model:
    """On every labelled patient, with the learner that did best on the folds' validation patients."""
    if settings.learner != "best":
        name, reason = str(settings.learner), ""
    else:
        # Leaving one out keeps no fold's model.
        models = fold_models or [train_classical(table, everyone, settings)]
        aucs = pd.DataFrame([model.aucs for model in models if isinstance(model, ClassicalModel)]).mean().to_dict()
        name, reason = _choose(aucs, settings, "mean validation AUC")
    labels = pd.concat(fold_labels(everyone)).sort_index()
    return _fit(table, everyone, labels, settings, [name], labels.iloc[:0], reason)


def _choose(aucs: dict[str, float], settings: ClassicalSettings, measure: str) -> tuple[str, str]:
    """On a tie, the first in the settings' order."""
    if not aucs:
        return settings.learners[0], ", as the validation patients had only one label to choose by"
    ranked = sorted(settings.learners, key=lambda name: -aucs[name])
    return ranked[0], f", chosen by {measure} ({', '.join(f'{name} {aucs[name]:.2f}' for name in ranked)})"


def _fit(
    table: Table,
    fold: Fold,
    labels: pd.Series,
    settings: ClassicalSettings,
    learners: Sequence[str],
    validation: pd.Series,
    reason: str = "",
) -> Model:
    """The one learner or, of several, the one that best tells the labels of `validation`."""
    rows = table(fold.sample.patients)
    design = Design.learn(rows.loc[labels.index])
    if not len(design):
        return empty_model(table, "nothing varies among the training patients")
    x, weights = _matrix(design, rows.loc[labels.index]), loss_weights(labels, settings)
    problem = Problem(x, labels.to_numpy(int), weights, settings, fold.seed + settings.seed)
    fits = {name: LEARNERS[name].fit(problem) for name in learners}
    name, aucs = learners[0], {}
    if len(learners) > 1:
        held_out = _matrix(design, rows.loc[validation.index])
        for each, fitted in fits.items() if validation.nunique() == 2 else []:
            aucs[each] = float(placements(LEARNERS[each].score(fitted, held_out), validation.to_numpy())[0].mean())
        name, reason = _choose(aucs, settings, "validation AUC")

    is_empty = not np.ptp(LEARNERS[name].score(fits[name], x))
    note = f"empty model: learner {name} ties everyone" if is_empty else f"learner {name}"
    model = ClassicalModel(table, design, name, fits[name], note + reason, aucs)
    if LEARNERS[name].can_separate and not is_empty and labels.value_counts().min() > 1:
        model.inner_scores = pd.Series(_inner_scores(LEARNERS[name], problem), labels.index)
    return model


def _inner_scores(learner: Learner, p: Problem) -> np.ndarray:
    scores = np.empty(len(p.y))
    for train in training_masks(deal(p.y, _INNER_FOLDS, p.seed)):
        weights = loss_weights(pd.Series(p.y[train]), p.settings)
        fitted = learner.fit(replace(p, x=p.x[train], y=p.y[train], weights=weights))
        scores[~train] = learner.score(fitted, p.x[~train])
    return scores


def _matrix(design: Design, rows: pd.DataFrame) -> np.ndarray:
    return design.matrix(rows).clip(-_FARTHEST, _FARTHEST)

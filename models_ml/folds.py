"""The fold runner: the one place where a plugin meets outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from models_ml.patients import Patients, Sample
from models_ml.plugin import Fold, Model, Prediction, Predictor
from models_ml.scale import Scale, learn_scale
from models_ml.study_data import StudyData
from warehouse.errors import StudyError, listing
from warehouse.storage import digest

MAX_LEAVE_ONE_OUT = 2_000

Place = tuple[int, int | None]
"""A repeat and a fold. No fold stands for the final model."""
FINAL: Place = (1, None)


@dataclass(frozen=True)
class FoldResult:
    model: Model
    scale: Scale
    held_out: Prediction
    references: pd.Series
    """Scores of patients who were not held out, from whose outcomes a score becomes a probability of survival."""
    details: pd.DataFrame


class FoldRunner:
    def __init__(self, predictor: Predictor, data: StudyData, seed: int) -> None:
        self._predictor, self._data, self._seed = predictor, data, seed
        self.eligible = predictor.eligible(data.patients)
        splits = data.splits[data.splits["patient_id"].isin(self.eligible)]
        if splits.empty:
            raise StudyError(f"No development patient has what this model needs: {', '.join(predictor.inputs)}.")
        roles = {key: split.set_index("patient_id")["role"] for key, split in splits.groupby(["repeat", "fold"])}
        roles = {key: split for key, split in roles.items() if split.eq("test").any()}
        self._first = next(iter(roles.values()))
        if self._first.eq("test").all():
            raise StudyError(
                "Every patient that this model can score is in one fold or batch, so none can be held out."
            )
        self.is_leave_one_out = getattr(predictor.settings, "leave_one_out", False)
        self.roles: dict[tuple[int, int], pd.Series] = _leave_one_out(self._first) if self.is_leave_one_out else roles
        """By repeat and fold: each patient's role."""
        self.folds = list(self.roles)[: 1 if predictor.settings.first_fold_only else None]

    def run(
        self,
        repeat: int,
        fold: int,
        on_epoch: Callable[[int, dict[str, float]], None] = lambda *_: None,
        chosen: Mapping[str, Any] | None = None,
    ) -> FoldResult:
        given, roles = self.fold(repeat, fold), self.roles[repeat, fold]
        model = self._predictor.fit(replace(given, on_epoch=on_epoch, chosen=chosen))
        return self._apply(model, given.sample, roles.index[roles == "test"], given.validation_ids)

    def finalise(self, fold_models: Sequence[Model], chosen: Mapping[str, Any] | None = None) -> FoldResult:
        """The final model, applied to patients outside the folds."""
        everyone = self.fold(*FINAL)
        model = self._predictor.finalise(replace(everyone, chosen=chosen), fold_models)
        outside = self._data.external_ids.intersection(self.eligible)
        return self._apply(model, everyone.sample, outside, everyone.validation_ids[:0])

    def fold(self, repeat: int, fold: int | None) -> Fold:
        """What a plugin may learn from. The final model validates on the first fold's test patients."""
        seed = self.seed_of(repeat, fold)
        if fold is None:
            validation_ids = self._first.index[self._first == "test"]
            return Fold(self._sample(self._first.index), validation_ids, seed, unscored=self._unscored())
        roles, unscored = self.roles[repeat, fold], self._unscored(None if self.is_leave_one_out else (repeat, fold))
        sample = self._sample(roles.index[roles != "test"])
        return Fold(sample, roles.index[roles == "validation"], seed, unscored=unscored)

    def seed_of(self, repeat: int, fold: int | None) -> int:
        return int(digest([self._seed, *([0, 0] if fold is None else [int(repeat), int(fold)])])[:7], 16)

    def _sample(self, ids: pd.Index) -> Sample:
        return Sample(self._data.patients.only(ids), self._data.outcomes.loc[ids])

    def _unscored(self, key: tuple[int, int] | None = None) -> Sample | None:
        """The development patients who are not eligible, less those that this repeat and fold holds out."""
        ids, splits = self._data.outcomes.index.difference(self.eligible), self._data.splits
        if key and len(ids):
            is_tested = (splits["repeat"] == key[0]) & (splits["fold"] == key[1]) & (splits["role"] == "test")
            ids = ids.difference(splits.loc[is_tested, "patient_id"])
        tables = Patients(ids, self._data.patients.tables)
        return Sample(tables.only(ids), self._data.outcomes.loc[ids]) if len(ids) else None

    def _apply(self, model: Model, sample: Sample, ids: pd.Index, unseen_ids: pd.Index) -> FoldResult:
        own = model.typical_scores(checked_prediction(model, sample.patients).scores)
        scale = learn_scale(own.to_numpy(), is_fitted=model.is_fitted)
        nobody = Prediction(pd.Series(index=ids, dtype=float))
        others = self._data.patients.only(ids)
        held_out = checked_prediction(model, others) if len(ids) else nobody
        return FoldResult(model, scale, held_out, own[unseen_ids] if model.memorises else own, model.details(others))


def _leave_one_out(first: pd.Series) -> dict[tuple[int, int], pd.Series]:
    if len(first) > MAX_LEAVE_ONE_OUT:
        raise StudyError(f"leave_one_out takes at most {MAX_LEAVE_ONE_OUT:,} patients. Use the study's folds.")
    others = first.replace("test", "train")
    return {(1, fold): others.mask(first.index == patient, "test") for fold, patient in enumerate(first.index, start=1)}


def checked_prediction(model: Model, patients: Patients) -> Prediction:
    prediction = model.predict(patients)
    scores = prediction.scores.reindex(patients.ids).astype(float)
    if not np.isfinite(scores).all():
        raise StudyError(f"The model gave no finite score for {listing(scores.index[~np.isfinite(scores)])}.")
    return Prediction(scores, prediction.tiles)

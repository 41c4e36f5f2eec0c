"""The fold runner: the one place where a plugin meets outcomes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from models_ml.patients import Patients, Sample
from models_ml.plugin import Fold, Model, Prediction, Predictor
from models_ml.study_data import StudyData
from warehouse.errors import StudyError, listing
from warehouse.storage import digest


@dataclass(frozen=True)
class Scale:
    """risk = (score - centre) / spread, and a score above `cutoff` is graded high."""

    centre: float
    spread: float
    cutoff: float


@dataclass(frozen=True)
class FoldResult:
    model: Model
    scale: Scale
    held_out: Prediction


class FoldRunner:
    def __init__(self, predictor: Predictor, data: StudyData, seed: int) -> None:
        self._predictor, self._data, self._seed = predictor, data, seed
        self.eligible = predictor.eligible(data.patients)
        self.splits = data.splits[data.splits["patient_id"].isin(self.eligible)]
        if self.splits.empty:
            raise StudyError(f"No development patient has what this model needs: {', '.join(predictor.inputs)}.")
        tested = self.splits[self.splits["role"] == "test"]
        self.folds: list[tuple[int, int]] = sorted(set(zip(tested["repeat"], tested["fold"], strict=True)))
        if predictor.settings.first_fold_only:
            self.folds = self.folds[:1]

    def run(
        self, repeat: int, fold: int, on_epoch: Callable[[int, dict[str, float]], None] = lambda *_: None
    ) -> FoldResult:
        split = self.splits[(self.splits["repeat"] == repeat) & (self.splits["fold"] == fold)]
        roles = split.set_index("patient_id")["role"]
        if roles.eq("test").all():
            raise StudyError(f"Only {len(roles)} patients have what this model needs, which is too few to split.")
        sample = self._sample(roles.index[roles != "test"])
        seed = self._seed_of(repeat, fold)
        model = self._predictor.fit(Fold(sample, roles.index[roles == "validation"], seed, on_epoch))
        return self._apply(model, sample, roles.index[roles == "test"])

    def finalise(self, fold_models: Sequence[Model]) -> FoldResult:
        """The final model, applied to the external patients. Its validation patients are the first test fold."""
        first = self.splits[(self.splits["repeat"] == self.folds[0][0]) & (self.splits["fold"] == self.folds[0][1])]
        roles = first.set_index("patient_id")["role"]
        sample = self._sample(roles.index)
        everyone = Fold(sample, roles.index[roles == "test"], self._seed_of(0, 0))
        model = self._predictor.finalise(everyone, fold_models)
        return self._apply(model, sample, self._data.external_ids.intersection(self.eligible))

    def _sample(self, ids: pd.Index) -> Sample:
        return Sample(self._data.patients.only(ids), self._data.outcomes.loc[ids])

    def _seed_of(self, repeat: int, fold: int) -> int:
        return int(digest([self._seed, int(repeat), int(fold)])[:7], 16)

    def _apply(self, model: Model, sample: Sample, ids: pd.Index) -> FoldResult:
        scale = learn_scale(_predict(model, sample.patients).scores.to_numpy(), is_fitted=model.is_fitted)
        if ids.empty:
            return FoldResult(model, scale, Prediction(pd.Series(index=ids, dtype=float)))
        return FoldResult(model, scale, _predict(model, self._data.patients.only(ids)))


def learn_scale(scores: np.ndarray, *, is_fitted: bool) -> Scale:
    """From the scores of the patients that a model was fitted on, so that held-out ones play no part."""
    values, counts = np.unique(scores, return_counts=True)
    # The median, but where scores tie, the cut that comes nearest to halving the patients.
    below = np.abs(counts.cumsum()[:-1] - len(scores) / 2).argmin() if len(values) > 1 else 0
    cutoff = float(values[below : below + 2].mean())
    if not is_fitted:
        return Scale(0.0, 1.0, cutoff)
    if len(values) == 1:  # An empty model gives everyone a risk of 0, so all tie.
        return Scale(cutoff, 1.0, cutoff)
    return Scale(float(scores.mean()), float(scores.std()), cutoff)


def _predict(model: Model, patients: Patients) -> Prediction:
    prediction = model.predict(patients)
    scores = prediction.scores.reindex(patients.ids).astype(float)
    if not np.isfinite(scores).all():
        raise StudyError(f"The model gave no finite score for {listing(scores.index[~np.isfinite(scores)])}.")
    return Prediction(scores, prediction.tiles)

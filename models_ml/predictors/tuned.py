"""Another plugin, with its settings searched inside each fold, so that the search never sees a test patient."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction, Predictor, Settings
from models_ml.search import INNER_FOLDS, Dimension, Search, Trial, run_trial
from warehouse.config.analysis import ModelRequest
from warehouse.errors import StudyError, suggestion
from warehouse.storage import read_json, write_json

if TYPE_CHECKING:
    from models_ml.registry import Choice

_CHOSEN_FILE = "tuned.json"


class TunedSettings(Settings):
    model: ModelRequest = Field(ModelRequest(name="gin-topk"), description="the model whose settings are searched")
    search: dict[str, str] = Field({}, description="a range for each setting; left out, the model's own space")
    trials: int = Field(20, ge=2, le=1000, description="in each fold")


class TunedModel(Model):
    def __init__(self, inner: Model, chosen: Mapping[str, Any]) -> None:
        self.inner, self.chosen = inner, chosen
        vars(self).update({name: getattr(inner, name) for name in ("is_fitted", "is_log_hazard", "memorises")})
        self.note = "; ".join(filter(None, [", ".join(f"{key}={value}" for key, value in chosen.items()), inner.note]))

    def terms(self) -> pd.DataFrame:
        return self.inner.terms()

    def used_variables(self) -> set[str]:
        return self.inner.used_variables()

    def typical_scores(self, own: pd.Series) -> pd.Series:
        return self.inner.typical_scores(own)

    def details(self, held_out: Patients) -> pd.DataFrame:
        return self.inner.details(held_out)

    def tile_risks(self, patients: Patients) -> pd.Series | None:
        return self.inner.tile_risks(patients)

    def predict(self, patients: Patients) -> Prediction:
        return self.inner.predict(patients)

    def save(self, folder: Path) -> None:
        self.inner.save(folder)
        write_json(folder / _CHOSEN_FILE, self.chosen)


class Tuned(Predictor[TunedSettings]):
    """Another model, with its settings searched inside each fold. `oncomart tune` writes these settings for you."""

    Settings = TunedSettings

    def __init__(self, settings: TunedSettings) -> None:
        super().__init__(settings)
        self._base = self._choice({})
        vars(self)["missing_values"] = self._base.predictor.missing_values
        self._ranges = settings.search or self._base.predictor.space
        if not self._ranges:
            raise StudyError(f"{self._base.name} declares nothing to search. State a range for one of its settings.")
        fields = self._base.predictor.Settings.model_fields
        self._space: dict[str, Dimension] = {}
        for key, text in self._ranges.items():
            if key not in fields:
                raise StudyError(f"{self._base.name} has no setting {key!r}. {suggestion(key, fields)}")
            self._space[key] = dimension = Dimension.parse(key, text, is_whole=fields[key].annotation is int)
            for value in dimension.values:
                other = self._make({key: dimension.setting(value)})
                # Other labels or class weights are another loss, which cannot be compared.
                if (other.inputs, other.scheme) != (self.inputs, self.scheme) or key == "balance_classes":
                    raise StudyError(
                        f"{key} changes what is learnt from, so it cannot be searched. Train each instead."
                    )

    @property
    def inputs(self) -> Sequence[str]:
        return self._base.predictor.inputs

    @property
    def inputs_to_predict(self) -> Sequence[str]:
        return self._base.predictor.inputs_to_predict

    @property
    def scheme(self) -> str | None:
        return self._base.predictor.scheme

    def default_name(self, plugin: str) -> str:
        return f"{self._base.name}-tuned"

    def eligible(self, patients: Patients) -> pd.Index:
        return self._base.predictor.eligible(patients)

    @property
    def searches_final_model(self) -> bool:
        """Otherwise the final model is the ensemble of the folds' own."""
        return not self._base.predictor.stops_early

    def search(self, seed: int) -> Search:
        return Search(self._space, self.settings.trials, seed)

    def run_trial(self, settings: Mapping[str, Any], fold: Fold, rivals: Sequence[Sequence[float]]) -> Trial:
        if fold.sample.patients.graphs and not {"radius_um", "jitter_um"}.isdisjoint(self._space):
            from models_ml.predictors.trained import require_torch_cluster

            require_torch_cluster()
        return run_trial(self._make(settings), fold, rivals)

    def fit(self, fold: Fold) -> Model:
        chosen = self._chosen(fold)
        return TunedModel(self._make(chosen).fit(replace(fold, chosen=None)), chosen)

    def load(self, folder: Path) -> Model:
        chosen = read_json(folder / _CHOSEN_FILE)
        return TunedModel(self._make(chosen).load(folder), chosen)

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        if self.searches_final_model:
            chosen = self._chosen(everyone)
            return TunedModel(self._make(chosen).finalise(replace(everyone, chosen=None), []), chosen)
        inner = [model.inner for model in fold_models if isinstance(model, TunedModel)]
        return TunedModel(self._base.predictor.finalise(everyone, inner), {})

    def describe(self) -> str:
        base = self._base.predictor
        judge = (
            "the validation loss"
            if base.stops_early
            else f"the C-index of an inner {INNER_FOLDS}-fold cross-validation"
        )
        ranges = ", ".join(f"{key} ({text})" for key, text in self._ranges.items())
        return (
            f"{base.describe()}; but within each fold, {self.settings.trials} trials of HyperOpt's tree of Parzen "
            f"estimators chose {ranges} by {judge}"
        )

    def _chosen(self, fold: Fold) -> Mapping[str, Any]:
        """As a part of another model, or in an ablation, it has to search here."""
        if fold.chosen is not None:
            return fold.chosen
        search = self.search(fold.seed)
        while drawn := search.ask():
            search.tell([self.run_trial(settings, fold, search.rivals) for settings in drawn.values()])
        return search.best()

    def _choice(self, chosen: Mapping[str, Any]) -> "Choice":
        from models_ml.registry import choose  # Which lists this plugin too.

        request = self.settings.model
        return choose(request.name, request.settings | dict(chosen), request.alias)

    def _make(self, chosen: Mapping[str, Any]) -> Predictor:
        return self._choice(chosen).predictor

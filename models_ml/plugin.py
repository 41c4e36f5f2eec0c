"""The interface of a model plugin."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, Self, TypeVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients, Sample
from warehouse.config.section import Section


class Settings(Section):
    """What every model takes. A plugin adds its own settings in a subclass."""

    first_fold_only: bool = Field(
        False, description="run only the first fold: one split into training, validation and test"
    )


@dataclass(frozen=True)
class Fold:
    """All that a plugin may learn from. The held-out patients are not in it."""

    sample: Sample
    validation_ids: pd.Index
    """The patients of `sample` that are set aside for stopping early or weighing parts."""
    seed: int
    on_epoch: Callable[[int, dict[str, float]], None] = lambda epoch, metrics: None
    unscored: Sample | None = None
    """The fold's other training patients, who lack what the model needs to score them. Only their tables are here."""
    chosen: Mapping[str, Any] | None = None
    """For `tuned`: what its search of this fold chose, if the trials have run already as tasks of their own."""

    @property
    def train_ids(self) -> pd.Index:
        return self.sample.patients.ids.difference(self.validation_ids)

    def widened(self, part: "Predictor") -> Self:
        """For a part that reads only tables: with those of `unscored` whom it can score moved into the sample."""
        others = self.unscored
        if not others or not all(name in others.patients.tables or name.startswith("labels/") for name in part.inputs):
            return self
        if (joining := part.eligible(others.patients)).empty:
            return self
        samples, left = (self.sample, others.only(joining)), others.patients.ids.difference(joining)
        outcomes = pd.concat(each.outcomes for each in samples)
        tables = {name: pd.concat(each.patients.tables[name] for each in samples) for name in others.patients.tables}
        sample = Sample(Patients(outcomes.index, tables), outcomes).only(outcomes.index.sort_values())
        return replace(self, sample=sample, unscored=others.only(left) if len(left) else None)


@dataclass(frozen=True)
class Prediction:
    scores: pd.Series
    """By patient ID. Higher is worse."""
    tiles: pd.DataFrame | None = None
    """For a classifier of tiles: `patient_id`, `tile_id`, `p_short`, `p_medium`, `p_long`."""


class Model(ABC):
    """A fitted model. What it predicts for a patient must not depend on who else is scored."""

    is_fitted: ClassVar[bool] = True
    """False if scores are the same in every fold, so that they are pooled as they are."""
    is_log_hazard: ClassVar[bool] = False
    """Whether scores are a Cox model's linear predictor, which needs no slope to give probabilities."""
    memorises: ClassVar[bool] = False
    """Whether it fits its training patients so closely that only the validation patients' scores are typical."""
    note: str | None = None

    def terms(self) -> pd.DataFrame:
        """A linear model's formula, as `Design.terms` gives it."""
        return pd.DataFrame()

    def used_variables(self) -> set[str]:
        """The columns that its scores depend on, if it can say."""
        return set(self.terms().get("variable", []))

    def typical_scores(self, own: pd.Series) -> pd.Series:
        """Given its training patients' scores: those from which its scale, cut-off and probabilities are learnt."""
        return own

    def details(self, held_out: Patients) -> pd.DataFrame:
        """What else a fold has to show, such as a path of coefficients: columns of `RECORDS["details"]`."""
        return pd.DataFrame()

    def tile_risks(self, patients: Patients) -> pd.Series | None:
        """For a model of tiles: each one's score, by tile ID, from which a map is drawn."""
        return None

    @abstractmethod
    def predict(self, patients: Patients) -> Prediction: ...

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write files that load without running code, such as JSON and safetensors."""


S = TypeVar("S", bound=Settings)


class Predictor(ABC, Generic[S]):
    """A method, with its settings. The first line of a subclass's docstring describes it to users."""

    Settings: ClassVar[type[Settings]] = Settings
    missing_values: ClassVar[str] = ""
    """Its rule, as sentences for the report's methods."""
    space: ClassVar[Mapping[str, str]] = {}
    """What `tune` searches: for each setting `0.2..0.8`, `log 1e-4..1e-2` or `[32, 64]`."""
    stops_early: ClassVar[bool] = False
    """Whether `fit` reports a `validation_loss` for each epoch, and the final model is the folds' ensemble."""

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def inputs(self) -> Sequence[str]:
        """What it needs loaded: any of `stage`, `covariates`, `features/<set>`, `scores/<name>` and `graphs`."""

    @property
    def inputs_to_predict(self) -> Sequence[str]:
        """Those of `inputs` that `eligible` and a fitted model read, and so all that new patients need."""
        return self.inputs

    @property
    def scheme(self) -> str | None:
        """The labels that it classifies by, if any."""
        return None

    @property
    def uses_cells(self) -> bool:
        return not {"graphs", "features/spatial", "features/composition"}.isdisjoint(self.inputs)

    def default_name(self, plugin: str) -> str:
        """A ternary network stands beside the binary one instead of replacing it."""
        return f"{plugin}-ternary" if self.scheme == "ternary" else plugin

    @abstractmethod
    def eligible(self, patients: Patients) -> pd.Index:
        """Those whom it can score, judged by each one's own measurements."""

    @abstractmethod
    def fit(self, fold: Fold) -> Model: ...

    @abstractmethod
    def load(self, folder: Path) -> Model: ...

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        """The model to publish and to apply to new patients."""
        return self.fit(everyone)

    def describe(self) -> str:
        """What follows the model's name in a sentence of the report's methods."""
        return f"was a plugin: {(self.__doc__ or type(self).__name__).splitlines()[0].rstrip('.')}"

"""The interface of a model plugin."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients, Sample
from warehouse.config import Section


class Settings(Section):
    """What every model takes. A plugin adds its own settings in a subclass."""

    first_fold_only: bool = Field(False, description="run only the first fold, which is a single 64/16/20 split")


@dataclass(frozen=True)
class Fold:
    """All that a plugin may learn from. The held-out patients are not in it."""

    sample: Sample
    validation_ids: pd.Index
    """The patients of `sample` that are set aside for stopping early or weighing parts."""
    seed: int
    on_epoch: Callable[[int, dict[str, float]], None] = lambda epoch, metrics: None

    @property
    def train_ids(self) -> pd.Index:
        return self.sample.patients.ids.difference(self.validation_ids)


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

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @property
    @abstractmethod
    def inputs(self) -> Sequence[str]:
        """What it needs loaded: any of `stage`, `covariates`, `features/<set>`, `scores/<name>` and `graphs`."""

    @property
    def scheme(self) -> str | None:
        """The labels that it classifies by, if any."""
        return None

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

"""What the classifiers of an event by the horizon share: their labels, and how those are weighed."""

import numpy as np
import pandas as pd
from pydantic import Field

from models_ml.plugin import Fold, Settings
from warehouse.errors import StudyError

SCHEME = "horizon"


class HorizonSettings(Settings):
    balance_classes: bool = Field(True, description="whether each class gets the same weight in the loss")
    fewest_per_class: int = Field(10, ge=1, description="patients that each class needs")
    seed: int = Field(0, ge=0, lt=2**31, description="varies what is random in the fit, but not the folds")


def fold_labels(fold: Fold) -> tuple[pd.Series, pd.Series]:
    """For the labelled training patients, and the validation patients: whether each had the event by the horizon."""
    labels = fold.sample.outcomes[SCHEME].dropna().eq("short")
    train, validation = (labels[labels.index.isin(ids)] for ids in (fold.train_ids, fold.validation_ids))
    if train.nunique() < 2 or validation.empty:
        raise StudyError(
            f"A fold has too few labelled patients: {train.sum()} short and {(~train).sum()} long to train on, and "
            f"{len(validation)} to validate on. Move `labels: {{{SCHEME}: MONTHS}}` in study.yml."
        )
    return train, validation


def loss_weights(labels: pd.Series, settings: HorizonSettings) -> np.ndarray:
    """They average 1."""
    weights = 1 / labels.map(labels.value_counts()).to_numpy() if settings.balance_classes else np.ones(len(labels))
    return weights / weights.mean()

"""From one fold's tumour crops to a trained ResNet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd
import torch
from safetensors.torch import load_file
from torch import Tensor

from models_ml.networks.lung.fitting import fit_patients
from models_ml.networks.lung.resnet import TumourResNet, stacked
from models_ml.networks.steps import fastest_precision
from models_ml.patients import Patients
from models_ml.plugin import Fold
from models_ml.predictors.linear import MODEL_FILE
from models_ml.predictors.lung.horizon import fold_labels
from models_ml.predictors.lung.networks import CnnSettings
from models_ml.predictors.lung.trained import WEIGHTS_FILE, TrainedNetwork, examples, schedule
from models_ml.predictors.trained import refusing_divergence
from warehouse.errors import StudyError
from warehouse.storage import read_json


class CnnModel(TrainedNetwork):
    def inputs(self, patients: Patients) -> Sequence[Tensor]:
        return _crops(patients, patients.ids, self.architecture["shrink"])

    @classmethod
    def load(cls, folder: Path, settings: CnnSettings) -> Self:
        saved = read_json(folder / MODEL_FILE)
        with torch.device("meta"):  # Random weights that are about to be replaced would take a second to draw.
            network = TumourResNet(saved["architecture"]["depth"], saved["architecture"]["width"])
        network.to_empty(device="cpu").load_state_dict(load_file(folder / WEIGHTS_FILE))
        return cls(network, saved["architecture"], settings, note=saved["note"])


def train_cnn(settings: CnnSettings, fold: Fold) -> CnnModel:
    train, validation = (
        examples(_crops(fold.sample.patients, labels.index, settings.shrink), labels, settings)
        for labels in fold_labels(fold)
    )
    plan = schedule(settings, fold)
    precision = _precision(settings.precision, plan.device)
    architecture = settings.model_dump(include={"depth", "width", "shrink"})
    build = partial(TumourResNet, settings.depth, settings.width)
    with refusing_divergence():
        fit = fit_patients(build, replace(plan, precision=precision), train, validation, fold.on_epoch)
    return CnnModel(fit.network, architecture, settings, note=f"lowest validation loss at epoch {fit.epoch}")


def _precision(name: str, device: torch.device) -> torch.dtype:
    """On a CPU, torch 2.13's 3D convolution in bf16 gives wrong gradients for the last stages' small volumes."""
    if device.type == "cuda":
        return {"fp32": torch.float32, "bf16": torch.bfloat16}.get(name, fastest_precision(device))
    if name == "bf16":
        raise StudyError("tumor-cnn trains in bf16 only on a GPU. Leave out the setting `precision`.")
    return torch.float32


def _crops(patients: Patients, ids: pd.Index, shrink: int) -> list[Tensor]:
    return [stacked([torch.from_numpy(patients.crops[patient]) for patient in ids], shrink)]

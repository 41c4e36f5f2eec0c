"""What the two trained networks of chest scans share: their schedule, their scoring and their files."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from models_ml.networks.lung.fitting import Examples, Schedule, patient_logits
from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction
from models_ml.predictors.linear import MODEL_FILE
from models_ml.predictors.lung.horizon import loss_weights
from models_ml.predictors.lung.networks import TrainingSettings
from models_ml.predictors.trained import pick_device
from warehouse.storage import write_json

WEIGHTS_FILE = "network.safetensors"


@dataclass
class TrainedNetwork(Model):
    """A score is the logit of an event by the horizon."""

    memorises: ClassVar[bool] = True

    network: nn.Module
    architecture: dict[str, Any]
    settings: TrainingSettings
    note: str | None = field(default=None, kw_only=True)

    @abstractmethod
    def inputs(self, patients: Patients) -> Sequence[Tensor]: ...

    def predict(self, patients: Patients) -> Prediction:
        # In full precision, so that stored weights give the same answer on other hardware.
        network = self.network.to(pick_device(self.settings.device))
        logits = patient_logits(network, self.inputs(patients), self.settings.batch_size)
        network.cpu()
        return Prediction(pd.Series(logits.cpu().double().numpy(), patients.ids))

    def save(self, folder: Path) -> None:
        save_file({name: each.contiguous() for name, each in self.network.state_dict().items()}, folder / WEIGHTS_FILE)
        write_json(folder / MODEL_FILE, {"architecture": self.architecture, "note": self.note})


def schedule(settings: TrainingSettings, fold: Fold) -> Schedule:
    shared = {"learning_rate", "lowest_learning_rate", "weight_decay", "batch_size", "epochs"}
    return Schedule(
        patience=settings.patience or settings.epochs,
        device=pick_device(settings.device),
        seed=fold.seed + settings.seed,
        **settings.model_dump(include=shared),
    )


def examples(inputs: Sequence[Tensor], labels: pd.Series, settings: TrainingSettings) -> Examples:
    targets = (torch.tensor(each, dtype=torch.float32) for each in (labels.to_numpy(), loss_weights(labels, settings)))
    return Examples(inputs, *targets)

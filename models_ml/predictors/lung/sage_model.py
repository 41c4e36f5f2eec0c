"""From one fold's lung graphs to a trained GraphSAGE."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from models_ml.networks.lung.fitting import fit_patients
from models_ml.networks.lung.reduction import Reduction
from models_ml.networks.lung.sage import SageNetwork
from models_ml.patients import Patients
from models_ml.plugin import Fold
from models_ml.predictors.baselines import clinical_table
from models_ml.predictors.design import Design
from models_ml.predictors.linear import MODEL_FILE
from models_ml.predictors.lung.horizon import fold_labels
from models_ml.predictors.lung.networks import SageSettings
from models_ml.predictors.lung.trained import WEIGHTS_FILE, TrainedNetwork, examples, schedule
from models_ml.predictors.trained import refusing_divergence
from warehouse.errors import StudyError
from warehouse.storage import read_json, write_json

_REDUCTION_FILE, _DESIGN_FILE = "reduction.safetensors", "covariates.json"


@dataclass
class SageModel(TrainedNetwork):
    settings: SageSettings
    reduction: Reduction
    design: Design

    def inputs(self, patients: Patients) -> Sequence[Tensor]:
        return _inputs(patients, self.settings, self.reduction, self.design)

    def save(self, folder: Path) -> None:
        super().save(folder)
        save_file(vars(self.reduction), folder / _REDUCTION_FILE)
        write_json(folder / _DESIGN_FILE, self.design.to_json())

    @classmethod
    def load(cls, folder: Path, settings: SageSettings) -> Self:
        saved = read_json(folder / MODEL_FILE)
        network = SageNetwork(**saved["architecture"])
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
        learnt = Reduction(**load_file(folder / _REDUCTION_FILE)), Design.from_json(read_json(folder / _DESIGN_FILE))
        return cls(network, saved["architecture"], settings, *learnt, note=saved["note"])


def train_sage(settings: SageSettings, fold: Fold) -> SageModel:
    """Each depth is trained in turn, and their epochs are numbered on as one series."""
    labels = fold_labels(fold)
    parts = [fold.sample.patients.only(each.index) for each in labels]
    assert parts[0].lungs is not None
    reduction = Reduction.learn(torch.tensor(parts[0].lungs.features), settings.components, settings.ridge)
    if not reduction.weights.any():
        raise StudyError("No feature of the lung graphs' nodes varies. Check the scans and the encoder.")
    design = Design.learn(clinical_table(settings.clinical, parts[0]))
    train, validation = (
        examples(_inputs(part, settings, reduction, design), own, settings)
        for part, own in zip(parts, labels, strict=True)
    )
    shape = settings.model_dump(include={"width", "dropout"})
    shape |= {"features": settings.components, "covariates": len(design)}
    epochs = count(1)
    with refusing_divergence():
        fits = {
            blocks: fit_patients(
                partial(SageNetwork, blocks=blocks, **shape),
                schedule(settings, fold),
                train,
                validation,
                lambda _, metrics: fold.on_epoch(next(epochs), metrics),
            )
            for blocks in sorted(set(settings.blocks))
        }
    best = min(fits, key=lambda blocks: fits[blocks].loss)
    losses = ", ".join(f"{blocks}: {fit.loss:.3f}" for blocks, fit in fits.items())
    note = f"depth {best} at epoch {fits[best].epoch} (validation loss by depth, {losses})"
    return SageModel(fits[best].network, shape | {"blocks": best}, settings, reduction, design, note=note)


def _inputs(patients: Patients, settings: SageSettings, reduction: Reduction, design: Design) -> list[Tensor]:
    assert patients.lungs is not None
    lungs = patients.lungs if patients.lungs.ids.equals(patients.ids) else patients.lungs.only(patients.ids)
    covariates = torch.tensor(design.matrix(clinical_table(settings.clinical, patients)), dtype=torch.float32)
    return [reduction.apply(torch.tensor(lungs.features)), torch.tensor(lungs.adjacency), covariates]

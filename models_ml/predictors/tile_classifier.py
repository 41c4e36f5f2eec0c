"""Trained networks that classify a patient's tiles."""

import importlib.util
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.radius import reconnect
from models_ml.networks.scaling import Scaling
from models_ml.networks.steps import logits
from models_ml.networks.tiles import Tiles
from models_ml.patients import CellGraphs, Patients
from models_ml.plugin import Model, Prediction
from warehouse.errors import StudyError
from warehouse.labels import CLASSES
from warehouse.storage import read_json, write_json


@dataclass
class TileClassifier(Model):
    """The mean probabilities of one or more networks, each with the scaling that it was trained with."""

    memorises: ClassVar[bool] = True

    members: list[tuple[Scaling, CellGraphNetwork]]
    scheme: str
    features: list[str]
    radius_um: float
    device: str
    note: str | None = None

    @classmethod
    def ensemble(cls, models: Sequence[Model]) -> "TileClassifier":
        classifiers = [model for model in models if isinstance(model, cls)]
        members = [member for classifier in classifiers for member in classifier.members]
        return replace(classifiers[0], members=members, note=f"the mean of {len(members)} networks")

    def predict(self, patients: Patients) -> Prediction:
        assert patients.graphs is not None
        device = pick_device(self.device)
        tiles = connected(patients.graphs, self.radius_um)
        # In full precision, so that stored weights give the same answer on other hardware.
        probabilities = [
            logits(network.to(device), scaling.apply(tiles).to(device), torch.float32).double().softmax(1).cpu()
            for scaling, network in self.members
        ]
        frame = pd.DataFrame(torch.stack(probabilities).mean(0).numpy(), columns=CLASSES[self.scheme])
        frame = patients.graphs.owners.join(frame.reindex(columns=CLASSES["ternary"], fill_value=0.0).add_prefix("p_"))
        # The fold runner needs scores to set their scale. Those that are reported come from the votes in SQL.
        scores = (frame["p_short"] + frame["p_medium"] / 2).groupby(frame["patient_id"]).mean()
        return Prediction(scores.reindex(patients.ids), frame)

    def save(self, folder: Path) -> None:
        for number, (scaling, network) in enumerate(self.members, start=1):
            save_file(network.state_dict(), folder / f"network_{number}.safetensors")
            save_file(asdict(scaling), folder / f"scaling_{number}.safetensors")
        about = {name: getattr(self, name) for name in ("scheme", "features", "radius_um", "note")}
        write_json(folder / "model.json", about | {"networks": [asdict(n.architecture) for _, n in self.members]})

    @classmethod
    def load(cls, folder: Path, device: str) -> Self:
        saved = read_json(folder / "model.json")
        members = []
        for number, architecture in enumerate(saved.pop("networks"), start=1):
            network = CellGraphNetwork(Architecture(**architecture))
            network.load_state_dict(load_file(folder / f"network_{number}.safetensors"))
            members.append((Scaling(**load_file(folder / f"scaling_{number}.safetensors")), network))
        return cls(members, device=device, **saved)


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise StudyError("The setting device=cuda needs a GPU that torch can use, and there is none.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def connected(graphs: CellGraphs, radius_um: float) -> Tiles:
    """The warehouse's edges if they have this radius, else new ones."""
    if radius_um == graphs.radius_um:
        return graphs.tiles
    require_torch_cluster()
    return reconnect(graphs.tiles, radius_um)


def require_torch_cluster() -> None:
    if importlib.util.find_spec("torch_cluster") is None:
        raise StudyError(
            "The settings radius_um and jitter_um need torch-cluster, which takes some minutes to compile:\n"
            "  pip install --no-build-isolation torch-cluster\n"
            "To change the radius without it, set `graphs: {radius_um: ...}` in study.yml."
        )

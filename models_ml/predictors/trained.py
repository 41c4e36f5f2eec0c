"""What all trained networks share: their files, their ensembles, their device and their edges."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from models_ml.cell_graphs import CellGraphs
from models_ml.networks.radius import reconnect
from models_ml.networks.scaling import Scaling
from models_ml.networks.tiles import TileSource
from models_ml.plugin import Model
from warehouse.errors import StudyError
from warehouse.extras import require_extra
from warehouse.storage import read_json, write_json


@dataclass(frozen=True)
class Member:
    """A network, with the scaling and the radius that it was trained with."""

    scaling: Scaling
    network: nn.Module
    architecture: dict[str, Any]
    radius_um: float

    def outputs(self, forward: Callable[[nn.Module, TileSource], Tensor], graphs: CellGraphs, device: str) -> Tensor:
        """The network returns to the CPU afterwards, so that it can be sent to a machine with no GPU."""
        try:
            tiles = prepared(graphs, self.scaling, self.radius_um)
            return forward(self.network.to(pick_device(device)), tiles).double().cpu()
        finally:
            self.network.cpu()


@dataclass
class Networks(Model):
    """One or more networks, whose outputs are averaged."""

    memorises: ClassVar[bool] = True

    members: list[Member]
    features: list[str]
    device: str
    note: str | None = None

    @classmethod
    def ensemble(cls, models: Sequence[Model]) -> Self:
        own = [model for model in models if isinstance(model, cls)]
        members = [member for model in own for member in model.members]
        return replace(own[0], members=members, note=f"the mean of {len(members)} networks")

    def save(self, folder: Path) -> None:
        for number, member in enumerate(self.members, start=1):
            # Copies, as safetensors refuses weights that two layers share.
            weights = {name: values.contiguous().clone() for name, values in member.network.state_dict().items()}
            save_file(weights, folder / f"network_{number}.safetensors")
            save_file(asdict(member.scaling), folder / f"scaling_{number}.safetensors")
        networks = [{"architecture": member.architecture, "radius_um": member.radius_um} for member in self.members]
        write_json(folder / "model.json", {"features": self.features, "note": self.note, "networks": networks})

    @classmethod
    def load(cls, folder: Path, device: str, build: Callable[[dict[str, Any]], nn.Module]) -> Self:
        saved = read_json(folder / "model.json")
        members = []
        for number, about in enumerate(saved.pop("networks"), start=1):
            network = build(about["architecture"])
            network.load_state_dict(load_file(folder / f"network_{number}.safetensors"))
            members.append(Member(Scaling(**load_file(folder / f"scaling_{number}.safetensors")), network, **about))
        return cls(members, device=device, **saved)


def learn_scaling(tiles: TileSource) -> Scaling:
    scaling = Scaling.learn(tiles)
    if not len(scaling.columns):
        raise StudyError("No cell feature varies. State `features:` or `categories:` for the cells in study.yml.")
    return scaling


@contextmanager
def refusing_divergence() -> Iterator[None]:
    try:
        yield
    except FloatingPointError as error:
        raise StudyError(f"Training diverged: {error}. Lower the learning_rate.") from None


def pick_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise StudyError("The setting device=cuda needs a GPU that torch can use, and there is none.")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def prepared(graphs: CellGraphs, scaling: Scaling, radius_um: float) -> TileSource:
    """Scaled tiles, with the warehouse's edges if they have this radius, else new ones."""
    tiles = graphs.tiles.changed(scaling.apply)
    if radius_um == graphs.radius_um:
        return tiles
    require_torch_cluster()
    return tiles.changed(partial(reconnect, radius_um=radius_um))


def require_torch_cluster() -> None:
    require_extra("cluster", "A model's own radius_um or jitter_um, unlike the radius under `graphs` in study.yml,")

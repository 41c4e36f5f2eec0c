"""A graph network that is trained on patients: attention over their tiles, and Cox's partial likelihood."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from models_ml.networks.fitting import BestEpoch, make_optimiser
from models_ml.networks.steps import device_of
from models_ml.networks.tiles import TileSource

_PASS_VALUES = 256 * 100 * 100


class TileRisk(nn.Module):
    """Each tile's log hazard and attention logit, with M the mean over a cell's neighbours.

    h = relu(W1 z) for standardised features z;  twice, h = h + relu(W [h, M h, h * M h]);  then the tile's mean of h.
    The product lets one layer see that a cell of one kind touches a cell of another.
    """

    centre: Tensor
    spread: Tensor

    def __init__(self, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.embedding = nn.Linear(features, width)
        self.layers = nn.ModuleList(nn.Linear(3 * width, width) for _ in range(2))
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, 2))

    def forward(self, x: Tensor, adjacency: Tensor, sizes: Tensor) -> Tensor:
        """(B, N, F), (B, N, N), (B,) to (B, 2)."""
        mixing = adjacency.sign()
        mixing = mixing / mixing.sum(2, keepdim=True).clamp(min=1)
        h = self.embedding((x - self.centre) / self.spread).relu()
        for layer in self.layers:
            around = mixing @ h
            h = h + layer(torch.cat([h, around, h * around], dim=2)).relu()
        shares = (torch.arange(x.shape[1], device=x.device) < sizes[:, None]) / sizes[:, None]
        return self.head((shares[:, None] @ h)[:, 0])


def attend(outputs: Tensor, owners: Tensor, patients: int) -> Tensor:
    """Each patient's log hazard: their tiles', weighted by a softmax of the attention logits."""
    # Bounded, so that no sum overflows and no single tile of a patient takes all the weight.
    weights = (3 * (outputs[:, 1] / 3).tanh()).exp()
    zeros = outputs.new_zeros(patients)
    return zeros.index_add(0, owners, weights * outputs[:, 0]) / zeros.index_add(0, owners, weights)


def cox_loss(risk: Tensor, time: Tensor, event: Tensor) -> Tensor:
    """The negative log partial likelihood for each event, with Breslow's rule for ties."""
    at_risk = risk.expand(len(risk), -1).masked_fill(time[None, :] < time[:, None], -math.inf)
    return ((at_risk.logsumexp(1) - risk) * event).sum() / event.sum().clamp(min=1)


def tile_outputs(network: nn.Module, tiles: TileSource) -> Tensor:
    """(T, 2) on the CPU, with dropout off."""
    network.eval()
    parts = torch.arange(len(tiles), device=tiles.sizes.device).split(max(1, _PASS_VALUES // tiles.cells**2))
    with torch.no_grad():
        return torch.cat([network(*tiles.batch(index, device_of(network))) for index in parts]).cpu()


@dataclass(frozen=True)
class Followed:
    """Tiles, each one's patient by number, and each patient's outcome."""

    tiles: TileSource
    owners: Tensor
    time: Tensor
    event: Tensor


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    weight_decay: float
    batch_patients: int
    tiles_a_patient: int
    epochs: int
    patience: int
    device: torch.device
    seed: int


def fit_survival(
    build: Callable[[], TileRisk],
    schedule: Schedule,
    train: Followed,
    validation: Followed,
    on_epoch: Callable[[int, dict[str, float]], None],
) -> tuple[nn.Module, int]:
    """The network as it was after the epoch with the lowest validation loss, and that epoch."""
    device, patients = schedule.device, len(train.time)
    own_tiles = [(train.owners == patient).nonzero()[:, 0] for patient in range(patients)]
    centre, spread = _moments(train.tiles)
    tiles, validation_tiles = train.tiles.resident(device), validation.tiles.resident(device)
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(schedule.seed)
        network = build().to(device)
        # The floor keeps a very rare marker from dwarfing the rest.
        network.centre, network.spread = centre.to(device), spread.clamp(min=0.05).to(device)
        optimiser = make_optimiser(network, schedule.learning_rate, schedule.weight_decay)
        best = BestEpoch(network, schedule.patience)
        for epoch in range(1, schedule.epochs + 1):
            network.train()
            losses = []
            for batch in torch.randperm(patients).tensor_split(math.ceil(patients / schedule.batch_patients)):
                drawn = [
                    own_tiles[each][torch.randperm(len(own_tiles[each]))[: schedule.tiles_a_patient]] for each in batch
                ]
                owners = torch.repeat_interleave(torch.tensor([len(each) for each in drawn]))
                outputs = network(*tiles.batch(torch.cat(drawn).to(tiles.sizes.device), device))
                # On the CPU, where the order of a sum does not vary from run to run.
                risk = attend(outputs.cpu(), owners, len(batch))
                loss = cox_loss(risk, train.time[batch], train.event[batch])
                optimiser.zero_grad()
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
            risk = attend(tile_outputs(network, validation_tiles), validation.owners, len(validation.time))
            held_out = float(cox_loss(risk, validation.time, validation.event))
            on_epoch(epoch, {"train_loss": sum(losses) / len(losses), "validation_loss": held_out})
            if best.is_exhausted(epoch, held_out):
                break
    return best.restore()


def _moments(tiles: TileSource) -> tuple[Tensor, Tensor]:
    """Each feature's mean and standard deviation over the cells."""
    sums = torch.tensor(0)
    for part in tiles.parts():
        values = part.features[part.is_cell].double()
        sums = sums + torch.stack([values.sum(0), values.square().sum(0)])
    cells = int(tiles.sizes.sum())
    mean, mean_square = sums / cells
    return mean.float(), ((mean_square - mean**2).clamp(min=0) * cells / (cells - 1)).sqrt().float()

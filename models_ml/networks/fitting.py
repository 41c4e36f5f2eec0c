"""Train a network on labelled tiles, stopping early on those of other patients."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from models_ml.networks.radius import reconnect
from models_ml.networks.steps import Stepper, logits
from models_ml.networks.tiles import CPU, TileSource


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    weight_decay: float
    batch_size: int
    epochs: int
    patience: int
    radius_um: float
    jitter_um: float
    device: torch.device
    precision: torch.dtype
    seed: int


@dataclass(frozen=True)
class Labelled:
    tiles: TileSource
    labels: Tensor
    weights: Tensor

    def targets(self, device: torch.device) -> tuple[Tensor, Tensor]:
        return self.labels.to(device), self.weights.to(device)


class BestEpoch:
    """Keeps a network's weights from the epoch with the lowest validation loss."""

    def __init__(self, network: nn.Module, patience: int) -> None:
        self._network, self._patience = network, patience
        self._loss, self._epoch = math.inf, 0
        self._state: dict[str, Tensor] | None = None

    def is_exhausted(self, epoch: int, loss: float) -> bool:
        if loss < self._loss:
            self._loss, self._epoch, self._state = loss, epoch, copy.deepcopy(self._network.state_dict())
        return epoch - self._epoch >= self._patience

    def restore(self) -> tuple[nn.Module, int]:
        if self._state is None:
            raise FloatingPointError("the loss was never finite")
        self._network.load_state_dict(self._state)
        self._network.zero_grad()
        return self._network.cpu(), self._epoch


def tile_weights(patients: Tensor, labels: Tensor, *, balance_classes: bool) -> Tensor:
    """Weights that average 1. Each patient of a class gets the same total, and so may each class."""
    weights = 1 / torch.bincount(patients)[patients]
    if balance_classes:
        weights = weights / torch.bincount(labels, weights)[labels]
    return weights / weights.mean()


def make_optimiser(network: nn.Module, learning_rate: float, weight_decay: float) -> torch.optim.Adam:
    on_gpu = next(network.parameters()).is_cuda
    return torch.optim.Adam(
        network.parameters(), learning_rate, weight_decay=weight_decay, fused=True, capturable=on_gpu
    )


def fit_network(
    build: Callable[[], nn.Module],
    recipe: Recipe,
    train: Labelled,
    validation: Labelled,
    on_epoch: Callable[[int, dict[str, float]], None],
) -> tuple[nn.Module, int]:
    """The network as it was after the epoch with the lowest validation loss, and that epoch."""
    device = recipe.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(recipe.seed)
        network = build().to(device)
        optimiser = make_optimiser(network, recipe.learning_rate, recipe.weight_decay)
        validation_tiles = validation.tiles.resident(device)
        labels, weights = validation.targets(device)
        best = BestEpoch(network, recipe.patience)
        if recipe.jitter_um:
            jitter = partial(reconnect, radius_um=recipe.radius_um, jitter_um=recipe.jitter_um)
            tiles = train.tiles.resident(CPU).changed(jitter)
        else:
            tiles = train.tiles.resident(device)
        stepper = Stepper(network, optimiser, tiles, train.targets(device), recipe.batch_size, recipe.precision)
        for epoch in range(1, recipe.epochs + 1):
            train_loss = stepper.epoch()
            output = logits(network, validation_tiles, recipe.precision)
            loss = float((functional.cross_entropy(output, labels, reduction="none") * weights).mean())
            on_epoch(epoch, {"train_loss": train_loss, "validation_loss": loss})
            if best.is_exhausted(epoch, loss):
                break
    return best.restore()

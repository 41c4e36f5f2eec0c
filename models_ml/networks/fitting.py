"""Train a network on labelled tiles, stopping early on those of other patients."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from models_ml.networks.network import Architecture, CellGraphNetwork
from models_ml.networks.radius import reconnect
from models_ml.networks.steps import Stepper, logits
from models_ml.networks.tiles import Tiles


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
    tiles: Tiles
    labels: Tensor
    weights: Tensor

    def targets(self, device: torch.device) -> tuple[Tensor, Tensor]:
        return self.labels.to(device), self.weights.to(device)


def tile_weights(patients: Tensor, labels: Tensor, *, balance_classes: bool) -> Tensor:
    """Weights that average 1. Each patient of a class gets the same total, and so may each class."""
    weights = 1 / torch.bincount(patients)[patients]
    if balance_classes:
        weights = weights / torch.bincount(labels, weights)[labels]
    return weights / weights.mean()


def make_optimiser(network: CellGraphNetwork, learning_rate: float, weight_decay: float) -> torch.optim.Adam:
    on_gpu = network.output.weight.is_cuda
    return torch.optim.Adam(
        network.parameters(), learning_rate, weight_decay=weight_decay, fused=True, capturable=on_gpu
    )


def fit_network(
    architecture: Architecture,
    recipe: Recipe,
    train: Labelled,
    validation: Labelled,
    on_epoch: Callable[[int, dict[str, float]], None],
) -> tuple[CellGraphNetwork, int]:
    """The network as it was after the epoch with the lowest validation loss, and that epoch."""
    device = recipe.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(recipe.seed)
        network = CellGraphNetwork(architecture).to(device)
        optimiser = make_optimiser(network, recipe.learning_rate, recipe.weight_decay)
        validation_tiles = validation.tiles.to(device)
        labels, weights = validation.targets(device)
        best_loss, best_epoch, best_state = math.inf, 0, None
        for epoch in range(1, recipe.epochs + 1):
            if epoch == 1 or recipe.jitter_um:
                tiles = reconnect(train.tiles, recipe.radius_um, recipe.jitter_um) if recipe.jitter_um else train.tiles
                stepper = Stepper(
                    network, optimiser, tiles.to(device), train.targets(device), recipe.batch_size, recipe.precision
                )
            train_loss = stepper.epoch()
            output = logits(network, validation_tiles, recipe.precision)
            loss = float((functional.cross_entropy(output, labels, reduction="none") * weights).mean())
            on_epoch(epoch, {"train_loss": train_loss, "validation_loss": loss})
            if loss < best_loss:
                best_loss, best_epoch, best_state = loss, epoch, copy.deepcopy(network.state_dict())
            elif epoch - best_epoch >= recipe.patience:
                break
    if best_state is None:
        raise FloatingPointError("the loss was never finite")
    network.load_state_dict(best_state)
    return network.cpu(), best_epoch

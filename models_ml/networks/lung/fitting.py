"""Train a network that gives a logit for each patient, and keep it as it was at its best epoch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from models_ml.networks.fitting import BestEpoch, make_optimiser


@dataclass(frozen=True)
class Schedule:
    learning_rate: float
    lowest_learning_rate: float
    weight_decay: float
    batch_size: int
    epochs: int
    patience: int
    device: torch.device
    seed: int
    precision: torch.dtype = torch.float32


@dataclass(frozen=True)
class Examples:
    inputs: Sequence[Tensor]
    """The network's arguments, each with a row for each patient."""
    labels: Tensor
    """1 for an event by the horizon, else 0."""
    weights: Tensor

    def to(self, device: torch.device) -> Self:
        return type(self)([each.to(device) for each in self.inputs], self.labels.to(device), self.weights.to(device))


@dataclass(frozen=True)
class Fitted:
    """A network as it was after the epoch with the lowest validation loss."""

    network: nn.Module
    epoch: int
    loss: float


def patient_logits(
    network: nn.Module, inputs: Sequence[Tensor], batch_size: int, precision: torch.dtype = torch.float32
) -> Tensor:
    """With dropout off, on the network's device."""
    network.eval()
    with torch.no_grad():
        batches = zip(*(each.split(batch_size) for each in inputs), strict=True)
        return torch.cat([_forward(network, batch, precision) for batch in batches])


def fit_patients(
    build: Callable[[], nn.Module],
    schedule: Schedule,
    train: Examples,
    validation: Examples,
    on_epoch: Callable[[int, dict[str, float]], None],
) -> Fitted:
    """The learning rate falls tenfold whenever more than ten epochs have not lowered the validation loss."""
    device = schedule.device
    with torch.random.fork_rng([device] if device.type == "cuda" else []):
        torch.manual_seed(schedule.seed)
        network = build().to(device)
        optimiser = make_optimiser(network, schedule.learning_rate, schedule.weight_decay)
        plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, min_lr=schedule.lowest_learning_rate)
        train, validation = train.to(device), validation.to(device)
        best, losses = BestEpoch(network, schedule.patience), []
        for epoch in range(1, schedule.epochs + 1):
            metrics = {"learning_rate": float(optimiser.param_groups[0]["lr"])}
            metrics["train_loss"] = _epoch(network, optimiser, train, schedule)
            logits = patient_logits(network, validation.inputs, 4 * schedule.batch_size, schedule.precision)
            losses.append(
                float(functional.binary_cross_entropy_with_logits(logits, validation.labels, validation.weights))
            )
            on_epoch(epoch, metrics | {"validation_loss": losses[-1]})
            plateau.step(losses[-1])
            if best.is_exhausted(epoch, losses[-1]):
                break
    network, epoch = best.restore()
    return Fitted(network, epoch, losses[epoch - 1])


def _epoch(network: nn.Module, optimiser: torch.optim.Optimizer, train: Examples, schedule: Schedule) -> float:
    network.train()
    patients = len(train.labels)
    total = torch.zeros((), device=schedule.device)
    # Batches of nearly one size: a last one of a few patients would take a wild step, and break batch norm.
    batches = min(math.ceil(patients / schedule.batch_size), patients // 2)
    for index in torch.randperm(patients).to(schedule.device).tensor_split(batches):
        optimiser.zero_grad()
        logits = _forward(network, [each.index_select(0, index) for each in train.inputs], schedule.precision)
        loss = functional.binary_cross_entropy_with_logits(logits, train.labels[index], train.weights[index])
        loss.backward()
        optimiser.step()
        total += loss.detach() * len(index)
    return float(total) / patients


def _forward(network: nn.Module, inputs: Sequence[Tensor], precision: torch.dtype) -> Tensor:
    device = next(network.parameters()).device
    with torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16):
        return network(*(each.to(device) for each in inputs)).float()

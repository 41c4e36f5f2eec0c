"""Optimiser steps and forward passes, arranged for the hardware."""

from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional

from models_ml.networks.network import CellGraphNetwork
from models_ml.networks.tiles import TileSource

# Activations of a pass on the CPU: few enough to stay in its cache. On a GPU, only memory limits them.
_CPU_PASS_VALUES = 32 * 100 * 512
_GPU_PASS_VALUES = 1024 * 100 * 512
_WARM_UP_STEPS = 3


def fastest_precision(device: torch.device) -> torch.dtype:
    """bf16 where the hardware computes in it. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def logits(network: nn.Module, tiles: TileSource, precision: torch.dtype) -> Tensor:
    """(T, classes), with dropout off."""
    network.eval()
    everything = torch.arange(len(tiles), device=tiles.sizes.device)
    with torch.no_grad():
        parts = everything.split(_tiles_a_pass(network, tiles))
        return torch.cat([_forward(network, tiles, index, precision) for index in parts])


class Stepper:
    """Takes Adam steps on the weighted cross-entropy of `tiles`, whose weights average 1."""

    def __init__(
        self,
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
        tiles: TileSource,
        targets: tuple[Tensor, Tensor],
        batch_size: int,
        precision: torch.dtype,
    ) -> None:
        self._network, self._optimiser, self._tiles, self._precision = network, optimiser, tiles, precision
        self._labels, self._weights = targets
        self._batch_size = min(batch_size, len(tiles))
        self._device = self._labels.device
        self._loss = torch.zeros((), device=self._device)
        # A CUDA graph replays on the memory that it was captured with.
        self._index = torch.zeros(self._batch_size, dtype=torch.long, device=self._device)
        self._counts = torch.zeros(self._batch_size, device=self._device)
        self._graph: torch.cuda.CUDAGraph | None = None
        self._steps = 0

    def epoch(self) -> float:
        """One pass over the tiles in a random order. Returns its mean loss."""
        self._network.train()
        self._loss.zero_()
        # A CUDA graph can replay neither a reading from disk nor another's module, whose shapes may vary.
        is_replayed = self._tiles.sizes.is_cuda and isinstance(self._network, CellGraphNetwork)
        for index in torch.randperm(len(self._tiles)).to(self._tiles.sizes.device).split(self._batch_size):
            if is_replayed:
                self._replay(index)
            else:
                self.step(index, self._weights[index])
        return float(self._loss) * self._batch_size / len(self._tiles)

    def step(self, index: Tensor, weights: Tensor) -> None:
        """Reads no tensor's value on the host, so that it can be captured."""
        self._optimiser.zero_grad()
        size = _tiles_a_pass(self._network, self._tiles)
        for part, part_weights in zip(index.split(size), weights.split(size), strict=True):
            output = _forward(self._network, self._tiles, part, self._precision)
            losses = functional.cross_entropy(output, self._labels[part], reduction="none")
            loss = (losses * part_weights).sum() / self._batch_size
            loss.backward()
            self._loss += loss.detach()
        self._optimiser.step()

    def _replay(self, index: Tensor) -> None:
        """The last, shorter batch is filled with tiles that count for nothing."""
        self._index[: len(index)] = index
        self._counts.zero_()[: len(index)] = self._weights[index]
        self._steps += 1
        if self._steps <= _WARM_UP_STEPS:
            # Torch asks for a few real steps on a side stream before a capture.
            side = _side_stream(self._device)
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                self.step(self._index, self._counts)
            torch.cuda.current_stream().wait_stream(side)
            return
        if self._graph is None:
            self._graph = torch.cuda.CUDAGraph()
            self._optimiser.zero_grad()
            with torch.cuda.graph(self._graph, stream=_side_stream(self._device)):
                self.step(self._index, self._counts)
        self._graph.replay()


@cache  # Each stream keeps a workspace for matrix products until the process ends.
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


def _forward(network: nn.Module, tiles: TileSource, index: Tensor, precision: torch.dtype) -> Tensor:
    features, adjacency, sizes = tiles.batch(index, device_of(network))
    return network(features.to(precision), adjacency, sizes)


def _tiles_a_pass(network: nn.Module, tiles: TileSource) -> int:
    cells = tiles.cells
    if not isinstance(network, CellGraphNetwork):  # It may normalise by batch, so keep batches whole if they fit.
        return max(1, _GPU_PASS_VALUES // cells**2)
    values = _CPU_PASS_VALUES if device_of(network).type == "cpu" else _GPU_PASS_VALUES
    return max(1, values // (cells * max(cells, network.architecture.width)))

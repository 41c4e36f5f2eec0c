"""The four networks of Wang et al. (2022), on dense batches of tiles."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, cast

import torch
from torch import Tensor, nn

from models_ml.networks.kernels import DenseRelu, max_over_cells, product

BLOCKS = 4


@dataclass(frozen=True)
class Architecture:
    convolution: Literal["gin", "gcn"]
    pooling: Literal["topk", "sag"]
    features: int
    classes: int
    width: int = 512
    ratio: float = 0.5
    dropout: float = 0.5
    edge_weights: bool = True


class Block(nn.Module):
    """Convolution, ReLU and pooling, with A the weighted adjacency and D the degrees of A + I.

    GIN:   h = relu(W2 relu(W1 (A + I) x + b1) + b2)
    GCN:   h = relu(W D^-1/2 (A + I) D^-1/2 x + b)
    TopK:  s = h p / |p|
    SAG:   s = h p + sum over neighbours of h q + c

    The ceil(ratio * n) cells with the highest s are kept, as h tanh(s), with the edges among them.
    """

    def __init__(self, architecture: Architecture, inputs: int) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width
        widths = [inputs, width, width] if architecture.convolution == "gin" else [inputs, width]
        layers = [nn.Linear(*sizes) for sizes in pairwise(widths)]
        if architecture.convolution == "gcn":
            nn.init.xavier_uniform_(layers[0].weight)
            nn.init.zeros_(layers[0].bias)
        self.layers = nn.ModuleList(layers)
        bound = 1 / math.sqrt(width)
        is_sag = architecture.pooling == "sag"
        self.score_weights = nn.Parameter(torch.empty(2 if is_sag else 1, width).uniform_(-bound, bound))
        if is_sag:
            self.score_bias = nn.Parameter(torch.empty(1).uniform_(-bound, bound))

    def forward(self, x: Tensor, adjacency: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """(B, N, F), (B, N, N), (B,) to the same for the K kept cells, and the readout (B, 2W)."""
        mixing = self._mixing(adjacency).to(x.dtype)
        layers = [(layer.weight.to(x.dtype), layer.bias.to(x.dtype)) for layer in _linear(self.layers)]
        pool = self._top_k if self.architecture.pooling == "topk" else self._self_attention
        h, scores, kept = pool(x, mixing, adjacency, sizes, layers)

        x = (h * scores.tanh().to(h.dtype)[:, None]).view(*kept.places.shape, -1)
        shares = (kept.is_cell.to(adjacency.dtype) / kept.sizes[:, None]).to(x.dtype)
        readout = torch.cat([max_over_cells(x), torch.bmm(shares[:, None], x)[:, 0]], dim=1)
        return x, kept.edges(adjacency), kept.sizes, readout

    def _mixing(self, adjacency: Tensor) -> Tensor:
        mixing = adjacency + torch.eye(adjacency.shape[1], dtype=adjacency.dtype, device=adjacency.device)
        if self.architecture.convolution == "gin":
            return mixing
        scale = mixing.sum(2).rsqrt()
        return mixing * scale[:, :, None] * scale[:, None, :]

    def _top_k(
        self, x: Tensor, mixing: Tensor, adjacency: Tensor, sizes: Tensor, layers: list[tuple[Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor, "Kept"]:
        """A dropped cell's h affects nothing, so only the kept rows are recorded for the backward pass."""
        direction = (self.score_weights[0] / self.score_weights.norm()).to(x.dtype)
        with torch.no_grad():
            results = [torch.bmm(mixing, x).flatten(0, 1)]
            for weight, bias in layers:
                results.append(product(results[-1], weight, bias, relu=True))
            kept = Kept((results[-1] @ direction).view(x.shape[:2]), sizes, self.architecture.ratio)
        h = torch.bmm(kept.rows(mixing.flatten(0, 1)).view(*kept.places.shape, -1), x).flatten(0, 1)
        for (weight, bias), known in zip(layers, results[1:], strict=True):
            h = DenseRelu.apply(h, weight, bias, kept.rows(known))
        return h, h @ direction, kept

    def _self_attention(
        self, x: Tensor, mixing: Tensor, adjacency: Tensor, sizes: Tensor, layers: list[tuple[Tensor, Tensor]]
    ) -> tuple[Tensor, Tensor, "Kept"]:
        h = torch.bmm(mixing, x).flatten(0, 1)
        for weight, bias in layers:
            h = DenseRelu.apply(h, weight, bias, None)
        own, offered = (h @ self.score_weights.to(h.dtype).T).to(adjacency.dtype).view(*x.shape[:2], 2).unbind(2)
        scores = own + torch.bmm(adjacency.sign(), offered[:, :, None])[:, :, 0] + self.score_bias
        kept = Kept(scores.detach(), sizes, self.architecture.ratio)
        return kept.rows(h), kept.rows(scores.flatten()), kept


class Kept:
    """The cells that pooling keeps. A small tile's spare places repeat its best cell, so its max is right."""

    def __init__(self, scores: Tensor, sizes: Tensor, ratio: float) -> None:
        tiles, cells = scores.shape
        places = torch.arange(cells, device=scores.device)
        # In the same precision as PyG: the rounding decides cases such as 0.6 * 25.
        precision = torch.promote_types(scores.dtype, torch.float32)
        self.sizes = (ratio * sizes.to(precision)).ceil().long()
        most = int((ratio * torch.tensor(cells, dtype=precision, device="cpu")).ceil())
        best = scores.masked_fill(places >= sizes[:, None], -math.inf).topk(most).indices
        self.is_cell = places[:most] < self.sizes[:, None]
        self.places = torch.where(self.is_cell, best, best[:, :1])
        self._rows = (self.places + cells * torch.arange(tiles, device=scores.device)[:, None]).flatten()

    def rows(self, values: Tensor) -> Tensor:
        """(B * N, ...) to (B * K, ...)."""
        return values.index_select(0, self._rows)

    def edges(self, adjacency: Tensor) -> Tensor:
        tiles, most = self.places.shape
        rows = self.rows(adjacency.flatten(0, 1)).view(tiles, most, -1)
        among = rows.gather(2, self.places[:, None, :].expand(-1, most, -1))
        return among * (self.is_cell[:, :, None] & self.is_cell[:, None, :])


class CellGraphNetwork(nn.Module):
    """Four blocks, the sum of their readouts, and three dense layers. Gives each tile's logits."""

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width
        self.blocks = nn.ModuleList(
            Block(architecture, inputs) for inputs in [architecture.features] + [width] * (BLOCKS - 1)
        )
        self.hidden = nn.ModuleList([nn.Linear(2 * width, width), nn.Linear(width, width // 2)])
        self.dropout = nn.Dropout(architecture.dropout)
        self.output = nn.Linear(width // 2, architecture.classes)

    def forward(self, x: Tensor, adjacency: Tensor, sizes: Tensor) -> Tensor:
        """Computes in the precision of `x`, whatever that of the parameters."""
        if not self.architecture.edge_weights:
            adjacency = adjacency.sign()
        readouts = []
        for block in self.blocks:
            x, adjacency, sizes, readout = block(x, adjacency, sizes)
            readouts.append(readout)
        h = torch.stack(readouts).sum(0)
        for layer in _linear(self.hidden):
            h = self.dropout(DenseRelu.apply(h, layer.weight.to(h.dtype), layer.bias.to(h.dtype), None))
        return self.output(h.to(self.output.weight.dtype))


def _linear(layers: nn.ModuleList) -> list[nn.Linear]:
    return cast(list[nn.Linear], list(layers))

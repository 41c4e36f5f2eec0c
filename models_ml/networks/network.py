"""The four networks of Wang et al. (2022), on dense batches of tiles."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from models_ml.networks.kernels import Cast, DenseRelu, Gate, product
from models_ml.networks.pooling import Kept, Level, aligned, levels

BLOCKS = 4

Layers = list[tuple[Tensor, Tensor]]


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

    def forward(
        self, x: Tensor, adjacency: Tensor, level: Level, layers: Layers, scorer: Tensor
    ) -> tuple[Tensor, Tensor, Kept]:
        """(B, N, F) and (B, N, N) to (B, K, W) for the K kept cells, the readout (B, 2W), and which those are.

        `layers` and `scorer` are its own weights in the precision of `x`. For TopK, `scorer` has length 1.
        """
        mixing = self._mixing(adjacency, x.dtype)
        if self.architecture.pooling == "topk":
            direction = scorer.squeeze(0)
            h, scores, kept = self._top_k(x, mixing, level, layers, direction)
        else:
            direction = None
            h, scores, kept = self._self_attention(x, mixing, adjacency, level, layers, scorer)
        x, readout = Gate.apply(h.view(*kept.places.shape, -1), scores, level.shares, direction)
        return x, readout, kept

    def _mixing(self, adjacency: Tensor, precision: torch.dtype) -> Tensor:
        is_gin = self.architecture.convolution == "gin"
        mixing = adjacency.to(precision if is_gin else adjacency.dtype, copy=True)
        mixing.diagonal(dim1=1, dim2=2).fill_(1)
        if is_gin:
            return mixing
        scale = mixing.sum(2).rsqrt()
        return (mixing * scale[:, :, None] * scale[:, None, :]).to(precision)

    def _top_k(
        self, x: Tensor, mixing: Tensor, level: Level, layers: Layers, direction: Tensor
    ) -> tuple[Tensor, Tensor, Kept]:
        """A dropped cell's h affects nothing, so only the kept rows are recorded for the backward pass."""
        with torch.no_grad():
            results = [torch.bmm(mixing, x).flatten(0, 1)]
            for weight, bias in layers:
                results.append(product(results[-1], weight, bias, relu=True))
            scores = results[-1] @ direction
            kept = Kept(scores.view(x.shape[:2]), level)
        h = torch.bmm(kept.rows(mixing.flatten(0, 1)).view(*kept.places.shape, -1), x).flatten(0, 1)
        for (weight, bias), known in zip(layers, results[1:], strict=True):
            h = DenseRelu.apply(h, weight, bias, kept.rows(known))
        return h, kept.rows(scores), kept

    def _self_attention(
        self, x: Tensor, mixing: Tensor, adjacency: Tensor, level: Level, layers: Layers, scorer: Tensor
    ) -> tuple[Tensor, Tensor, Kept]:
        h = torch.bmm(mixing, x).flatten(0, 1)
        for weight, bias in layers:
            h = DenseRelu.apply(h, weight, bias, None)
        own, offered = (h @ scorer.T).to(adjacency.dtype).view(*x.shape[:2], 2).unbind(2)
        scores = own + torch.bmm(adjacency.sign(), offered[:, :, None])[:, :, 0] + self.score_bias
        kept = Kept(scores.detach(), level)
        return kept.rows(h), kept.rows(scores.flatten()), kept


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
        blocks = cast(list[Block], list(self.blocks))
        plan = levels(sizes, x.shape[1], self.architecture.ratio, BLOCKS, x.dtype)
        *layers, hidden = _weights([*(block.layers for block in blocks), self.hidden], x.dtype)
        scorers = torch.stack([block.score_weights for block in blocks])
        if self.architecture.pooling == "topk":
            scorers = scorers / scorers.norm(dim=2, keepdim=True)
        cells, features = (aligned(length, x.device) - length for length in x.shape[1:])
        if cells or features:
            x, adjacency = functional.pad(x, (0, features, 0, cells)), functional.pad(adjacency, (0, cells, 0, cells))
            weight, bias = layers[0][0]
            layers[0][0] = functional.pad(weight, (0, features)), bias

        readouts = []
        for block, level, own, scorer in zip(blocks, plan, layers, scorers.to(x.dtype), strict=True):
            x, readout, kept = block(x, adjacency, level, own, scorer)
            readouts.append(readout)
            if block is not blocks[-1]:
                adjacency = kept.edges(adjacency)
        h = torch.stack(readouts).sum(0)
        for weight, bias in hidden:
            h = self.dropout(DenseRelu.apply(h, weight, bias, None))
        return self.output(h.to(self.output.weight.dtype))


def _weights(groups: list[nn.ModuleList], precision: torch.dtype) -> list[Layers]:
    """The weight and bias of each linear layer of each group, in this precision."""
    own = [parameter for group in groups for parameter in group.parameters()]
    each = iter(own if own[0].dtype == precision else Cast.apply(precision, *own))
    return [[(next(each), next(each)) for _ in group] for group in groups]

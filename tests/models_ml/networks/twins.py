"""Our networks beside PyG's."""

import torch

from benchmarks.stock_pyg import StockNetwork
from models_ml.networks.network import CellGraphNetwork

MODELS = [("gin", "topk"), ("gin", "sag"), ("gcn", "topk"), ("gcn", "sag")]


def twins(architecture, dtype):
    """Our network and PyG's with the same weights, and for each of our tensors, theirs."""
    torch.manual_seed(0)
    ours, stock = CellGraphNetwork(architecture).to(dtype), StockNetwork(architecture).to(dtype)
    pairs = []
    for block, convolution, pooling in zip(ours.blocks, stock.convolutions, stock.poolings, strict=True):
        gin = architecture.convolution == "gin"
        theirs = list(convolution.nn.parameters()) if gin else [convolution.lin.weight, convolution.bias]
        pairs += [(own, [other]) for own, other in zip(block.layers.parameters(), theirs, strict=True)]
        if architecture.pooling == "topk":
            pairs.append((block.score_weights, [pooling.select.weight]))
        else:
            pooling.select.weight.data.fill_(1)  # A single number, which PyG divides by its own size.
            pairs.append((block.score_weights, [pooling.gnn.lin_root.weight, pooling.gnn.lin_rel.weight]))
            pairs.append((block.score_bias, [pooling.gnn.lin_rel.bias]))
    head = [*ours.hidden.parameters(), *ours.output.parameters()]
    pairs += [(own, [other]) for own, other in zip(head, stock.head.parameters(), strict=True)]
    assert len(pairs) == len(list(ours.parameters()))
    for own, others in pairs:
        # Biases above zero keep the ReLUs alive, so that no two cells tie for a place.
        own.data.copy_(torch.cat(others) if own.dim() == 2 else torch.cat(others).abs() + 0.05)
        for other, part in zip(others, own.data.chunk(len(others)), strict=True):
            other.data.copy_(part)
    return ours, stock, pairs

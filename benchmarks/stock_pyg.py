"""The four networks from PyG's own sparse layers: the benchmark's peer, and the tests' oracle."""

import torch
from torch import Tensor, nn
from torch_geometric import nn as layers
from torch_geometric.data import Batch, Data

from models_ml.networks.network import BLOCKS, Architecture
from models_ml.networks.tiles import Tiles


class WeightedGINConv(layers.MessagePassing):
    """PyG's GINConv takes no edge weights. This is the same layer with them in its message."""

    def __init__(self, mlp: nn.Module) -> None:
        super().__init__(aggr="add")
        self.nn = mlp

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor) -> Tensor:
        return self.nn(self.propagate(edge_index, x=x, edge_weight=edge_weight) + x)

    def message(self, x_j: Tensor, edge_weight: Tensor) -> Tensor:
        return x_j * edge_weight[:, None]


class StockNetwork(nn.Module):
    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width
        gin = WeightedGINConv if architecture.edge_weights else layers.GINConv
        self.convolutions = nn.ModuleList(
            gin(nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width)))
            if architecture.convolution == "gin"
            else layers.GCNConv(inputs, width)
            for inputs in [architecture.features] + [width] * (BLOCKS - 1)
        )
        pooling = layers.TopKPooling if architecture.pooling == "topk" else layers.SAGPooling
        self.poolings = nn.ModuleList(pooling(width, architecture.ratio) for _ in range(BLOCKS))
        self.head = nn.Sequential(
            *(nn.Linear(2 * width, width), nn.ReLU(), nn.Dropout(architecture.dropout)),
            *(nn.Linear(width, width // 2), nn.ReLU(), nn.Dropout(architecture.dropout)),
            nn.Linear(width // 2, architecture.classes),
        )

    def forward(self, graphs: Batch) -> Tensor:
        x, edges, batch = graphs.x, graphs.edge_index, graphs.batch
        weights = graphs.edge_weight if self.architecture.edge_weights else None
        readouts = []
        for convolution, pooling in zip(self.convolutions, self.poolings, strict=True):
            x = convolution(x, edges) if weights is None else convolution(x, edges, weights)
            x, edges, weights, batch, _, _ = pooling(x.relu(), edges, weights, batch)
            readouts.append(torch.cat([layers.global_max_pool(x, batch), layers.global_mean_pool(x, batch)], dim=1))
        return self.head(sum(readouts))


def as_graphs(tiles: Tiles, labels: Tensor) -> list[Data]:
    graphs = []
    for tile in range(len(tiles)):
        is_edge = tiles.edge_weights[tile] > 0
        ends, weights = tiles.edge_ends[tile, is_edge].long().T, tiles.edge_weights[tile, is_edge]
        x = tiles.features[tile, : tiles.sizes[tile]]
        graphs.append(Data(x, torch.cat([ends, ends.flip(0)], dim=1), y=labels[tile], edge_weight=weights.repeat(2)))
    return graphs

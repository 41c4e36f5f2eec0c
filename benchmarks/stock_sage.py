"""lung-sage from PyG's own layers, and simulated lung graphs: the benchmark's peer, and the tests' oracle."""

import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import SAGEConv, global_mean_pool


class StockSage(nn.Module):
    def __init__(self, features: int, width: int, blocks: int, dropout: float) -> None:
        super().__init__()
        inputs = [features] + [width] * (blocks - 1)
        self.convolutions = nn.ModuleList(SAGEConv(each, width, aggr="lstm") for each in inputs)
        self.after = nn.ModuleList(nn.Sequential(nn.ReLU(), nn.Dropout(dropout), nn.LayerNorm(width)) for _ in inputs)
        self.output = nn.Linear(width, 1)

    def forward(self, graphs: Batch) -> Tensor:
        x = graphs.x
        for convolution, after in zip(self.convolutions, self.after, strict=True):
            x = after(convolution(x, graphs.edge_index))
        return self.output(global_mean_pool(x, graphs.batch))[:, 0]


def as_graphs(features: Tensor, adjacency: Tensor, labels: Tensor) -> list[Data]:
    """With edges in order of their target, as the LSTM aggregator requires."""
    return [Data(x, joined.nonzero().T.flip(0), y=y) for x, joined, y in zip(features, adjacency, labels, strict=True)]


def lung_adjacency(graphs: int) -> Tensor:
    """Trachea, carina, two bronchi and five lobes, and a tumour in one lobe or, for one in ten, maybe two."""
    adjacency = torch.zeros(graphs, 10, 10, dtype=torch.bool)
    adjacency[:, [0, 1, 1, 2, 2, 3, 3, 3], [1, 2, 3, 4, 5, 6, 7, 8]] = True
    for rows in (torch.arange(graphs), torch.arange(0, graphs, 10)):
        adjacency[rows, torch.randint(4, 9, rows.shape), 9] = True
    return adjacency | adjacency.mT

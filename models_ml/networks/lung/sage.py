"""GraphSAGE with the LSTM aggregator, on graphs that all have the same number of nodes."""

import torch
from torch import Tensor, nn

from models_ml.networks.kernels import DenseRelu
from models_ml.networks.lung.lstm import NeighbourLstm
from models_ml.networks.lung.neighbours import Sequences


class SageBlock(nn.Module):
    """norm(dropout(relu(W [x, LSTM(the neighbours' x)] + b))), for (nodes, features) in the sequences' order.

    The LSTM stops at a node's last neighbour. PyG's runs on over zeros up to the batch's largest degree, which would
    make one patient's score depend on the others.
    """

    def __init__(self, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.lstm = nn.LSTMCell(features, features)
        self.linear = nn.Linear(2 * features, width)
        self.norm = nn.LayerNorm(width)
        self.dropout = dropout

    def forward(self, x: Tensor, sequences: Sequences) -> Tensor:
        lstm = self.lstm
        gathered = NeighbourLstm.apply(x, lstm.weight_ih, lstm.weight_hh, lstm.bias_ih + lstm.bias_hh, sequences.steps)
        x = DenseRelu.apply(torch.cat([x, gathered], dim=1), self.linear.weight, self.linear.bias, None)
        return self.norm(dropped(x, self.dropout) if self.training and self.dropout else x)


def dropped(x: Tensor, share: float) -> Tensor:
    """Dropout, with the share rounded to 256ths. A CPU draws on one thread, so each draw is cut into eight bytes."""
    cut = min(round(256 * share), 255)
    draws = torch.empty(x.numel() // 8 + 1, dtype=torch.int64, device=x.device).random_(-(2**63), None)
    return x * draws.view(torch.uint8)[: x.numel()].view_as(x).to(x.dtype).ge_(cut).mul_(256 / (256 - cut))


class SageNetwork(nn.Module):
    """Blocks, the mean over nodes, and one dense layer on that and any covariates."""

    def __init__(self, features: int, width: int, blocks: int, dropout: float, covariates: int) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(SageBlock(each, width, dropout) for each in [features] + [width] * (blocks - 1))
        self.output = nn.Linear(width + covariates, 1)
        # A small cohort's best epoch is one of the first few, when a random start would still decide the scores.
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, features: Tensor, adjacency: Tensor, covariates: Tensor) -> Tensor:
        """(graphs, nodes, features), (graphs, nodes, nodes) and (graphs, covariates) to a logit for each graph."""
        sequences = Sequences.of(adjacency)
        x = features.flatten(0, 1).index_select(0, sequences.order)
        for block in self.blocks:
            x = block(x, sequences)
        readout = x.index_select(0, sequences.places).unflatten(0, adjacency.shape[:2]).mean(1)
        return self.output(torch.cat([readout, covariates], dim=1))[:, 0]

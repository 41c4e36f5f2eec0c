"""A batch's neighbourhoods as sequences, packed so that an LSTM takes no step for padding."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Sequences:
    """The batch's nodes are put in falling order of degree, so that those with a t-th neighbour come first."""

    order: Tensor
    """For each place in that order, the node's row among the batch's (graphs × nodes)."""
    places: Tensor
    """The inverse of `order`."""
    steps: list[Tensor]
    """For each t, the place of the t-th neighbour of each node that has one. Neighbours come by node number."""

    @classmethod
    def of(cls, adjacency: Tensor) -> Self:
        """From (graphs, nodes, nodes), true where the second node is a neighbour of the first."""
        nodes = adjacency.shape[1]
        rows = adjacency.flatten(0, 1)
        degrees, order = rows.sum(1).sort(descending=True, stable=True)
        places = order.argsort()
        counts = (degrees > torch.arange(nodes, device=degrees.device)[:, None]).sum(1).tolist()
        counts = [count for count in counts if count]
        # Where a row's running count of neighbours reaches t.
        wanted = torch.arange(1, len(counts) + 1, device=degrees.device).repeat(len(order), 1)
        numbers = torch.searchsorted(rows[order].cumsum(1), wanted).clamp_(max=nodes - 1)
        neighbours = places[(numbers + (order - order % nodes)[:, None]).T.contiguous()]
        return cls(order, places, [neighbours[step, :count] for step, count in enumerate(counts)])

"""Tiles as padded tensors, so that every batch has the same shape."""

from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Tiles:
    """T tiles of at most N cells, F features and E edges. Each tile's own come first, then zeros."""

    features: Tensor
    """(T, N, F)"""
    positions_um: Tensor
    """(T, N, 2), in double precision."""
    sizes: Tensor
    """(T,) cells in each tile."""
    edge_ends: Tensor
    """(T, E, 2) places within the tile. Each edge stands once."""
    edge_weights: Tensor
    """(T, E)"""

    @classmethod
    def from_cells(cls, features: Tensor, positions_um: Tensor, sizes: Tensor) -> Self:
        """Without edges, from cells in the order of their tiles."""
        is_cell = _first(sizes, int(sizes.max()))
        no_edges = torch.zeros(len(sizes), 0, 2, dtype=torch.int16), torch.zeros(len(sizes), 0)
        return cls(_padded(features, is_cell), _padded(positions_um, is_cell), sizes, *no_edges)

    def with_edges(self, ends: Tensor, weights: Tensor) -> Self:
        """`ends` (edges, 2) counts cells through all tiles in order. Edges between tiles are left out."""
        tile_of_cell = torch.repeat_interleave(self.sizes).int()
        inside = (tile_of_cell[ends[:, 0]] == tile_of_cell[ends[:, 1]]).nonzero()[:, 0]
        tile, order = tile_of_cell[ends[inside, 0]].sort(stable=True)
        inside = inside[order]
        places = ends[inside] - (self.sizes.cumsum(0) - self.sizes).to(ends.dtype)[tile, None]
        counts = torch.bincount(tile, minlength=len(self))
        is_edge = _first(counts, int(counts.max()))
        return replace(
            self,
            edge_ends=_padded(places.to(torch.int16), is_edge),
            edge_weights=_padded(weights[inside].float(), is_edge),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def is_cell(self) -> Tensor:
        """(T, N)"""
        return _first(self.sizes, self.features.shape[1])

    def select(self, index: Tensor) -> Self:
        """These tiles, padded no more than they need: nothing of the other tiles remains, even a shape."""
        cells = int(self.sizes[index].max())
        edges = int((self.edge_weights > 0).sum(1)[index].max())
        return type(self)(
            self.features[index, :cells],
            self.positions_um[index, :cells],
            self.sizes[index],
            self.edge_ends[index, :edges],
            self.edge_weights[index, :edges],
        )

    def to(self, device: torch.device) -> Self:
        return type(self)(*(getattr(self, field.name).to(device) for field in fields(self)))

    def batch(self, index: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Features (B, N, F), symmetric weighted adjacency (B, N, N) and sizes (B,)."""
        cells = self.features.shape[1]
        ends = self.edge_ends.index_select(0, index).long()
        weights = self.edge_weights.index_select(0, index)
        adjacency = weights.new_zeros(len(index), cells * cells)
        # Padding writes a zero at (0, 0), which no edge uses.
        adjacency.scatter_(1, ends[..., 0] * cells + ends[..., 1], weights)
        adjacency.scatter_(1, ends[..., 1] * cells + ends[..., 0], weights)
        return self.features.index_select(0, index), adjacency.view(-1, cells, cells), self.sizes[index]


def _first(counts: Tensor, length: int) -> Tensor:
    return torch.arange(length, device=counts.device) < counts[:, None]


def _padded(values: Tensor, is_value: Tensor) -> Tensor:
    padded = values.new_zeros(*is_value.shape, *values.shape[1:])
    padded[is_value] = values
    return padded

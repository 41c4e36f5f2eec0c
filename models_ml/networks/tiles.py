"""Tiles as padded tensors, so that every batch has the same shape, and views that read them only when asked."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import torch
from torch import Tensor
from torch.nn import functional

CPU = torch.device("cpu")
PART_CELLS = 25_600
RESIDENT_CPU_BYTES = 400e6


class TileSource(ABC):
    """Tiles that are read a few at a time, wherever they are kept."""

    sizes: Tensor
    """(T,) cells in each tile."""

    @abstractmethod
    def read(self, index: Tensor) -> "Tiles":
        """A copy of these tiles, padded to `cells`."""

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def cells(self) -> int:
        """Of the largest tile."""
        return int(self.sizes.max())

    @property
    def folder(self) -> Path | None:
        """Where their file is, if they have one."""
        return None

    def parts(self) -> Iterator["Tiles"]:
        return map(self.read, torch.arange(len(self)).split(max(1, PART_CELLS // self.cells)))

    def select(self, index: Tensor) -> "TileSource":
        """These tiles, padded no more than they need: nothing of the other tiles shows, even in a shape."""
        return _View(self, index, None)

    def changed(self, change: Callable[["Tiles"], "Tiles"]) -> "TileSource":
        """`change` is applied at each reading. It treats each tile on its own, and keeps its size."""
        return _View(self, torch.arange(len(self)), change)

    def resident(self, device: torch.device) -> "TileSource":
        """The same tiles in the memory of `device` if they fit with room to spare. Otherwise, as they are."""
        first = next(self.parts())
        needed = sum(each.nbytes for each in first.tensors) / len(first) * len(self)
        if needed > _room(device):
            return self
        return Tiles.joined([part.to(device) for part in self.parts()])

    def batch(self, index: Tensor, device: torch.device = CPU) -> tuple[Tensor, Tensor, Tensor]:
        """Features (B, N, F), symmetric weighted adjacency (B, N, N) and sizes (B,)."""
        tiles = self.read(index).to(device)
        cells = tiles.features.shape[1]
        first, second = tiles.edge_ends.long().unbind(2)
        adjacency = tiles.edge_weights.new_zeros(len(index), cells * cells)
        # Padding writes a zero at (0, 0), which no edge uses.
        adjacency.scatter_(1, first.add(second, alpha=cells), tiles.edge_weights)
        adjacency.scatter_(1, second.add(first, alpha=cells), tiles.edge_weights)
        return tiles.features, adjacency.view(-1, cells, cells), tiles.sizes


@dataclass(frozen=True)
class Tiles(TileSource):
    """T tiles of at most N cells, F features and E edges. Each tile's own come first, then zeros."""

    features: Tensor
    """(T, N, F)"""
    positions_um: Tensor
    """(T, N, 2), in double precision."""
    sizes: Tensor
    """(T,)"""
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

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        def join(tensors: tuple[Tensor, ...]) -> Tensor:
            if tensors[0].dim() == 1:
                return torch.cat(tensors)
            length, later = max(each.shape[1] for each in tensors), [0, 0] * (tensors[0].dim() - 2)
            return torch.cat(
                [
                    each if each.shape[1] == length else functional.pad(each, [*later, 0, length - each.shape[1]])
                    for each in tensors
                ]
            )

        return cls(*map(join, zip(*(part.tensors for part in parts), strict=True)))

    @property
    def tensors(self) -> list[Tensor]:
        return [getattr(self, field.name) for field in fields(self)]

    @cached_property
    def cells(self) -> int:
        return self.features.shape[1]

    @property
    def is_cell(self) -> Tensor:
        """(T, N)"""
        return _first(self.sizes, self.cells)

    def read(self, index: Tensor) -> Self:
        return type(self)(*(each.index_select(0, index) for each in self.tensors))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(each.to(device) for each in self.tensors))

    def with_features(self, columns: list[int]) -> Self:
        return replace(self, features=self.features[:, :, columns])


class _View(TileSource):
    def __init__(self, source: TileSource, index: Tensor, change: Callable[[Tiles], Tiles] | None) -> None:
        self._source, self._index, self._change = source, index, change
        self.sizes = source.sizes[index]

    @property
    def folder(self) -> Path | None:
        return self._source.folder

    def read(self, index: Tensor) -> Tiles:
        tiles = self._source.read(self._index[index])
        features, positions = (each[:, : self.cells].contiguous() for each in (tiles.features, tiles.positions_um))
        tiles = replace(tiles, features=features, positions_um=positions)
        return self._change(tiles) if self._change else tiles


def _room(device: torch.device) -> float:
    if device.type != "cuda":
        return RESIDENT_CPU_BYTES
    torch.cuda.empty_cache()  # What earlier folds used would count as taken.
    return torch.cuda.mem_get_info(device)[0] / 3  # Joining the parts takes twice their size.


def _first(counts: Tensor, length: int) -> Tensor:
    return torch.arange(length, device=counts.device) < counts[:, None]


def _padded(values: Tensor, is_value: Tensor) -> Tensor:
    padded = values.new_zeros(*is_value.shape, *values.shape[1:])
    padded[is_value] = values
    return padded

"""Which cells each pooling keeps, in tensors whose shapes do not depend on the tiles' sizes."""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

# A GPU's fast matrix products need sides that are multiples of 8.
ALIGNMENT = {"cuda": 8}


@dataclass(frozen=True)
class Level:
    """What the tiles' sizes decide of one pooling, from N places to K."""

    bars: Tensor
    """(B, N), 0 for a cell and minus infinity for a spare place."""
    is_kept: Tensor
    """(B, K), false for a spare place."""
    shares: Tensor
    """(B, K), each kept cell's weight in its tile's mean."""
    tile_numbers: Tensor
    """(B, 1)"""


def aligned(length: int, device: torch.device) -> int:
    return length + -length % ALIGNMENT.get(device.type, 1)


def levels(sizes: Tensor, cells: int, ratio: float, poolings: int, precision: torch.dtype) -> list[Level]:
    """For tiles of at most `cells` cells, which are padded to `aligned(cells)`. A GPU is quicker to do all at once."""
    table, most = _counts(cells, ratio, poolings, torch.promote_types(precision, torch.float32), sizes.device)
    places = [aligned(each, sizes.device) for each in most]
    counts = table.index_select(1, sizes)[:, :, None]
    is_cell = torch.arange(places[0], device=sizes.device) < counts
    ones = is_cell.to(torch.promote_types(precision, torch.float32))
    bars, shares = ones.log().to(precision), (ones / counts).to(precision)
    numbers = torch.arange(len(sizes), device=sizes.device)[:, None]
    return [
        Level(bars[at, :, : places[at]], is_cell[at + 1, :, :kept], shares[at + 1, :, :kept], numbers)
        for at, kept in enumerate(places[1:])
    ]


@cache  # Never evicted, as a CUDA graph goes on reading the table.
def _counts(
    cells: int, ratio: float, poolings: int, precision: torch.dtype, device: torch.device
) -> tuple[Tensor, list[int]]:
    """The cells that a tile of each size has before and after each pooling, and those of the largest."""
    counts = [torch.arange(cells + 1)]
    for _ in range(poolings):
        # In the same precision as PyG: the rounding decides cases such as 0.6 * 25.
        counts.append((ratio * counts[-1].to(precision)).ceil().long())
    return torch.stack(counts).to(device), [int(each[-1]) for each in counts]


class Kept:
    """The cells that pooling keeps. A small tile's spare places repeat its best cell, so its max is right."""

    def __init__(self, scores: Tensor, level: Level) -> None:
        self._is_kept = level.is_kept
        # Of cells that tie, the first is kept. `topk` leaves that to the hardware.
        best = (scores + level.bars).argsort(dim=1, descending=True, stable=True)[:, : level.is_kept.shape[1]]
        self.places = torch.where(level.is_kept, best, best[:, :1])
        self._rows = self.places.add(level.tile_numbers, alpha=scores.shape[1]).flatten()

    def rows(self, values: Tensor) -> Tensor:
        """(B * N, ...) to (B * K, ...)."""
        return values.index_select(0, self._rows)

    def edges(self, adjacency: Tensor) -> Tensor:
        """A spare place sends nothing. What it receives does not matter, as it is never kept."""
        tiles, most = self.places.shape
        rows = self.rows(adjacency.flatten(0, 1)).view(tiles, most, -1)
        return rows.gather(2, self.places[:, None, :].expand(-1, most, -1)).mul_(self._is_kept[:, None, :])

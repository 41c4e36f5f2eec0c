"""Simulated tiles that need only torch, so that the networks can be timed and tested where there is no DuckDB."""

from dataclasses import replace

import torch
from torch import Tensor

from models_ml.networks.tiles import Tiles

RADIUS_UM = 20
# This gives 4.5 edges a cell inside tiles of 100, which is what the demo's tissue has across whole images.
_SPACING_UM = 10.8


def simulated_tiles(sizes: list[int] | Tensor, features: int, seed: int = 0) -> Tiles:
    """Cells strewn over a square for each tile, with features that are uniform in [0, 1]."""
    generator = torch.Generator().manual_seed(seed)
    sizes = torch.as_tensor(sizes)
    cells = int(sizes.sum())
    sides = (_SPACING_UM * sizes.sqrt()).repeat_interleave(sizes)[:, None]
    positions = torch.rand(cells, 2, generator=generator, dtype=torch.float64) * sides
    tiles = Tiles.from_cells(torch.rand(cells, features, generator=generator), positions, sizes)
    distances, is_cell = torch.cdist(tiles.positions_um, tiles.positions_um), tiles.is_cell
    is_edge = ((distances <= RADIUS_UM) & is_cell[:, :, None] & is_cell[:, None, :]).triu(1)
    pairs = is_edge.nonzero()
    ends = pairs[:, 1:] + (sizes.cumsum(0) - sizes)[pairs[:, :1]]
    return tiles.with_edges(ends, RADIUS_UM / distances[is_edge].clamp(min=0.5))


def simulated_patient(seed: int, label: int) -> Tiles:
    """About 10,000 cells of 35 features, in even tiles of at most 100. Label 1 has a little more of one feature."""
    cells = int(torch.randint(7_000, 13_000, (), generator=torch.Generator().manual_seed(seed)))
    count = -(-cells // 100)
    tiles = simulated_tiles((torch.arange(count + 1) * cells // count).diff(), 35, seed)
    return replace(
        tiles, features=tiles.features.index_add(2, torch.tensor([0]), 0.1 * label * tiles.is_cell[:, :, None])
    )

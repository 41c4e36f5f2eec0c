"""Edges from torch-cluster, for another radius than the warehouse's or for moved cells."""

import torch
from torch import Tensor

from models_ml.networks.tiles import Tiles

# As in the SQL join, to which a test holds this.
DISTANCE_FLOOR_UM = 0.5
BOUNDARY_ALLOWANCE_UM = 1e-9


def radius_edges(positions_um: Tensor, sizes: Tensor, radius_um: float) -> tuple[Tensor, Tensor]:
    """Ends (edges, 2), lower first, and weights, within consecutive groups of cells of these sizes."""
    from torch_cluster import radius_graph

    ends = radius_graph(
        # Single precision cannot tell 20 µm from 20.002 µm at the far side of a slide.
        positions_um.double(),
        # Its boundary is open, and it keeps an arbitrary 32 neighbours unless told otherwise.
        radius_um + BOUNDARY_ALLOWANCE_UM,
        torch.repeat_interleave(sizes),
        max_num_neighbors=int(sizes.max()),
    )
    ends = ends[:, ends[0] < ends[1]].T
    distances = (positions_um[ends[:, 0]] - positions_um[ends[:, 1]]).norm(dim=1)
    return ends, radius_um / distances.clamp(DISTANCE_FLOOR_UM, radius_um)


def reconnect(tiles: Tiles, radius_um: float, jitter_um: float = 0) -> Tiles:
    """New edges, after moving each cell by Gaussian noise of this standard deviation on each axis."""
    positions = tiles.positions_um[tiles.is_cell]
    if jitter_um:
        positions = positions + jitter_um * torch.randn_like(positions)
    return tiles.with_edges(*radius_edges(positions, tiles.sizes, radius_um))

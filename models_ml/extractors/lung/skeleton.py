"""The centre lines of an airway, as paths from the top of the trachea to each tip.

Each is the cheapest path when a step costs more near the wall (the TEASAR method). Unlike thinning, that always gives a
tree, and a bump on a wall is too short to become a branch.
"""

import numpy as np
from scipy import ndimage
from skimage.graph import MCP_Geometric

from models_ml.extractors.lung.grid import Grid

_SHORTEST_BRANCH_MM = 6


def centre_lines(grid: Grid, mask: np.ndarray) -> list[np.ndarray]:
    """Points, from the root. Two lines share exactly the points above their fork. The grid's voxels are cubes."""
    step = grid.step_mm[0]
    (box,) = ndimage.find_objects(mask.astype(np.uint8))
    corner = np.array([side.start for side in box]) - 1
    lumen = ndimage.binary_fill_holes(np.pad(mask[box], 1))
    pieces, _ = ndimage.label(lumen, np.ones((3, 3, 3)))
    lumen = pieces == np.bincount(pieces[lumen]).argmax()
    radius = ndimage.distance_transform_edt(lumen) * step
    voxels = np.argwhere(lumen)
    top = voxels[voxels[:, 0] >= voxels[:, 0].max() - 8 / step]
    root = top[radius[tuple(top.T)].argmax()]

    search = MCP_Geometric(np.where(lumen, radius.clip(step) ** -3.0, -1))
    search.find_costs([root])
    distance, _ = MCP_Geometric(np.where(lumen, 1.0, -1)).find_costs([root])
    left = voxels[np.argsort(-distance[lumen], kind="stable")]
    lines, drawn = [], np.zeros(lumen.shape, bool)
    while len(left):
        line = np.array(search.traceback(left[0]))
        new = line[~drawn[tuple(line.T)]]
        drawn[tuple(new.T)] = True
        lines.append(grid.points(line + corner))
        for voxel in new[::-2]:
            reach = (1.5 * radius[tuple(voxel)] + _SHORTEST_BRANCH_MM) / step
            left = left[np.square(left - voxel).sum(axis=1) > reach**2]
    return lines

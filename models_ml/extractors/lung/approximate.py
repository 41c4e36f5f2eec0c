"""Lobes without a network: the lungs by a threshold, cut by planes that give each lobe its usual share."""

import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from models_ml.extractors.lung.airway import Airway
from models_ml.extractors.lung.chest import Chest
from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.lung.lobes import Lobes
from warehouse.errors import StudyError

_ADVICE = "Give this scan a lobe mask, or use `lobes: lungmask`."
_FISSURE_DEGREES = 50
"""The oblique fissures' slope from the horizontal, falling to the front."""
_LEFT_LOWER_SHARE, _RIGHT_LOWER_SHARE, _MIDDLE_SHARE = 0.47, 0.47, 0.16
"""Of the volume of their lung."""
_NEAR_AIRWAY_MM, _MIDLINE_MM = 30, 30
_SMALLEST_PIECE_ML, _LARGEST_CUT_MM2 = 20, 2000


def approximate_lobes(chest: Chest, airway: Airway) -> Lobes:
    labels = divide(chest.grid, *find_lungs(chest, airway))
    return Lobes.checked(chest.grid.image(labels), chest, airway.landmarks.carina, "the thresholded lungs", _ADVICE)


def find_lungs(chest: Chest, airway: Airway) -> tuple[np.ndarray, np.ndarray]:
    """The left and the right, with their vessels, on the chest's grid."""
    grid, step = chest.grid, chest.grid.step_mm[0]
    carina = grid.indices(airway.landmarks.carina)[2]
    walled = ndimage.maximum_filter(airway.mask, 2 * round(3 / airway.grid.step_mm[0]) + 1)
    pieces, _ = ndimage.label(chest.air & (grid.labels(airway.grid.image(walled)) == 0))
    # Gas in the gut and the throat is far from the bronchi, and gas in the gullet keeps to the midline.
    bronchi = np.vstack(airway.landmarks.lines)
    is_near = np.zeros(pieces.shape, bool)
    reach = round(_NEAR_AIRWAY_MM / step)
    for voxel in np.unique(grid.indices(bronchi[bronchi[:, 2] < airway.landmarks.carina[2]]), axis=0):
        is_near[tuple(slice(max(index - reach, 0), index + reach + 1) for index in voxel)] = True
    is_lung = np.bincount(pieces.ravel()) * grid.voxel_ml >= _SMALLEST_PIECE_ML
    is_lung &= np.bincount(pieces[is_near], minlength=len(is_lung)) > 0
    is_lateral = np.abs(np.arange(pieces.shape[2]) - carina) * step > _MIDLINE_MM
    is_lung &= np.bincount(pieces[..., is_lateral].ravel(), minlength=len(is_lung)) > 0
    is_lung[0] = False
    lungs = is_lung[pieces]
    cut = (lungs[1:] & chest.outside[:-1]).sum() + (lungs[:-1] & chest.outside[1:]).sum()
    if not lungs.any() or cut * step**2 > _LARGEST_CUT_MM2:
        raise StudyError(f"the lungs cannot be told from the air around the body. One may be cut off. {_ADVICE}")

    (box,) = ndimage.find_objects(lungs.astype(np.uint8))
    sides = np.zeros(lungs.shape, np.uint8)
    sides[box] = _sides(lungs[box], carina - box[2].start)
    width = 2 * round(3 / step) + 1
    left, right = (ndimage.grey_closing(sides == side, width) for side in (1, 2))
    return left & ~right, right


def _sides(lungs: np.ndarray, carina: int) -> np.ndarray:
    """1 for left and 2 for right. Where the lungs touch, they are parted at the narrowest place."""
    x = np.arange(lungs.shape[2])
    outer = (x > (carina + x[-1]) / 2) + 2 * (x < carina / 2)
    depth = ndimage.distance_transform_cdt(lungs, "taxicab")
    sides = watershed(-depth, lungs * outer, mask=lungs)
    return np.where(sides > 0, sides, lungs * np.where(x > carina, 1, 2))


def divide(grid: Grid, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Labels 1 to 5."""
    if not (left.any() and right.any()):
        raise StudyError(f"only one lung was found. {_ADVICE}")
    slope = np.radians(_FISSURE_DEGREES)
    upwards = np.array([0, -np.sin(slope), np.cos(slope)])
    labels = np.zeros(left.shape, np.uint8)

    height = grid.points(np.argwhere(left)) @ upwards
    labels[left] = np.where(height > np.quantile(height, _LEFT_LOWER_SHARE), 1, 2)

    points = grid.points(np.argwhere(right))
    height = points @ upwards
    is_lower = height <= np.quantile(height, _RIGHT_LOWER_SHARE)
    minor_fissure = np.quantile(points[~is_lower, 2], _MIDDLE_SHARE / (1 - _RIGHT_LOWER_SHARE))
    labels[right] = np.select([is_lower, points[:, 2] <= minor_fissure], [5, 4], 3)
    return labels

"""The airway, grown from the trachea at the highest threshold that does not leak into the lungs."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.segmentation import flood

from models_ml.extractors.lung.chest import Chest, windpipes
from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.lung.landmarks import REORIENT, Landmarks, find_landmarks
from warehouse.errors import StudyError

_HIGHEST_HU, _RISE_HU = -700, 15
_LARGEST_ML, _LEAK_ML = 150, 20
_CALM = 1.08
"""The growth in volume over one rise."""
_MOST_TRIED = 3
_MOST_ABOVE_CARINA, _MOST_BELOW_APEX_MM = 0.55, 25


@dataclass(frozen=True)
class Airway:
    grid: Grid
    mask: np.ndarray
    landmarks: Landmarks


def find_airway(chest: Chest) -> Airway:
    problems = []
    for tube in windpipes(chest)[:_MOST_TRIED]:
        try:
            grid, mask = _grow(chest, tube)
            landmarks = find_landmarks(grid, mask)
            _check_height(chest, landmarks)
            return Airway(grid, mask, landmarks)
        except StudyError as error:
            problems.append(error)
    raise (
        problems[0]
        if problems
        else StudyError(
            "no trachea was found between two lungs. The scan has to show both lungs, from above the carina."
        )
    )


def _check_height(chest: Chest, landmarks: Landmarks) -> None:
    """A bronchus and its branches can look like a trachea and its own, but do not rise to the top of the lungs."""
    if landmarks.lines[0][0, 2] < chest.apex_mm - _MOST_BELOW_APEX_MM:
        raise StudyError(f"the airway that was found does not rise to the top of the lungs. {REORIENT}")
    share = chest.air[chest.grid.indices(landmarks.carina)[0] :].sum() / chest.air.sum()
    if share > _MOST_ABOVE_CARINA:
        raise StudyError(f"{share:.0%} of the lungs lie above the carina, so the scan stops short of their bases.")


def _grow(chest: Chest, tube: np.ndarray) -> tuple[Grid, np.ndarray]:
    pixel_mm = min(chest.scan.GetSpacing())
    middle = tube[tube[:, 2] == tube[len(tube) // 2, 2]]
    x, y, _ = middle.mean(axis=0)
    low = np.maximum(np.round([x - 100, y - 70, tube[:, 2].min() - 110]), chest.grid.first)
    high = np.minimum([x + 100, y + 90, max(tube[:, 2].max(), chest.apex_mm + 25)], chest.grid.last)
    grid = Grid.between(low, high, 1 if pixel_mm <= 2 else pixel_mm)
    hounsfield = ndimage.gaussian_filter(grid.hounsfield(chest.scan, beyond_scan=0), 0.5 / grid.step_mm[0])
    hounsfield[grid.labels(chest.grid.image(chest.outside)) > 0] = 0
    seeds = grid.indices(middle)

    mask = _flood_until_leak(hounsfield, seeds, grid.voxel_ml)
    # One pinhole in a wall stops the whole tree. With the lumen narrowed by a voxel, pinholes are shut,
    # and the wide bronchi can be followed to a higher threshold.
    core = _flood_until_leak(ndimage.maximum_filter(hounsfield, 3), seeds, grid.voxel_ml)
    mask |= ndimage.maximum_filter(core, 3)
    if not mask.any():
        raise StudyError("the airway cannot be told from the lungs: it leaks into them at every threshold.")
    return grid, mask


def _flood_until_leak(hounsfield: np.ndarray, seeds: np.ndarray, voxel_ml: float) -> np.ndarray:
    """As the threshold rises, the region fills the lumen, then barely grows, then pours into the lungs.

    The last calm step is kept or, if none is calm, the calmest.
    """
    values = hounsfield[tuple(seeds.T)]
    seed = tuple(seeds[values.argmin()])
    kept, calmest, last_ml = np.zeros(hounsfield.shape, bool), np.inf, 0.0
    for threshold in range(_HIGHEST_HU, int(max(values.min(), -1050)), -_RISE_HU)[::-1]:
        grown = flood(hounsfield < threshold, seed, connectivity=1)
        grown_ml = np.count_nonzero(grown) * voxel_ml
        if grown_ml > _LARGEST_ML or (calmest <= _CALM and grown_ml - last_ml > _LEAK_ML):
            break
        growth = grown_ml / last_ml if last_ml > 1 else np.inf
        if growth <= max(calmest, _CALM):
            kept, calmest = grown, min(growth, calmest)
        last_ml = grown_ml
    return kept

"""Where the tumour is, and which lobes it lies in."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.spatial import KDTree

from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.scans.grid import positions
from warehouse.errors import StudyError

LEAST_SHARE = 0.05
FURTHEST_MM = 50
_MOST_POINTS = 5000


@dataclass(frozen=True)
class Tumour:
    mask: sitk.Image
    points: np.ndarray
    volume_ml: float
    centre: np.ndarray
    """Like `box`, that of the largest piece."""
    box: np.ndarray


def measure_tumour(mask: sitk.Image) -> Tumour:
    mask = mask != 0
    inside = sitk.GetArrayViewFromImage(mask)
    if not inside.any():
        raise StudyError("the tumour mask is empty.")
    (box,) = ndimage.find_objects(inside)
    pieces, _ = ndimage.label(inside[box], np.ones((3, 3, 3)))
    points = positions(mask, (np.argwhere(pieces) + np.array([side.start for side in box]))[:, ::-1])
    piece = pieces[pieces > 0]
    largest = points[piece == np.bincount(piece).argmax()]
    spacing = np.array(mask.GetSpacing())
    corners = np.array([largest.min(axis=0) - spacing / 2, largest.max(axis=0) + spacing / 2])
    return Tumour(mask, points, len(points) * spacing.prod() / 1000, largest.mean(axis=0), corners)


def tumour_lobes(tumour: Tumour, lobes: sitk.Image, grid: Grid) -> list[int]:
    """The label of each lobe that holds a share of the tumour or, if it touches none, of the nearest.

    Lobe masks often leave dense tissue out, so each part of the tumour counts for the lobe nearest to it.
    """
    points = np.random.default_rng(0).permutation(tumour.points)[:_MOST_POINTS]
    low = np.maximum(points.min(axis=0) - FURTHEST_MM, grid.first)
    near = Grid.between(low, np.minimum(points.max(axis=0) + FURTHEST_MM, grid.last), grid.step_mm)
    labels = near.labels(lobes)
    voxels = np.argwhere(labels)
    distances, nearest = KDTree(near.points(voxels), balanced_tree=False, compact_nodes=False).query(points)
    if distances.min() > FURTHEST_MM:
        raise StudyError(
            f"the tumour is more than {FURTHEST_MM} mm from the lungs. Check that the mask is this scan's."
        )
    shares = np.bincount(labels[tuple(voxels[nearest].T)]) / len(points)
    if distances.min() > 2 * grid.step_mm[0]:
        return [int(shares.argmax())]
    return np.flatnonzero(shares >= LEAST_SHARE).tolist()

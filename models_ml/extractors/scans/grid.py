"""Where voxels lie. Indices are x, y, z as in SimpleITK, and positions are LPS millimetres."""

import math
from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk

from warehouse.errors import StudyError

MOST_VOXELS = 600_000_000
MOST_ALONG = 4096
LONGEST_MM = 3000
SPACING_MM = (0.05, 20)
# Added to positions before rounding, so that a tie falls to the same side of the patient whatever a file's axes are.
NUDGE_MM = np.array([0.00011, 0.00017, 0.00029])


def steps(image: sitk.Image) -> np.ndarray:
    """Column i is the move, in millimetres, of one voxel along axis i."""
    return np.reshape(image.GetDirection(), (3, 3)) * np.array(image.GetSpacing())


def positions(image: sitk.Image, indices: np.ndarray) -> np.ndarray:
    return indices @ steps(image).T + np.array(image.GetOrigin())


def indices(image: sitk.Image, positions_mm: np.ndarray) -> np.ndarray:
    return (positions_mm - np.array(image.GetOrigin())) @ np.linalg.inv(steps(image)).T


def on_grid_of(scan: sitk.Image, voxels: np.ndarray) -> sitk.Image:
    image = sitk.GetImageFromArray(voxels)
    image.CopyInformation(scan)
    return image


def is_square(axes: np.ndarray) -> bool:
    """Whether the columns are at right angles, to a tenth of a degree."""
    units = axes / np.linalg.norm(axes, axis=0)
    return np.allclose(units.T @ units, np.eye(3), atol=math.radians(0.1))


def check_size(name: str, size: Sequence[int], spacing: Sequence[float]) -> None:
    if math.prod(size) > MOST_VOXELS or max(size) > MOST_ALONG:
        raise StudyError(
            f"{name} has {by(size)} voxels, and the limit is {MOST_VOXELS:,}, with {MOST_ALONG:,} on a side. Crop it."
        )
    if not all(SPACING_MM[0] <= step <= SPACING_MM[1] for step in spacing):
        raise StudyError(
            f"{name} has voxels of {by(spacing)} mm, where a CT's are {SPACING_MM[0]} to {SPACING_MM[1]} mm. "
            "Its header may be in another unit."
        )
    if (length := max(count * step for count, step in zip(size, spacing, strict=False))) > LONGEST_MM:
        raise StudyError(f"{name} is {length / 1000:.3g} metres long. Its header may be in another unit.")


def check_inside(name: str, scan: sitk.Image, points_mm: np.ndarray) -> None:
    """Refuse a region that reaches further than a voxel beyond the centres of the scan's outermost voxels."""
    at = indices(scan, points_mm)
    outside = ((at < -0.99) | (at > np.array(scan.GetSize()) - 0.01)).any(axis=1)
    if outside.any():
        corners = np.argwhere(np.ones((2, 2, 2))) * np.array(scan.GetSize()) - 0.5
        problem = "lies outside the scan" if outside.all() else "is cut off by the edge of the scan"
        raise StudyError(
            f"{name} {problem}: it spans {_span(points_mm)}, and the scan {_span(positions(scan, corners))} "
            "(LPS millimetres). Check that it was drawn on this scan, and that the scan is whole."
        )


def by(numbers: Sequence[float]) -> str:
    return " x ".join(f"{number:,g}" for number in numbers)


def _span(points_mm: np.ndarray) -> str:
    ends = zip("xyz", points_mm.min(axis=0), points_mm.max(axis=0), strict=True)
    return ", ".join(f"{axis} {round(low)} to {round(high)}" for axis, low, high in ends)

"""A first, coarse look at a scan: whether it is a chest CT, the air inside the body, and where the trachea may be."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from models_ml.extractors.lung.grid import Grid
from models_ml.extractors.scans.grid import on_grid_of
from warehouse.errors import StudyError

THICKEST_SLICE_MM = 7.5
LARGEST_SIDE_MM = 2200
_STEP_MM = 2.0
_LUNG_BELOW_HU, _LUMEN_BELOW_HU = -500, -750
_LEAST_AIR_ML = 500
_BODY, _OUTSIDE = 1, 2
_SECTION_MM2 = (30, 1200)
_IN_PLANE = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))


@dataclass(frozen=True)
class Chest:
    scan: sitk.Image
    grid: Grid
    hounsfield: np.ndarray
    outside: np.ndarray
    air: np.ndarray
    """Lungs, airway and gas in the gut."""

    @property
    def apex_mm(self) -> float:
        """The height at which the lungs, followed up from their widest slice, have narrowed to 20 cm²."""
        areas = self.air.sum(axis=(1, 2)) * self.grid.step_mm[0] ** 2
        widest = areas.argmax()
        return float(self.grid.points([widest + np.append(areas[widest:] < 2000, True).argmax(), 0, 0])[2])


def survey(scan: sitk.Image) -> Chest:
    spacing = np.array(scan.GetSpacing())
    if spacing.max() > THICKEST_SLICE_MM:
        raise StudyError(
            f"its slices are {spacing.max():.3g} mm apart. The airway can be followed up to {THICKEST_SLICE_MM} mm."
        )
    grid = Grid.over(scan, max(_STEP_MM, spacing.min()))
    sides = grid.size * grid.step_mm
    if sides.min() < 100 or sides.max() > LARGEST_SIDE_MM:
        shown = " × ".join(f"{side:.0f}" for side in sides)
        raise StudyError(f"it covers {shown} mm, which is not a whole chest. Check the scan and its voxel size.")
    _check_units(sitk.GetArrayViewFromImage(scan))
    hounsfield = grid.hounsfield(scan)
    regions = grid.labels(_regions(scan, grid.step_mm[0]))
    air = (hounsfield < _LUNG_BELOW_HU) & (regions == _BODY)
    if (air_ml := air.sum() * grid.voxel_ml) < _LEAST_AIR_ML:
        raise StudyError(f"the body holds only {air_ml:.0f} ml of air, so this is not a CT of both lungs.")
    return Chest(scan, grid, hounsfield, regions == _OUTSIDE, air)


def _check_units(values: np.ndarray) -> None:
    low, high = values.min(), values.max()
    if not np.isfinite([low, high]).all():
        raise StudyError("some of its voxels are not numbers.")
    values = values[::2, ::4, ::4]
    is_air, is_soft = (values > -1100) & (values < -700), (values > -200) & (values < 200)
    if min(is_air.mean(), is_soft.mean()) < 0.02:
        raise StudyError(
            f"its values, from {low:.4g} to {high:.4g}, are not the Hounsfield units of a chest, "
            "where air is near -1000 and soft tissue near 0. Use the CT as it was before any windowing or scaling."
        )


def _regions(scan: sitk.Image, step_mm: float) -> sitk.Image:
    """The body, and the air outside it, which reaches a corner of its slice.

    This is done in the scan's own slices: an oblique scan's last one opens the lungs to the side of any other.
    """
    size = ((np.array(scan.GetSize()) - 1) * scan.GetSpacing() / step_mm + 1e-6).astype(int) + 1
    geometry = scan.GetOrigin(), (step_mm,) * 3, scan.GetDirection()
    coarse = sitk.Resample(scan, size.tolist(), sitk.Transform(), sitk.sitkLinear, *geometry, 0, sitk.sitkFloat32)
    # Thin things, such as the couch's shell and blankets, are no barrier.
    is_solid = ndimage.grey_opening(sitk.GetArrayViewFromImage(coarse) >= _LUNG_BELOW_HU, (1, 3, 3))
    pieces, count = ndimage.label(~is_solid, _IN_PLANE)
    region = np.full(count + 1, _BODY, np.uint8)
    region[pieces[:, [0, 0, -1, -1], [0, -1, 0, -1]]] = _OUTSIDE
    region[0] = _BODY
    return on_grid_of(coarse, region[pieces])


def windpipes(chest: Chest) -> list[np.ndarray]:
    """The points of each upright tube of air that ends between two lungs, largest first. The trachea is one."""
    step = chest.grid.step_mm[0]
    sections, _ = ndimage.label(chest.air & (chest.hounsfield < _LUMEN_BELOW_HU), _IN_PLANE)
    where = np.nonzero(sections)
    section = sections[where]
    counts = np.bincount(section, minlength=1).clip(1)
    spread = sum(
        np.bincount(section, axis**2, 1) / counts - (np.bincount(section, axis, 1) / counts) ** 2 for axis in where[1:]
    )
    # A disc's mean squared radius is its area over 2 pi. Scraps of lung are ragged, and spread much further.
    is_round = spread < 2 * counts / (2 * np.pi)
    is_tube = is_round & (counts * step**2 >= _SECTION_MM2[0]) & (counts * step**2 <= _SECTION_MM2[1])
    tubes, _ = ndimage.label(is_tube[sections])
    found = []
    for label, box in enumerate(ndimage.find_objects(tubes), 1):
        if (box[0].stop - box[0].start) * step >= 20:
            voxels = np.argwhere(tubes[box] == label) + np.array([side.start for side in box])
            if _is_between_lungs(chest, voxels):
                found.append(chest.grid.points(voxels))
    return sorted(found, key=len, reverse=True)


def _is_between_lungs(chest: Chest, voxels: np.ndarray) -> bool:
    z, x, reach = voxels[:, 0].min(), int(np.median(voxels[:, 2])), round(60 / chest.grid.step_mm[0])
    across = chest.air[max(z - reach, 0) : z + reach].sum(axis=(0, 1)) * chest.grid.voxel_ml
    return min(across[:x].sum(), across[x:].sum()) > 50

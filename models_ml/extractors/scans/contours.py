"""The contours of an RTSTRUCT, filled on a scan's grid."""

from collections.abc import Sequence

import numpy as np
import pydicom
import SimpleITK as sitk

from models_ml.extractors.scans.grid import NUDGE_MM, indices, steps
from warehouse.errors import StudyError

THICKEST_SLICE_MM = 7.5


def structures(header: pydicom.Dataset) -> list[tuple[str, list[pydicom.Dataset]]]:
    """The name and closed contours of each ROI that has any. Points and lines enclose nothing."""
    names = {roi.ROINumber: str(roi.get("ROIName") or roi.ROINumber) for roi in header.StructureSetROISequence}
    found = []
    for roi in header.ROIContourSequence:
        closed = [one for one in roi.get("ContourSequence", []) if one.ContourGeometricType.startswith("CLOSED")]
        if closed:
            found.append((names[roi.ReferencedROINumber], closed))
    return found


def points(contour: pydicom.Dataset) -> np.ndarray:
    raw = contour.get_item("ContourData").value  # As text: pydicom would make an object of each number.
    points_mm = np.array(raw.strip(b" \0").split(b"\\") if isinstance(raw, bytes) else raw, float).reshape(-1, 3)
    if not np.isfinite(points_mm).all():
        raise ValueError("a contour's point is not a number")
    return points_mm


def fill(name: str, polygons_mm: Sequence[np.ndarray], scan: sitk.Image, voxels: np.ndarray) -> None:
    """Set the voxels whose centre is inside an odd number of a plane's polygons, so that an inner one is a hole.

    A plane stands for a slab as thick as the usual gap between planes, which matters if the scan was resampled.
    """
    polygons = [indices(scan, polygon + NUDGE_MM) for polygon in polygons_mm]
    thickness = np.max([np.ptp(polygon, axis=0) for polygon in polygons], axis=0)
    across = int(np.lexsort((-np.abs(steps(scan)[2]), thickness.round(3)))[0])
    if thickness[across] > 0.5:
        raise StudyError(f"the contours of {name} do not lie in the scan's slices. It was drawn on another scan.")
    heights = np.array([polygon[:, across].mean() for polygon in polygons])
    ordered = np.sort(heights)
    planes = ordered[np.diff(ordered, prepend=-np.inf) > 0.02]
    plane_of = np.searchsorted(planes, heights, side="right") - 1
    gap = np.sort(np.diff(planes))[(len(planes) - 2) // 2] if len(planes) > 2 else 1
    reach = max(gap, 1) / 2 if gap * scan.GetSpacing()[across] <= THICKEST_SLICE_MM else 0.5
    rows, columns = (axis for axis in (2, 1, 0) if axis != across)
    for index, layer in enumerate(np.moveaxis(voxels, 2 - across, 0)):
        plane = np.abs(planes - index).argmin()
        between = (
            planes[0] < index < planes[-1] and np.ptp(planes[np.searchsorted(planes, index) - 1 :][:2]) < 3 * reach
        )
        if between or abs(planes[plane] - index) < reach:
            layer |= _inside([polygons[i][:, [rows, columns]] for i in np.flatnonzero(plane_of == plane)], layer.shape)


def _inside(polygons: Sequence[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    """Counts the edges that each row crosses on its way to each pixel."""
    polygons = list({polygon.tobytes(): polygon for polygon in polygons}.values())  # A repeat is no hole.
    start = np.concatenate(polygons)
    end = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons])
    rows = np.arange(shape[0])[:, None]
    row, edge = np.nonzero((start[:, 0] <= rows) != (end[:, 0] <= rows))
    move = (end - start)[edge]
    column = start[edge, 1] + (row - start[edge, 0]) * move[:, 1] / move[:, 0]
    crossings = np.zeros((shape[0], shape[1] + 1), int)
    np.add.at(crossings, (row, np.clip(np.ceil(column), 0, shape[1]).astype(int)), 1)
    return crossings.cumsum(axis=1)[:, :-1] % 2 == 1

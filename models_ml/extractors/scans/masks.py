"""Regions of a scan: from a label image, an RTSTRUCT or a box. Each comes back on the scan's own grid."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from models_ml.extractors.scans import contours
from models_ml.extractors.scans.dicom import FRAME_OF_REFERENCE, is_dicom, parsing, read_dicom
from models_ml.extractors.scans.files import read_volume
from models_ml.extractors.scans.grid import NUDGE_MM, check_inside, indices, on_grid_of, positions, steps
from warehouse.errors import StudyError, listing

MOST_LABELS = 255


def read_mask(path: Path, scan: sitk.Image, labels: Sequence[str] = ()) -> sitk.Image:
    """1 inside the regions that `labels` names, by label value or ROI name, and 0 elsewhere."""
    mask = _from_dicom(path, scan, labels) if is_dicom(path) else _from_label_image(path, scan, labels)
    return _not_empty(f"the mask {path.name}", mask)


def read_labels(path: Path, scan: sitk.Image) -> sitk.Image:
    """A label image, such as lobes, as uint8 or uint16. It may reach beyond the scan."""
    if is_dicom(path):
        raise StudyError(f"{path.name} is DICOM. Save these labels as a NIfTI, NRRD or MetaImage file.")
    image, voxels = _label_image(path, scan)
    if len(voxels) > 1:
        raise StudyError(f"{path.name} has several values a voxel. Save it with labels that do not overlap.")
    labels = _resampled(on_grid_of(image, voxels[0]), scan)
    if not sitk.GetArrayViewFromImage(labels).any():
        check_inside(f"the mask {path.name}", scan, _row_ends(image, voxels[0] > 0))
    return _not_empty(f"the mask {path.name}", labels)


def box_mask(scan: sitk.Image, low_mm: Sequence[float], high_mm: Sequence[float]) -> sitk.Image:
    """1 where a voxel's centre is in the box between two opposite corners, in LPS millimetres."""
    low, high = np.minimum(low_mm, high_mm), np.maximum(low_mm, high_mm)
    if not np.isfinite([low, high]).all():
        raise StudyError("a corner of the box is not a number.")
    corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
    check_inside("the box", scan, corners)
    at = indices(scan, corners)
    start = np.maximum(np.floor(at.min(axis=0)), 0).astype(int)
    stop = np.minimum(np.ceil(at.max(axis=0)) + 1, scan.GetSize()).astype(int)
    voxels = np.zeros(scan.GetSize()[::-1], np.uint8)
    y, x = np.mgrid[start[1] : stop[1], start[0] : stop[0]]
    for z in range(start[2], stop[2]):
        centres = positions(scan, np.stack([x, y, np.full_like(x, z)], axis=-1))
        voxels[z, y, x] = ((centres >= low - 1e-3) & (centres <= high + 1e-3)).all(axis=-1)
    return _not_empty("the box", on_grid_of(scan, voxels))


def _not_empty(name: str, mask: sitk.Image) -> sitk.Image:
    if not sitk.GetArrayViewFromImage(mask).any():
        raise StudyError(f"{name} is empty on the scan's grid: it covers the centre of no voxel.")
    return mask


def _chosen(path: Path, regions: Sequence[Sequence[str]], labels: Sequence[str]) -> list[int]:
    """Which regions to take. Each has one or more names. One list serves a cohort, so a file need not have all."""
    if not regions:
        raise StudyError(f"the mask {path.name} is empty.")
    present = listing([names[0] for names in regions], most=30)
    if not labels:
        if len(regions) > 1:
            raise StudyError(
                f"the mask {path.name} has several regions: {present}. State `mask_labels` in study.yml, to say "
                "which make up the lesion."
            )
        return [0]
    wanted = {_folded(label) for label in labels}
    chosen = [index for index, names in enumerate(regions) if wanted & {_folded(name) for name in names}]
    if not chosen:
        raise StudyError(f"the mask {path.name} has none of the `mask_labels` {listing(labels)}. It has {present}.")
    return chosen


def _folded(label: str) -> str:
    return re.sub(r"^0*(\d+)(\.0*)?$", r"\1", str(label).strip().casefold())


def _from_dicom(path: Path, scan: sitk.Image, labels: Sequence[str]) -> sitk.Image:
    name = f"the mask {path.name}"
    with parsing(path):
        header = read_dicom(path)
        if header.Modality != "RTSTRUCT":
            raise StudyError(
                f"{name} is DICOM of the kind {header.Modality}. Give an RTSTRUCT, or convert it to NIfTI or NRRD."
            )
        frames = {roi.get("ReferencedFrameOfReferenceUID") for roi in header.StructureSetROISequence} - {None, ""}
        found = contours.structures(header)
        chosen = _chosen(path, [[roi] for roi, _ in found], labels)
        regions = [[contours.points(contour) for contour in found[index][1]] for index in chosen]
    scan_frame = scan.HasMetaDataKey(FRAME_OF_REFERENCE) and scan.GetMetaData(FRAME_OF_REFERENCE).strip(" \0")
    if scan_frame and frames and scan_frame not in frames:
        raise StudyError(f"{name} was drawn on another scan: the two have different DICOM frames of reference.")
    check_inside(name, scan, np.concatenate([polygon for polygons in regions for polygon in polygons]))
    voxels = np.zeros(scan.GetSize()[::-1], bool)
    for polygons in regions:
        contours.fill(name, polygons, scan, voxels)
    return on_grid_of(scan, voxels.view(np.uint8))


def _from_label_image(path: Path, scan: sitk.Image, labels: Sequence[str]) -> sitk.Image:
    image, layers = _label_image(path, scan)
    names = _segment_names(image)
    found = [(layer, value) for layer, voxels in enumerate(layers) for value in np.unique(voxels[voxels > 0]).tolist()]
    if len(found) > MOST_LABELS:
        raise StudyError(f"the mask {path.name} has {len(found):,} different values, so it is a scan, not a mask.")
    if len(layers) > 1 and any(_folded(label).isdigit() and label not in names.values() for label in labels):
        raise StudyError(f"the layers of {path.name} reuse label values, so give `mask_labels` by name.")
    inside = np.zeros(layers.shape[1:], bool)
    for index in _chosen(path, [[names.get(region, str(region[1])), str(region[1])] for region in found], labels):
        inside |= layers[found[index][0]] == found[index][1]
    check_inside(f"the mask {path.name}", scan, _row_ends(image, inside))
    return _resampled(on_grid_of(image, inside.view(np.uint8)), scan)


def _label_image(path: Path, scan: sitk.Image) -> tuple[sitk.Image, np.ndarray]:
    """The file, and its labels by layer, z, y and x. 3D Slicer puts segments that overlap in layers."""
    image = read_volume(path)
    if image.GetNumberOfComponentsPerPixel() > 1 and not _segment_names(image):
        raise StudyError(f"the mask {path.name} has several values a voxel, such as colours. Save it as a label image.")
    if not any(image.GetOrigin()) and sorted(image.GetSize()) == sorted(scan.GetSize()) and not _same_box(image, scan):
        raise StudyError(
            f"the mask {path.name} has the scan's size but not its place: it was saved without the scan's origin, "
            "spacing and direction. Save it again with them."
        )
    values = np.moveaxis(sitk.GetArrayViewFromImage(image).reshape(*image.GetSize()[::-1], -1), -1, 0)
    if not values.any():
        raise StudyError(f"the mask {path.name} is empty.")
    if values.dtype.kind != "c" and values.min() >= 0 and (highest := values.max()) < 2**16:
        layers = (values + 0.5 if values.dtype.kind == "f" else values).astype(
            np.uint8 if highest < 255.5 else np.uint16
        )
        # NIfTI writers may scale whole numbers to fit a type, which leaves them slightly off.
        if values.dtype.kind != "f" or np.abs(values - layers).max() < 1e-3:
            return image, layers
    raise StudyError(
        f"the mask {path.name} has values that are not whole numbers from 0 to 65,535. It may be a scan, or a map of "
        "probabilities that needs a threshold."
    )


def _segment_names(image: sitk.Image) -> dict[tuple[int, int], str]:
    """3D Slicer's names, by layer and label value."""
    header: dict[str, str] = {key: image.GetMetaData(key) for key in image.GetMetaDataKeys()}
    return {
        (int(header.get(f"Segment{n}_Layer", n)), int(header.get(f"Segment{n}_LabelValue", 1))): header[key]
        for key in header
        if (match := re.fullmatch(r"Segment(\d+)_Name", key)) and (n := match[1])
    }


def _same_box(image: sitk.Image, scan: sitk.Image) -> bool:
    corners = indices(scan, positions(image, np.array([np.zeros(3), np.array(image.GetSize()) - 1])))
    return np.allclose(np.sort(corners, axis=0), [np.zeros(3), np.array(scan.GetSize()) - 1], atol=0.5)


def _row_ends(image: sitk.Image, inside: np.ndarray) -> np.ndarray:
    """The positions of each row's first and last voxel, which include the region's extremes in every direction."""
    z, y = np.nonzero(inside.any(axis=2))
    rows = inside[z, y]
    ends = (rows.argmax(axis=1), rows.shape[1] - 1 - rows[:, ::-1].argmax(axis=1))
    return positions(image, np.concatenate([np.column_stack([x, y, z]) for x in ends]))


def _resampled(labels: sitk.Image, scan: sitk.Image) -> sitk.Image:
    same_start = labels.GetSize() == scan.GetSize() and np.allclose(labels.GetOrigin(), scan.GetOrigin(), atol=1e-3)
    if same_start and np.allclose(steps(labels), steps(scan), atol=1e-5):
        labels.CopyInformation(scan)
        return labels
    return sitk.Resample(labels, scan, sitk.TranslationTransform(3, NUDGE_MM.tolist()), sitk.sitkNearestNeighbor)

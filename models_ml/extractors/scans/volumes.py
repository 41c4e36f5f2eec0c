"""A CT scan, from one file or from a DICOM series."""

from collections.abc import Sequence
from pathlib import Path

import SimpleITK as sitk

from models_ml.extractors.scans.dicom import is_dicom, read_series
from models_ml.extractors.scans.files import read_volume
from models_ml.extractors.scans.units import check_hounsfield
from warehouse.errors import StudyError


def read_scan(files: Sequence[Path]) -> sitk.Image:
    """`files` is one NIfTI, NRRD or MetaImage file, or all the files of a DICOM series' folder, in any order.

    The voxels are Hounsfield units, as int16 or floating point, and keep the file's own axes.
    """
    is_series = len(files) != 1 or is_dicom(files[0])
    scan = read_series(files) if is_series else _read_file(files[0])
    check_hounsfield("the DICOM series" if is_series else files[0].name, sitk.GetArrayViewFromImage(scan))
    return scan


def _read_file(path: Path) -> sitk.Image:
    name, scan = path.name, read_volume(path)
    if scan.GetNumberOfComponentsPerPixel() > 1 or sitk.GetArrayViewFromImage(scan).dtype.kind == "c":
        raise StudyError(f"{name} has several values a voxel, such as colours or phases. A CT has one.")
    if min(scan.GetSize()) == 1:
        raise StudyError(f"{name} is a single slice, not a volume.")
    voxels = sitk.GetArrayViewFromImage(scan)
    if voxels.dtype.itemsize == 1:
        raise StudyError(
            f"{name} has 8-bit voxels, which cannot hold Hounsfield units. It may be a mask, or a windowed copy."
        )
    return scan if voxels.dtype in ("int16", "float32", "float64") else sitk.Cast(scan, sitk.sitkFloat32)

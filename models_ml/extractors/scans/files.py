"""One NIfTI, NRRD or MetaImage file, read through ITK with the checks that ITK leaves out."""

import gzip
import math
import os
import re
import struct
import sys
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from models_ml.extractors.scans.grid import by, check_size, is_square
from warehouse.errors import StudyError

READERS = {".nii": "NiftiImageIO", ".nii.gz": "NiftiImageIO", ".nrrd": "NrrdImageIO", ".mha": "MetaImageIO"}
TILTED = "Correct the gantry tilt first, for example with dcm2niix, and draw or resample the mask on the result."
_STREAMS = threading.Lock()
_NIFTI_MM = {1: 1000, 3: 0.001}
_NIFTI_HEADER_BYTES = 348
_NIFTI_TYPES = {"2": "u1", "4": "i2", "8": "i4", "16": "f4", "64": "f8"}
_NIFTI_TYPES |= {"256": "i1", "512": "u2", "768": "u4", "1024": "i8", "1280": "u8"}


def damaged(path: Path) -> StudyError:
    return StudyError(f"{path.name} is damaged or cut short, or in a format that is not read. Export it again.")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """ITK's failure becomes a message. Its C libraries write straight to the process's streams, so those are shut."""
    if re.search("[\ud800-\udfff]", str(path)):
        raise StudyError(f"the path {str(path)!a} is not valid UTF-8, so ITK cannot open it. Rename it.")
    with _STREAMS, Path(os.devnull).open("wb") as sink:
        sys.stdout.flush()
        sys.stderr.flush()
        kept = {stream: os.dup(stream) for stream in (1, 2)}
        try:
            for stream in kept:
                os.dup2(sink.fileno(), stream)
            yield
        except RuntimeError as error:
            raise (_sheared(path) if "orthonormal" in str(error) else damaged(path)) from None
        finally:
            for stream, copy in kept.items():
                os.dup2(copy, stream)
                os.close(copy)


def read_volume(path: Path) -> sitk.Image:
    """A 3D image, which may have several values a voxel."""
    if not path.is_file():
        raise StudyError(f"there is no file {path}.")
    if not path.name.lower().endswith(tuple(READERS)):
        raise StudyError(f"{path.name} is not DICOM, and its name does not end in {', '.join(READERS)}.")
    reader = sitk.ImageFileReader()
    reader.SetImageIO(next(name for ending, name in READERS.items() if path.name.lower().endswith(ending)))
    with reading(path):
        reader.SetFileName(str(path))
        reader.ReadImageInformation()
    size = reader.GetSize()
    if len(size) < 3 or math.prod(size[3:]) > 1:
        raise StudyError(f"{path.name} is {len(size)}D ({by(size)}). Save one 3D volume, of one phase.")
    check_size(path.name, size, reader.GetSpacing()[:3])
    header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    if reader.GetImageIO() == "NiftiImageIO":
        if reader.GetNumberOfComponents() > 1 or header["datatype"] not in _NIFTI_TYPES:
            raise StudyError(f"{path.name} has several values a voxel, such as colours or phases. Save it with one.")
        _check_nifti_place(path, header, reader)
        image = sitk.GetImageFromArray(_nifti_voxels(path, _NIFTI_TYPES[header["datatype"]], size[:3]), isVector=False)
        image.SetOrigin(reader.GetOrigin()[:3])
        image.SetSpacing(reader.GetSpacing()[:3])
        image.SetDirection(_direction(reader).ravel().tolist())
    else:
        _check_spacing_stated(path)
        with reading(path):
            image = reader.Execute()
        if len(size) > 3:
            image = image[(slice(None),) * 3 + (0,) * (len(size) - 3)]
    if not is_square(np.reshape(image.GetDirection(), (3, 3))):
        raise _sheared(path)
    voxels = sitk.GetArrayViewFromImage(image)
    if not np.isfinite([voxels.min(), voxels.max()]).all():
        raise StudyError(f"{path.name} has voxels that are NaN or infinite. Give them a value, such as that of air.")
    return image


def _direction(reader: sitk.ImageFileReader) -> np.ndarray:
    return np.reshape(reader.GetDirection(), (reader.GetDimension(), -1))[:3, :3]


def _sheared(path: Path) -> StudyError:
    return StudyError(f"the axes of {path.name} are not at right angles. {TILTED}")


def _unplaced(path: Path, what: str) -> StudyError:
    return StudyError(f"{path.name} does not record {what}. Save it again with its origin, spacing and direction.")


def _check_spacing_stated(path: Path) -> None:
    """NRRD and MetaImage headers may leave it out, and ITK would take 1 mm."""
    with path.open("rb") as file:
        if not re.search(rb"(?im)^(space directions|spacings|ElementSpacing|ElementSize) *[:=]", file.read(1 << 16)):
            raise _unplaced(path, "the size of its voxels")


def _check_nifti_place(path: Path, header: dict[str, str], reader: sitk.ImageFileReader) -> None:
    """ITK would guess a missing orientation, drop a shear, and choose between two places unlike other programs."""
    if header["sform_code"] == "0":
        if header["qform_code"] == "0":
            raise _unplaced(path, "which way the patient lies")
        return
    sform = np.array([header[f"srow_{axis}"].split() for axis in "xyz"], float) * [[-1], [-1], [1]]
    sform *= _NIFTI_MM.get(int(header["xyzt_units"]) & 7, 1)
    if sform[:, :3].any(axis=0).all() and not is_square(sform[:, :3]):
        raise _sheared(path)
    axes = _direction(reader) * reader.GetSpacing()[:3]
    if not (np.allclose(sform[:, :3], axes, atol=0.005) and np.allclose(sform[:, 3], reader.GetOrigin()[:3], atol=0.1)):
        raise StudyError(
            f"the header of {path.name} contradicts itself: its sform places the voxels in one way, and its qform or "
            "voxel size in another. Save it again with the one that is right."
        )


def _nifti_voxels(path: Path, kind: str, size: tuple[int, ...]) -> np.ndarray:
    """ITK would pad a short file, turn NaN into 0, which is water, and read a.nii for a.nii.gz if both are there."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            header = file.read(_NIFTI_HEADER_BYTES)
            order = "<" if header[0] else ">"
            offset, slope, intercept = struct.unpack_from(f"{order}3f", header, 108)
            file.seek(max(int(offset), _NIFTI_HEADER_BYTES + 4))
            stored = np.frombuffer(file.read(math.prod(size) * int(kind[1])), order + kind).reshape(size[::-1])
            file.read(1)  # gzip checks its checksum on reaching the end.
    except (OSError, EOFError, ValueError, zlib.error):
        raise damaged(path) from None
    voxels = stored.astype(kind, copy=False)
    if not (slope and math.isfinite(slope)) or (slope, intercept) == (1, 0):
        return voxels
    return voxels.astype(np.result_type(kind, np.float32)) * slope + intercept

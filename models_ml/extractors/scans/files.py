"""One NIfTI, NRRD or MetaImage file, read through ITK with the checks that ITK leaves out."""

import gzip
import math
import os
import re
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

READERS = {
    ".nii": "NiftiImageIO",
    ".nii.gz": "NiftiImageIO",
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".mha": "MetaImageIO",
    ".mhd": "MetaImageIO",
}
TILTED = "Correct the gantry tilt first, for example with dcm2niix, and draw or resample the mask on the result."
_STREAMS = threading.Lock()
_NIFTI_MM = {1: 1000, 3: 0.001}
_NIFTI_FLOATS = {"16": "f4", "64": "f8"}


def is_volume_file(path: Path) -> bool:
    return path.name.lower().endswith(tuple(READERS))


def damaged(path: Path) -> StudyError:
    return StudyError(f"{path.name} is damaged or cut short. Copy or export it again.")


def not_finite(path: Path) -> StudyError:
    return StudyError(f"{path.name} has voxels that are NaN or infinite. Give them a value, such as that of air.")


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
    if not is_volume_file(path):
        raise StudyError(f"{path.name} is not DICOM, and its name does not end in {', '.join(READERS)}.")
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.SetImageIO(next(name for ending, name in READERS.items() if path.name.lower().endswith(ending)))
    with reading(path):
        reader.ReadImageInformation()
    size = reader.GetSize()
    if len(size) < 3 or math.prod(size[3:]) > 1:
        raise StudyError(f"{path.name} is {len(size)}D ({by(size)}). Save one 3D volume, of one phase.")
    check_size(path.name, size, reader.GetSpacing()[:3])
    if reader.GetImageIO() == "NiftiImageIO":
        header = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
        _check_nifti_place(path, header, reader)
        _check_nifti_voxels(path, header)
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
        raise not_finite(path)
    return image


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
    axes = np.reshape(reader.GetDirection(), (reader.GetDimension(), -1))[:3, :3] * reader.GetSpacing()[:3]
    if not (np.allclose(sform[:, :3], axes, atol=0.005) and np.allclose(sform[:, 3], reader.GetOrigin()[:3], atol=0.1)):
        raise StudyError(
            f"the header of {path.name} contradicts itself: its sform places the voxels in one way, and its qform or "
            "voxel size in another. Save it again with the one that is right."
        )


def _check_nifti_voxels(path: Path, header: dict[str, str]) -> None:
    """ITK would pad a short file, and turn NaN into 0, which is water."""
    missing = math.prod(int(header[f"dim[{axis + 1}]"]) for axis in range(int(header["dim[0]"])))
    missing *= int(header["bitpix"]) // 8
    floats = _NIFTI_FLOATS.get(header["datatype"])
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            order = ">" if file.read(int(float(header["vox_offset"])))[:1] == b"\0" else "<"
            while missing and (block := file.read(min(missing, 1 << 22))):
                missing -= len(block)
                if floats and not np.isfinite(np.frombuffer(block, order + floats)).all():
                    raise not_finite(path)
            file.read(1)  # gzip checks its checksum on reaching the end.
    except (OSError, EOFError, ValueError, zlib.error):
        raise damaged(path) from None
    if missing:
        raise damaged(path)

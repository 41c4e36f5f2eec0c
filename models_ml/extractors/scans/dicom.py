"""DICOM files as frames with a place in the patient, and a stack of such frames as a volume."""

import struct
import warnings
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
import SimpleITK as sitk

from models_ml.extractors.scans.files import TILTED, damaged, reading
from models_ml.extractors.scans.grid import check_size, is_square
from warehouse.errors import StudyError, listing

FRAME_OF_REFERENCE = "0020|0052"
_CT_CLASSES = (pydicom.uid.CTImageStorage, pydicom.uid.EnhancedCTImageStorage)
_UNDEFINED_LENGTH = 0xFFFFFFFF
_OTHER_SCANS = {"MR", "PT", "NM", "US"}
_BROKEN = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    AttributeError,
    LookupError,
    RuntimeError,
    struct.error,
    zlib.error,
)


@dataclass(frozen=True)
class Frame:
    path: Path
    header: pydicom.Dataset
    number: int
    position_mm: np.ndarray
    steps_mm: np.ndarray
    """The moves to the next column and to the next row, as columns."""
    slope: float
    intercept: float


def is_dicom(path: Path) -> bool:
    """By content, because DICOM files have any name. Old ones lack the preamble and start with a tag."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(132)
    return start[128:] == b"DICM" or start[:4] in (b"\2\0\0\0", b"\x08\0\0\0", b"\x08\0\5\0", b"\x08\0\x08\0")


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """pydicom parses a value when it is first used, and warns of departures from the standard that do no harm."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (*_BROKEN, pydicom.errors.BytesLengthException, pydicom.errors.InvalidDicomError):
        raise damaged(path) from None


def read_dicom(path: Path, *, pixels: bool = True) -> pydicom.Dataset:
    """Call it within `parsing`. pydicom keeps whatever there is of a last value that was cut short."""
    found = pydicom.dcmread(path, force=True, stop_before_pixels=not pixels)
    last = found.get_item(max(found.keys()))
    if last.is_raw and last.length != _UNDEFINED_LENGTH and len(last.value or b"") < last.length:
        raise damaged(path)
    return found


def _frame_value(header: pydicom.Dataset, number: int, group: str, keyword: str) -> Any:
    """A multi-frame file keeps each value in a group, of the frame or of all frames."""
    own = header.get("PerFrameFunctionalGroupsSequence", [])[number : number + 1]
    for groups in (*own, *header.get("SharedFunctionalGroupsSequence", [])):
        if groups.get(group):
            return groups.get(group)[0].get(keyword)
    return header.get(keyword)


def _frames_of(path: Path, header: pydicom.Dataset) -> list[Frame]:
    frames = []
    for number in range(int(header.get("NumberOfFrames") or 1)):
        position = _frame_value(header, number, "PlanePositionSequence", "ImagePositionPatient")
        cosines = _frame_value(header, number, "PlaneOrientationSequence", "ImageOrientationPatient")
        spacing = _frame_value(header, number, "PixelMeasuresSequence", "PixelSpacing")
        if not (position and cosines and spacing):
            raise StudyError(f"{path.name} does not record its position, orientation or pixel size, or is cut short.")
        slope = _frame_value(header, number, "PixelValueTransformationSequence", "RescaleSlope")
        intercept = _frame_value(header, number, "PixelValueTransformationSequence", "RescaleIntercept")
        moves = np.array(cosines, float).reshape(2, 3).T * np.array(spacing, float)[::-1]
        place = np.array(position, float).reshape(3)
        frames.append(Frame(path, header, number, place, moves, float(slope or 1), float(intercept or 0)))
    return frames


def read_series(files: Sequence[Path]) -> sitk.Image:
    """The one CT series among the files. Scouts, reports, structure sets and whatever is not DICOM are passed over."""
    frames = _one_series([path for path in files if is_dicom(path)])
    frames, axes = _stacked(frames)
    first = frames[0].header
    spacing = np.linalg.norm(axes, axis=0)
    check_size("the DICOM series", (first.Columns, first.Rows, len(frames)), spacing.tolist())
    voxels = np.empty((len(frames), first.Rows, first.Columns), np.int16)
    path, units = None, np.empty(0)
    for index, frame in enumerate(frames):
        if frame.path != path:
            path, units = frame.path, _pixels(frame)
        values = units[frame.number] * frame.slope + frame.intercept
        if voxels.dtype == np.int16 and not np.array_equal(values, np.clip(np.rint(values), -32768, 32767)):
            voxels = voxels.astype(np.float32)
        voxels[index] = values
    image = sitk.GetImageFromArray(voxels)
    image.SetOrigin(frames[0].position_mm.tolist())
    image.SetSpacing(spacing.tolist())
    image.SetDirection((axes / spacing).ravel().tolist())
    image.SetMetaData(FRAME_OF_REFERENCE, str(first.get("FrameOfReferenceUID", "")))
    return image


def _one_series(files: Sequence[Path]) -> list[Frame]:
    series: dict[str, dict[object, Frame]] = {}
    others = set()
    for path in files:
        with parsing(path):
            header = read_dicom(path, pixels=False)
            kind = header.get("SOPClassUID") or header.file_meta.MediaStorageSOPClassUID
            others.add(str(header.get("Modality")))
            placed = "ImagePositionPatient" in header or "PerFrameFunctionalGroupsSequence" in header
            is_ct = kind in _CT_CLASSES or (placed and header.get("Modality") == "CT")
            if not is_ct or "LOCALIZER" in (header.get("ImageType") or ""):
                continue
            for frame in _frames_of(path, header):
                if header.get("SamplesPerPixel", 1) != 1:
                    raise StudyError(f"{path.name} is a colour picture, not a CT slice in Hounsfield units.")
                if not (header.Rows and header.Columns):
                    raise damaged(path)
                slice_id = (header.get("SOPInstanceUID") or path, *frame.position_mm)  # A second copy counts once.
                series.setdefault(str(header.get("SeriesInstanceUID")), {})[slice_id] = frame
    found = [list(frames.values()) for frames in series.values()]
    if not found:
        other = f" It has DICOM of the kind {listing(sorted(others & _OTHER_SCANS))}." * bool(others & _OTHER_SCANS)
        raise StudyError(f"there are no DICOM CT slices in it.{other}")
    if len(found) > 1:
        names = [f"{one[0].header.get('SeriesDescription') or one[0].path.name} ({len(one)} slices)" for one in found]
        raise StudyError(f"it holds {len(found)} DICOM series: {listing(names)}. Give each series a folder of its own.")
    return found[0]


def _stacked(frames: list[Frame]) -> tuple[list[Frame], np.ndarray]:
    """The frames in order, and the move of one voxel along each axis."""
    first = frames[0]
    if len(frames) == 1:
        raise StudyError(f"{first.path.name} is a single slice. Name the folder that holds the whole series.")
    for frame in frames:
        same_size = (frame.header.Rows, frame.header.Columns) == (first.header.Rows, first.header.Columns)
        if not (same_size and np.allclose(frame.steps_mm, first.steps_mm, atol=1e-3)):
            raise StudyError(f"{frame.path.name} and {first.path.name} differ in size, pixel size or orientation.")
    normal = np.cross(*first.steps_mm.T)
    if not np.linalg.norm(normal) > 0:
        raise damaged(first.path)
    normal /= np.linalg.norm(normal)
    frames = sorted(frames, key=lambda frame: float(frame.position_mm @ normal))
    places = np.array([frame.position_mm for frame in frames])
    gaps = np.diff(places @ normal)
    if gaps.min() < 0.01:
        one, other = (frame.path.name for frame in frames[gaps.argmin() :][:2])
        raise StudyError(f"{one} and {other} are slices at the same place. Keep the slices of one phase only.")
    step = (places[-1] - places[0]) / len(gaps)
    even = places[0] + np.arange(len(places))[:, None] * step
    # Scanners round positions, often to 0.1 mm.
    if np.linalg.norm(places - even, axis=1).max() > min(0.11 + 0.02 * gaps.mean(), 0.2 * gaps.mean()):
        usual = np.sort(gaps)[(len(gaps) - 1) // 2]
        worst = int(np.abs(gaps - usual).argmax())
        raise StudyError(
            f"slices are missing or unevenly spaced: {frames[worst].path.name} and {frames[worst + 1].path.name} are "
            f"{gaps[worst]:.3g} mm apart, and most are {usual:.3g} mm. Export the whole series again."
        )
    if not is_square(np.column_stack([first.steps_mm, step])):
        degrees = np.degrees(np.arccos(min(1, step @ normal / np.linalg.norm(step))))
        raise StudyError(f"its slices are tilted by {degrees:.2g} degrees. {TILTED}")
    return frames, np.column_stack([first.steps_mm, normal * gaps.mean()])


def _pixels(frame: Frame) -> np.ndarray:
    """The stored values of the frame's whole file: frame, row, column."""
    with parsing(frame.path):
        whole = read_dicom(frame.path)
        syntax = whole.file_meta.setdefault("TransferSyntaxUID", pydicom.uid.ImplicitVRLittleEndian).value
        if not whole.PixelData:
            raise damaged(frame.path)
        if not syntax.is_compressed or whole.PhotometricInterpretation == "MONOCHROME1":  # ITK would invert the latter.
            return whole.pixel_array.reshape(-1, whole.Rows, whole.Columns)
    with reading(frame.path):  # ITK has the JPEG decoders that pydicom lacks. It also rescales, which is undone.
        units = sitk.GetArrayFromImage(sitk.ReadImage(str(frame.path), sitk.sitkFloat64, "GDCMImageIO"))
    with parsing(frame.path):
        first = _frames_of(frame.path, whole)[0]
        return np.rint((units.reshape(-1, whole.Rows, whole.Columns) - first.intercept) / first.slope)

"""What a DICOM file holds. An archive's download names its series by number, so paths cannot tell."""

import warnings
from functools import cache
from pathlib import Path
from typing import Literal

from warehouse.extras import require_extra

Kind = Literal["ct", "structures", "other", "unknown"]


def dicom_kind(path: Path) -> Kind:
    """`unknown` is left to the scan's reader, which opens old files too, and says what is wrong with damaged ones."""
    return _kind(path, path.stat().st_ctime_ns)


@cache
def _kind(path: Path, _changed_ns: int) -> Kind:
    _require_pydicom()
    from pydicom import filereader, uid

    try:
        with warnings.catch_warnings(action="ignore"):
            stored = uid.UID(filereader.read_file_meta_info(path).MediaStorageSOPClassUID)
    except Exception:  # pydicom raises whatever a damaged header leads to.
        return "unknown"
    if stored == uid.RTStructureSetStorage:
        return "structures"
    if "CT Image" in stored.name:
        return "ct"
    # Converters store CT slices as secondary captures, and makers under classes of their own.
    return "unknown" if stored.name == stored or "Secondary Capture" in stored.name else "other"


@cache
def _require_pydicom() -> None:
    require_extra("ct", "Reading scans")

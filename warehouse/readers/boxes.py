"""A table of a box around each scan's tumour, in millimetres."""

from pathlib import Path
from typing import Literal

import numpy as np

from warehouse.config.scans import Boxes
from warehouse.errors import StudyError, listing
from warehouse.readers.files import open_table
from warehouse.readers.names import fold

Box = tuple[list[float], list[float]]
"""The low and the high corner, in DICOM's coordinates: towards the left, the back and the head."""

_CORNERS = [f"{axis}_{end}" for end in ("min", "max") for axis in "xyz"]


def read_boxes(path: Path, boxes: Boxes) -> tuple[Literal["scan", "patient"], dict[str, Box]]:
    """What the rows are named after, and the boxes by those names, folded."""
    with open_table(path, boxes.path, boxes, _CORNERS) as table:
        scans = table.first("scan", "image", "file", "file name")
        name = scans or table.first("patient", "patient id", "id")
        if not name:
            raise StudyError(f"{boxes.path} needs a column `scan` or `patient`. It has {listing(table.columns, 12)}.")
        columns = list(map(table.column, _CORNERS))
        rows = table.read([name, *columns])
        values = np.column_stack([rows.numbers(column).to_numpy(zero_copy_only=False) for column in columns])
    corners = values.reshape(-1, 2, 3) * ([-1, -1, 1] if boxes.coordinates == "ras" else 1)
    found: dict[str, Box] = {}
    for index, (scan, both) in enumerate(zip(rows.text(name).to_pylist(), corners, strict=True)):
        if len(empty := np.flatnonzero(np.isnan(values[index]))):
            raise StudyError(f"{rows.place(index, columns[empty[0]])} has no number. A box needs all six.")
        box = both.min(axis=0).tolist(), both.max(axis=0).tolist()
        if not scan or not (np.ptp(both, axis=0) > 0).all():
            raise StudyError(f"{rows.place(index, name)}: a box needs a name, and two different ends on each axis.")
        if found.setdefault(fold(scan), box) != box:
            raise StudyError(f"{rows.place(index, name)}: {scan!r} has another box in an earlier row. Keep one.")
    return "scan" if scans else "patient", found

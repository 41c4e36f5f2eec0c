"""steinbock's intensities and region properties, joined here or by its own CSV export."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError
from warehouse.readers import generic
from warehouse.readers.layout import Layout
from warehouse.readers.mcmicro import markers_and_shapes
from warehouse.readers.table import HEAD_ROWS, Table


def recognises(table: Table) -> bool:
    return all(table.find(name) for name in ("Object", "centroid-0", "centroid-1"))


def other_export(table: Table) -> str | None:
    advice = "Name the folder that holds intensities and regionprops"
    for kind, columns in {
        "neighbours": ("Object", "Neighbor"),
        "images": ("image", "width_px", "num_channels"),
        "channels": ("channel", "name", "keep"),
    }.items():
        if all(map(table.find, columns)):
            return f"steinbock's list of {kind}. {advice}"
    if Path(table.label).parent.name == "intensities" and table.find("Object") and not recognises(table):
        return f"steinbock's intensities, but no file of that name in regionprops places its cells. {advice}"
    return None


def layout(table: Table, source: CellSource) -> Layout:
    # scikit-image gives the row first.
    y, x = table.column("centroid-0"), table.column("centroid-1")
    numeric, categories = generic.measurements(table)
    return Layout((x, x), (y, y), markers_and_shapes(numeric), categories, {"image": table.find("Image")})


class Joined:
    """An image's intensities, with the region properties of the same objects beside them."""

    def __init__(self, intensities: Table, regions: Table) -> None:
        self.usual_decimal = intensities.source.usual_decimal
        keys = [table.column("Object") for table in (intensities, regions)]
        added = [column for column in regions.columns if column != keys[1]]
        self.header = [*intensities.columns, *added]
        self.head: list[list[str]] = []
        if not (intensities.source.head or regions.source.head):
            return
        left, right = intensities.read(intensities.columns), regions.read(regions.columns)
        order = pc.index_in(left.text(keys[0]), right.text(keys[1]))
        if order.null_count or not len(order.unique()) == len(order) == len(right.row_numbers):
            raise StudyError(f"{intensities.label} and {regions.label} do not list the same objects. Measure again.")
        self._row_numbers = left.row_numbers
        self._arrays = [*left.arrays.values(), *(right.arrays[column].take(order) for column in added)]
        columns = (array[:HEAD_ROWS].fill_null("").to_pylist() for array in self._arrays)
        self.head = [list(row) for row in zip(*columns, strict=True)]

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        if self.head:
            yield self._row_numbers, [self._arrays[position] for position in positions]

"""MCMICRO quantification: a mean for each marker, and scikit-image's region properties, in pixels."""

import re
from collections.abc import Sequence

from warehouse.config.tissue import CellSource
from warehouse.readers import generic
from warehouse.readers.layout import Layout, Measurement
from warehouse.readers.markers import of_marker, of_shape
from warehouse.readers.names import skeleton
from warehouse.readers.table import Table

_SHAPES = {
    "area": "area_px",
    "perimeter": "perimeter_px",
    "majoraxislength": "major_axis_px",
    "axismajorlength": "major_axis_px",
    "minoraxislength": "minor_axis_px",
    "axisminorlength": "minor_axis_px",
    "eccentricity": "eccentricity",
    "solidity": "solidity",
    "extent": "extent",
}
_MASK = re.compile(r"(?P<marker>.+?)(?:_(?P<mask>(?:cell|nuclei|cyto)(?:ring)?)(?:mask)?)?", re.IGNORECASE)


def recognises(table: Table) -> bool:
    return all(table.find(name) for name in ("CellID", "X_centroid", "Y_centroid"))


def other_export(table: Table) -> str | None:
    is_panel = table.find("marker_name") and table.first("channel_number", "cycle_number", "cycle")
    return "MCMICRO's list of markers. Use the tables in its quantification folder" if is_panel else None


def layout(table: Table, source: CellSource) -> Layout:
    x, y = table.column("X_centroid"), table.column("Y_centroid")
    numeric, categories = generic.measurements(table)
    return Layout((x, x), (y, y), markers_and_shapes(numeric), categories, {"image": table.find("imageid")})


def markers_and_shapes(numeric: Sequence[Measurement]) -> list[Measurement]:
    """Without the orientation, which says only how the slide lay."""
    features = []
    for column in (each.column for each in numeric if skeleton(each.column) != "orientation"):
        if shape := _SHAPES.get(skeleton(column)):
            features.append(of_shape(column, "cell", shape))
        elif match := _MASK.fullmatch(column):
            features.append(of_marker(column, match["marker"], (match["mask"] or "").lower()))
    return features

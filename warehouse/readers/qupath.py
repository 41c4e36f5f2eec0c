"""QuPath detection measurements, under the column names of old and new versions."""

import re

from warehouse.config.section import Condition
from warehouse.config.tissue import CellSource
from warehouse.readers.layout import Layout, Measurement
from warehouse.readers.markers import of_marker, of_shape
from warehouse.readers.names import fold, skeleton, spaced
from warehouse.readers.table import Table

_PART = "(?P<part>nucleus|cytoplasm|membrane|cell)"
_SHAPE = re.compile(
    rf"(?:{_PART} )?(?P<measure>area|perimeter|length|circularity|solidity|eccentricity|(?:max|min) "
    r"(?:caliper|diameter))(?: (?P<unit>px|\S{0,2}m)[ ^]?2?)?"
)
_MEANS = [
    re.compile(pattern + "(?: od)? mean", re.IGNORECASE)
    for pattern in (rf"{_PART} (?P<marker>.+?)", rf"(?P<marker>.+?) {_PART}", "(?P<part>)(?P<marker>.+?)")
]
_OF_SURROUNDINGS = re.compile(r"(smoothed|delaunay|cluster|distance|signed distance|subcellular)\b")
_SYNONYMS = {"length": "perimeter", "max caliper": "max diameter", "min caliper": "min diameter"}
_REGIONS = ["annotation", "tma core", "root", "image", "tile"]


def recognises(table: Table) -> bool:
    has_centroids = _centroid(table, "x") and _centroid(table, "y")
    return bool(has_centroids or (table.find("Cell.X") and table.find("Cell.classification")))


def other_export(table: Table) -> str | None:
    if kind := table.find("Object type"):
        kinds = set(map(fold, table.sample(kind)))
        is_regions = bool(kinds) and kinds <= set(_REGIONS)
    else:
        is_regions = bool(table.find("Num Detections"))
    return "a QuPath export of annotations, cores or images. Export the cells or detections" if is_regions else None


def layout(table: Table, source: CellSource) -> Layout:
    x, y = (_centroid(table, axis) or table.column(f"Cell.{axis.upper()}") for axis in "xy")
    in_microns = skeleton(x).endswith("m")
    classes = table.first("Classification", "Class", "Cell.classification")
    kind = table.find("Object type")
    return Layout(
        x=(x, x),
        y=(y, y),
        features=[each for column in table.columns if (each := _measurement(column, "um" if in_microns else "px"))],
        categories=[Measurement(classes, "classification")] if classes else [],
        image_columns={"image": table.find("Image"), "spot": table.find("TMA core") or _parent_core(table)},
        include={kind: Condition.model_validate({"not": _REGIONS})} if kind else {},
        in_microns=in_microns,
    )


def _centroid(table: Table, axis: str) -> str | None:
    """Its µ is often garbled by the time that the file arrives."""
    return next((name for name in table.columns if re.fullmatch(f"centroid{axis}(px|.{{0,2}}m)", skeleton(name))), None)


def _parent_core(table: Table) -> str | None:
    """Without a column for it, a cell's core is named as its parent."""
    parent = table.find("Parent")
    names = table.sample(parent) if parent else []
    return parent if names and all(re.fullmatch(r"[A-Z]{1,2}-\d{1,2}", name) for name in names) else None


def _measurement(column: str, length_unit: str) -> Measurement | None:
    header = spaced(column)
    if _OF_SURROUNDINGS.match(fold(header)):
        return None
    if skeleton(column) == "nucleuscellarearatio":
        return of_shape(column, "nucleus", "cell area ratio")
    if match := _SHAPE.fullmatch(fold(header)):
        measure = _SYNONYMS.get(match["measure"], match["measure"])
        unit = length_unit if not match["unit"] else "px" if match["unit"] == "px" else "um"
        unit = "" if measure.endswith("ity") else "um2" if (measure, unit) == ("area", "um") else unit
        return of_shape(column, match["part"], measure, unit)
    if match := next(filter(None, (pattern.fullmatch(header) for pattern in _MEANS)), None):
        return of_marker(column, match["marker"], f"{match['part'].lower() or 'cell'}_mean")
    return None

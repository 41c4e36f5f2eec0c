"""HALO object data: a box for each cell, and calls and intensities for each marker."""

import re

from warehouse.config.tissue import CellSource
from warehouse.readers.layout import Layout, Measurement
from warehouse.readers.markers import of_marker, of_shape
from warehouse.readers.names import skeleton
from warehouse.readers.table import Table

_BOX = ("XMin", "XMax", "YMin", "YMax")
_PART = "nucleus|cytoplasm|membrane|cell"
_MARKER_MEASURE = re.compile(
    rf"(?P<marker>.+?)[ ._]+(?P<measure>positive(?:[ ._](?:{_PART}))?|(?:{_PART})[ ._](?:intensity|od)"
    rf"|[%.][ ._](?:{_PART})[ ._]completeness)(?:[ ._]classification)?",
    re.IGNORECASE,
)
_MORPHOLOGY = re.compile(rf"({_PART})(area|perimeter|roundness)(?:um2?|m2?)?")
_UNITS = {"area": "um2", "perimeter": "um", "roundness": ""}


def recognises(table: Table) -> bool:
    return all(table.find(edge) for edge in _BOX)


def other_export(table: Table) -> str | None:
    is_ours = table.first("Image Location", "Image Tag", "Analysis Region", "Algorithm Name")
    is_summary = is_ours and table.find("Total Cells") and not recognises(table)
    return "a HALO summary, with a row for each image or region. Export the object data" if is_summary else None


def layout(table: Table, source: CellSource) -> Layout:
    x_min, x_max, y_min, y_max = (table.column(edge) for edge in _BOX)
    label = table.find("Classifier Label")
    return Layout(
        x=(x_min, x_max),
        y=(y_min, y_max),
        features=[measurement for column in table.columns if (measurement := _measurement(column))],
        categories=[Measurement(label, "classifier_label")] if label else [],
        image_columns={
            "image": table.first("Image Location", "Image File Name", "Image Tag"),
            "spot": table.first("Spot Id", "Spot Name"),
            "row": table.first("TMA Row", "Spot Row"),
            "column": table.first("TMA Column", "Spot Column"),
            "valid": table.find("Spot Valid"),
        },
    )


def _measurement(column: str) -> Measurement | None:
    """None for IDs, coordinates, and what describes the region rather than the cell."""
    if match := _MARKER_MEASURE.fullmatch(column):
        return of_marker(column, match["marker"], "_".join(re.findall("[a-z]+", match["measure"].lower())))
    if match := _MORPHOLOGY.fullmatch(skeleton(column)):
        return of_shape(column, match[1], match[2], _UNITS[match[2]])
    if column.endswith(("+", "-")):  # A phenotype call, such as "CD3+ FOXP3+".
        return Measurement(column, column.replace(" ", "_"))
    return None

"""inForm cell segmentation data: one field, merged fields, or phenoptrReports' consolidated table."""

import re

from warehouse.config.tissue import CellSource
from warehouse.readers.layout import Layout, Measurement
from warehouse.readers.markers import of_marker, of_shape
from warehouse.readers.names import fold, spaced
from warehouse.readers.table import Table

_PART = "(?:entire )?(?P<part>nucleus|cytoplasm|membrane|cell)"
_SHAPE = re.compile(
    rf"{_PART} (?P<measure>area|compactness|minor axis|major axis|axis ratio)"
    r"(?: (?P<unit>pixels|(?:square |sq )?microns))?",
    re.IGNORECASE,
)
_MEAN = re.compile(rf"{_PART} (?P<marker>.+?) mean(?: .*)?", re.IGNORECASE)
_PHENOTYPE = re.compile(r"phenotype(?:[ -]+(?P<scheme>.+))?", re.IGNORECASE)
_UNITS = {"": "", "pixels": "px", "microns": "um", "square microns": "um2", "sq microns": "um2"}


def recognises(table: Table) -> bool:
    return bool(_position(table, "X") and _position(table, "Y"))


def other_export(table: Table) -> str | None:
    advice = "Use the files that end in cell_seg_data.txt"
    if not table.first("Sample Name", "Annotation ID"):
        return None
    if (cell := table.find("Cell ID")) and "all" in map(fold, table.sample(cell)):
        return f"an inForm summary, with a row for each phenotype and tissue category. {advice}"
    if table.find("Tissue Category") and table.first("Region ID", "Number of Cells") and not cell:
        return f"an inForm table of tissue regions or scores. {advice}"
    return None


def layout(table: Table, source: CellSource) -> Layout:
    x, y = (_position(table, axis) or table.column(f"Cell {axis} Position") for axis in "XY")
    categories = [
        Measurement(column, "_".join(["phenotype", *(match["scheme"] or "").split()]))
        for column in table.columns
        if (match := _PHENOTYPE.fullmatch(spaced(column)))
    ]
    if tissue := table.find("Tissue Category"):
        categories.append(Measurement(tissue, "tissue_category"))
    # The positions' headers seldom have a unit, but inForm writes all of a table's lengths in one.
    units = {unit for column in table.columns for unit in re.findall("(pixels|microns)$", fold(spaced(column)))}
    # With whole-slide scans the sample is the slide, and the annotation is the field.
    fields = [table.find(name) for name in ("Annotation ID", "Sample Name")]
    return Layout(
        x=(x, x),
        y=(y, y),
        features=[measurement for column in table.columns if (measurement := _measurement(column))],
        categories=categories,
        image_columns={
            "image": next((column for column in fields if column and table.sample(column)), None),
            "slide": table.find("Slide ID"),
            "sector": table.find("TMA Sector"),
            "row": table.find("TMA Row"),
            "column": table.find("TMA Column"),
        },
        in_microns="micron" in fold(x) or units == {"microns"},
    )


def _position(table: Table, axis: str) -> str | None:
    return table.first(*(f"Cell {axis} Position{unit}" for unit in ("", " (microns)", " (pixels)")))


def _measurement(column: str) -> Measurement | None:
    if match := _SHAPE.fullmatch(spaced(column)):
        return of_shape(column, match["part"], match["measure"], _UNITS[fold(match["unit"] or "")])
    if match := _MEAN.fullmatch(spaced(column)):
        return of_marker(column, match["marker"], f"{match['part'].lower()}_mean")
    return None

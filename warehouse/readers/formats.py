"""Which software wrote a cell table, and what its columns mean once study.yml has had its say."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError, listing, suggestion
from warehouse.readers import ann_data, generic, halo, inform, mcmicro, qupath, steinbock
from warehouse.readers.files import open_table
from warehouse.readers.layout import Layout, Measurement, select
from warehouse.readers.markers import renamed
from warehouse.readers.names import compact
from warehouse.readers.steinbock_folder import regions_of
from warehouse.readers.table import Table

VENDORS = {
    "anndata": ann_data,
    "halo": halo,
    "inform": inform,
    "qupath": qupath,
    "mcmicro": mcmicro,
    "steinbock": steinbock,
}
MAX_FEATURES = 5_000


@contextmanager
def open_cells(path: Path, label: str, source: CellSource) -> Iterator[Table]:
    """Refuses a vendor's summaries and other exports, which have no row for each cell."""
    expected = [name for name in (source.x, source.y, source.patient, source.image) if name]
    with open_table(path, label, source, expected) as table:
        if regions := regions_of(path):
            with open_table(regions, f"regionprops/{regions.name}", source) as beside:
                table = Table(label, steinbock.Joined(table, beside), source.decimal)
        for vendor in VENDORS.values() if source.format != "generic" else []:
            if other := vendor.other_export(table):
                raise StudyError(
                    f"{label} is not a table of cells. It is {other}. Make the path of the cell tables leave this out."
                )
        yield table


def detect_format(table: Table, source: CellSource) -> str:
    known = ["auto", *VENDORS, "generic"]
    if source.format not in known:
        raise StudyError(f"study.yml: there is no format {source.format!r}. {suggestion(source.format, known)}")
    if source.format != "auto":
        return source.format
    if (source.x or source.y) and not ann_data.recognises(table):
        return "generic"
    return next((name for name, vendor in VENDORS.items() if vendor.recognises(table)), "generic")


def offered_layout(table: Table, source: CellSource) -> Layout:
    """The format's own layout, with study.yml's names for the markers and its columns for the images."""
    layout = VENDORS.get(detect_format(table, source), generic).layout(table, source)
    columns = dict(layout.image_columns)
    if source.samples:
        # A column of the map of cores may be in the cell table too, under the same header.
        for part, name in ({"slide": "slide", "spot": "spot"} | source.samples.image_columns).items():
            columns[part] = columns.get(part) or (table.find(name) if part != "batch" else None)
    for part, name in source.image_columns.items():
        columns[part] = table.find(name) if part == "batch" and source.samples else table.column(name)
    columns["patient"] = source.patient and table.column(source.patient)
    reserved = {*layout.x, *layout.y, *columns.values()}
    return replace(
        layout,
        features=[renamed(each, source.markers) for each in layout.features if each.column not in reserved],
        categories=[each for each in layout.categories if each.column not in reserved],
        image_columns={part: column for part, column in columns.items() if column},
    )


def chosen_layout(table: Table, source: CellSource, offered: Layout) -> Layout:
    """With only the features and categories that study.yml asks for."""
    features, categories = offered.features, offered.categories
    if source.features is not None:
        wanted = [name for name in source.features if name not in source.phenotypes]
        features = select(table, features, wanted)
    if source.categories is not None:
        categories = select(table, categories, source.categories)
        features = _without(features, categories)
    elif source.features is not None:
        categories = []

    if len(features) > MAX_FEATURES:
        raise StudyError(
            f"{table.label} has {len(features):,} measurements. The limit is {MAX_FEATURES:,}: "
            "choose among them with `features:` in study.yml."
        )
    every = [*features, *categories, *(Measurement(f"phenotypes > {name}", name) for name in source.phenotypes)]
    names = Counter(compact(measurement.name) for measurement in every)
    if clashes := [each.column for each in every if names[compact(each.name)] > 1]:
        raise StudyError(
            f"{table.label}: the columns {listing(clashes)} would get one name. Tell them apart with `markers:`, "
            "or choose among them with `features:`, in study.yml."
        )
    return replace(offered, features=features, categories=categories)


def _without(measurements: Sequence[Measurement], others: Sequence[Measurement]) -> list[Measurement]:
    taken = {other.column for other in others}
    return [measurement for measurement in measurements if measurement.column not in taken]

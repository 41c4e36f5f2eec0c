"""One cell table, in any format, to one raw Parquet file."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.config import CellSource
from warehouse.errors import StudyError, listing, suggestion
from warehouse.readers import generic, halo
from warehouse.readers.files import open_table
from warehouse.readers.layout import Layout, Measurement, select
from warehouse.readers.names import fold
from warehouse.readers.table import Rows, Table
from warehouse.storage import digest

VENDORS = {"halo": halo}
MAX_FEATURES = 5_000

POSITION_SCHEMA = pa.schema(
    {"raw_image_key": pa.int64(), "source_row": pa.int32()}
    | dict.fromkeys(["x_min", "x_max", "y_min", "y_max"], pa.float64())
)


@dataclass(frozen=True)
class CellFile:
    """What a file held. `images` has the key, name and patient of each, as far as the file says."""

    format: str
    in_microns: bool
    images: list[dict[str, Any]]
    columns: list[dict[str, Any]]


def detect_format(table: Table, source: CellSource) -> str:
    known = ["auto", *VENDORS, "generic"]
    if source.format not in known:
        raise StudyError(f"study.yml: there is no format {source.format!r}. {suggestion(source.format, known)}")
    if source.format != "auto":
        return source.format
    if source.x or source.y:
        return "generic"
    return next((name for name, vendor in VENDORS.items() if vendor.recognises(table)), "generic")


def resolve_layout(table: Table, source: CellSource) -> Layout:
    """The format's own layout, with what study.yml states put over it."""
    layout = VENDORS.get(detect_format(table, source), generic).layout(table, source)
    image = table.column(source.image) if source.image else layout.image
    reserved = {*layout.x, *layout.y, image, source.patient and table.column(source.patient)}
    features, categories = (
        [measurement for measurement in offered if measurement.column not in reserved]
        for offered in (layout.features, layout.categories)
    )
    if source.features is not None:
        features = select(table, features, source.features)
    if source.categories is not None:
        categories = select(table, categories, source.categories)
        features = _without(features, categories)
    else:
        categories = [] if source.features is not None else categories

    if len(features) > MAX_FEATURES:
        raise StudyError(
            f"{table.label} has {len(features):,} measurements. The limit is {MAX_FEATURES:,}: "
            "choose among them with `features:` in study.yml."
        )
    names = Counter(fold(measurement.name) for measurement in [*features, *categories])
    if clashes := [each.column for each in [*features, *categories] if names[fold(each.name)] > 1]:
        raise StudyError(f"{table.label}: the columns {listing(clashes)} would get one name. Rename one.")
    return replace(layout, image=image, features=features, categories=categories)


def read_cells(path: Path, label: str, source: CellSource, file_key: str, target: Path) -> CellFile:
    expected = [name for name in (source.x, source.y, source.patient, source.image) if name]
    with open_table(path, label, source, expected) as table:
        layout = resolve_layout(table, source)
        patient = table.column(source.patient) if source.patient else None
        numeric = {_stored_name("f", measurement): measurement for measurement in layout.features}
        classes = {_stored_name("c", measurement): measurement for measurement in layout.categories}
        schema = pa.schema(
            [*POSITION_SCHEMA, *((name, pa.float64()) for name in numeric), *((name, pa.string()) for name in classes)]
        )
        number_columns = [*layout.x, *layout.y, *(measurement.column for measurement in numeric.values())]
        class_columns = [measurement.column for measurement in classes.values()]
        images = _ImageIndex(file_key, layout.image, patient)

        with pq.ParquetWriter(
            target, schema, use_dictionary=list(classes), write_statistics=["raw_image_key"]
        ) as writer:
            for rows in table.batches([*number_columns, *class_columns, *images.columns]):
                arrays = [images.keys(rows), rows.row_numbers]
                arrays += [*map(rows.numbers, number_columns), *map(rows.text, class_columns)]
                writer.write_batch(pa.record_batch(arrays, schema=schema))

        columns = [
            {
                "stored_as": name,
                "feature": measurement.name,
                "marker": measurement.marker,
                "is_category": name in classes,
            }
            for name, measurement in (numeric | classes).items()
        ]
        return CellFile(detect_format(table, source), layout.in_microns, images.found(label), columns)


def _without(measurements: Sequence[Measurement], others: Sequence[Measurement]) -> list[Measurement]:
    taken = {other.column for other in others}
    return [measurement for measurement in measurements if measurement.column not in taken]


def _stored_name(prefix: str, measurement: Measurement) -> str:
    """A safe column name, so that users' text is only ever a value in SQL until the final view."""
    return f"{prefix}_{digest(fold(measurement.name))[:12]}"


class _ImageIndex:
    """Gives each pair of patient and image in a file a key. Image names may restart for each patient."""

    def __init__(self, file_key: str, image: str | None, patient: str | None) -> None:
        self._file_key, self._image, self._patient = file_key, image, patient
        self.columns = [column for column in (image, patient) if column]
        self._images: dict[int, dict[str, Any]] = {}

    def keys(self, rows: Rows) -> np.ndarray:
        images, patients = (
            (rows.text(column) if column else pa.nulls(len(rows.row_numbers), pa.string()))
            .fill_null("")
            .dictionary_encode()
            for column in (self._image, self._patient)
        )
        if self._patient and "" in patients.dictionary.to_pylist():
            index = pc.index(patients.dictionary_decode(), "").as_py()
            raise StudyError(f"{rows.place(index, self._patient)} is empty. Every cell needs a patient.")
        pairs = images.indices.to_numpy().astype(np.int64) * len(patients.dictionary) + patients.indices.to_numpy()
        _, first, inverse = np.unique(pairs, return_index=True, return_inverse=True)
        keys = [self._key(images[i].as_py(), patients[i].as_py(), int(rows.row_numbers[i])) for i in first]
        return np.array(keys, dtype=np.int64)[inverse]

    def _key(self, image: str, patient: str, row: int) -> int:
        key = int(digest([self._file_key, fold(image), fold(patient)])[:15], 16)
        self._images.setdefault(key, {"raw_image_key": key, "image": image, "patient": patient, "first_row": row})
        return key

    def found(self, label: str) -> list[dict[str, Any]]:
        images = list(self._images.values())
        unnamed = [image["first_row"] for image in images if not image["image"]]
        if 0 < len(unnamed) < len(images):
            raise StudyError(
                f"{label}, row {min(unnamed)}, column {self._image!r} is empty while other rows name an image. "
                "Fill it in for every cell."
            )
        return images

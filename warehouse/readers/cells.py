"""One cell table, in any format, as batches of raw rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError, listing
from warehouse.readers.conditions import absent_values, meets
from warehouse.readers.formats import chosen_layout, detect_format, offered_layout, open_cells
from warehouse.readers.layout import Layout, Measurement
from warehouse.readers.markers import spellings
from warehouse.readers.names import compact, fold, skeleton
from warehouse.readers.phenotypes import Phenotypes
from warehouse.readers.table import Rows, Table
from warehouse.storage import digest

MAX_IMAGES = 50_000
MAX_LEVELS = 500
POSITION_SCHEMA = pa.schema(
    {"raw_image_key": pa.int64(), "source_row": pa.int32()}
    | dict.fromkeys(["x_min", "x_max", "y_min", "y_max"], pa.float64())
)


@dataclass(frozen=True)
class CellFile:
    """What a file held. `images` has the key, name, core and patient of each, as far as the file says."""

    format: str
    in_microns: bool
    images: list[dict[str, Any]]
    columns: list[dict[str, Any]]
    levels: dict[str, list[str]]
    """The values of each category, as far as is needed to tell that there are too many."""
    unmet: dict[str, str]
    """The settings that nothing in this file matched, each with what the file has instead."""


@contextmanager
def read_cells(path: Path, label: str, source: CellSource, file_key: str) -> Iterator["CellReader"]:
    with open_cells(path, label, source) as table:
        yield CellReader(table, source, file_key)


class CellReader:
    def __init__(self, table: Table, source: CellSource, file_key: str) -> None:
        self._table, self._source = table, source
        self._offered = offered_layout(table, source)
        self._layout = layout = chosen_layout(table, source, self._offered)
        self._phenotypes = Phenotypes(source.phenotypes, self._offered, table)
        self._stated = {table.column(name): condition for name, condition in source.include.items()}
        self._images = _ImageIndex(file_key, {part: column for part, column in layout.image_columns.items() if column})
        self._seen: dict[str, set[str]] = {
            column: set() for column, each in self._stated.items() if each.values or each.excluded
        }
        numeric = [*layout.features, *(Measurement(name, name) for name in source.phenotypes)]
        categories = [_described(each, True) for each in layout.categories]
        self._columns = [_described(each, False) for each in numeric] + categories
        self._levels: dict[str, set[str]] = {each["stored_as"]: set() for each in categories}
        fields = [(each["stored_as"], pa.string() if each["is_category"] else pa.float64()) for each in self._columns]
        self.schema = pa.schema([*POSITION_SCHEMA, *fields])

    def batches(self) -> Iterator[pa.RecordBatch]:
        layout, phenotypes = self._layout, self._phenotypes
        conditions = {**layout.include, **self._stated}
        number_columns = [*layout.x, *layout.y, *(measurement.column for measurement in layout.features)]
        class_columns = [measurement.column for measurement in layout.categories]
        wanted = [*number_columns, *class_columns, *self._images.columns.values(), *conditions, *phenotypes.columns]
        for batch in _without_totals(self._table, wanted):
            for column, values in self._seen.items():
                values.update(_distinct(batch.text(column)))
            kept = np.ones(len(batch.row_numbers), dtype=bool)
            for column, condition in conditions.items():
                kept &= meets(batch, column, condition)
            keys, rows = self._images.keys(batch, kept), batch.where(kept)
            numbers = {column: rows.numbers(column) for column in dict.fromkeys(number_columns)}
            calls, classes = phenotypes.values(rows), list(map(rows.text, class_columns))
            for levels, text in zip(self._levels.values(), classes, strict=True):
                levels.update(_distinct(text) if len(levels) < 10 * MAX_LEVELS else [])
            arrays = [keys[kept], rows.row_numbers, *map(numbers.get, number_columns), *calls, *classes]
            yield pa.record_batch(arrays, schema=self.schema)

    def summary(self) -> CellFile:
        """Once all the batches have been taken."""
        unmet = _unmet_markers(self._source, self._offered, self._phenotypes) | {
            f"include > {column}: no cell has the value {value!r}": listing(sorted(values), most=12)
            for column, values in self._seen.items()
            for value in absent_values(self._stated[column], values)
        }
        return CellFile(
            detect_format(self._table, self._source),
            self._layout.in_microns,
            self._images.found(self._table.label),
            self._columns,
            {category: sorted(levels) for category, levels in self._levels.items()},
            unmet,
        )


def _distinct(text: pa.Array) -> list[str]:
    return [value for value in text.unique().to_pylist() if value is not None]


def _without_totals(table: Table, columns: list[str]) -> Iterator[Rows]:
    """A row of sums or means that was added in a spreadsheet would pass for a cell."""
    key = next(column for column in table.columns if not table.is_repeated(column) or column in columns)
    return (batch.without_footer(key) for batch in table.batches([*columns, key]))


@cache
def stored_as(name: str, *, is_category: bool = False) -> str:
    """A safe column name, so that users' text is only ever a value in SQL until the final view."""
    return f"{'c' if is_category else 'f'}_{digest(compact(name))[:12]}"


def _described(measurement: Measurement, is_category: bool) -> dict[str, Any]:
    return {
        "stored_as": stored_as(measurement.name, is_category=is_category),
        "header": measurement.column,
        "feature": measurement.name,
        "marker": measurement.marker,
        "is_category": is_category,
    }


def _unmet_markers(source: CellSource, offered: Layout, phenotypes: Phenotypes) -> dict[str, str]:
    if not (source.markers or source.phenotypes):
        return {}
    known = {name for each in offered.features for name in spellings(each)}
    markers = listing(dict.fromkeys(each.marker or each.name for each in offered.features), most=20)
    unmet = [f"markers: there is no marker {old!r}" for old in source.markers if skeleton(old) not in known]
    unmet += [f"phenotypes: no cell has a call of {marker!r}" for marker in sorted(phenotypes.unseen)]
    return dict.fromkeys(unmet, markers)


class _ImageIndex:
    """Gives each image of a file a key. Image names may restart for each patient, slide or batch."""

    def __init__(self, file_key: str, columns: Mapping[str, str]) -> None:
        self._file_key, self.columns = file_key, columns
        self._images: dict[int, dict[str, Any]] = {}

    def keys(self, rows: Rows, kept: np.ndarray) -> np.ndarray:
        """Each row's image. The rows that are not `kept` are counted."""
        texts = {part: rows.text(column).fill_null("") for part, column in self.columns.items()}
        if "patient" in texts and (index := pc.index(texts["patient"].filter(kept), "").as_py()) >= 0:
            place = rows.where(kept).place(index, self.columns["patient"])
            raise StudyError(f"{place} is empty. Every cell needs a patient.")
        numbers = np.zeros(len(kept), dtype=np.int64)
        for encoded in (text.dictionary_encode() for text in texts.values()):
            numbers = pd.factorize(numbers * len(encoded.dictionary) + encoded.indices.to_numpy())[0]
        firsts = np.unique(numbers, return_index=True)[1]
        keys = []
        for first, filtered in zip(firsts, np.bincount(numbers[~kept], minlength=len(firsts)), strict=True):
            image = self._image({part: text[first].as_py() for part, text in texts.items()}, rows, first)
            image["filtered_count"] += int(filtered)
            keys.append(image["raw_image_key"])
        return np.array(keys, dtype=np.int64)[numbers]

    def _image(self, parts: dict[str, str], rows: Rows, index: int) -> dict[str, Any]:
        if len(self._images) > MAX_IMAGES:
            raise StudyError(
                f"{rows.table.label} has more than {MAX_IMAGES:,} images, going by the columns "
                f"{listing(self.columns.values())}. Check `image:` and `patient:` in study.yml."
            )
        key = int(digest([self._file_key, *map(fold, parts.values())])[:15], 16)
        about = {"raw_image_key": key, "first_row": int(rows.row_numbers[index]), "filtered_count": 0}
        return self._images.setdefault(key, {"image": "", "patient": ""} | parts | about)

    def found(self, label: str) -> list[dict[str, Any]]:
        images = list(self._images.values())
        unnamed = [image["first_row"] for image in images if not image["image"]]
        if 0 < len(unnamed) < len(images):
            raise StudyError(
                f"{label}, row {min(unnamed)}, column {self.columns['image']!r} is empty while other rows name an "
                "image. Fill it in for every cell."
            )
        return images

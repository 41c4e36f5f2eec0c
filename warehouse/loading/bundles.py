"""Keep what was read from cell tables, so that each is read once.

A bundle is a Parquet file with the cells of one large table, or of many small ones that have the same columns. A JSON
file of the same name, written after it, says what each table held. Without that the Parquet file counts for nothing.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.loading.images import microns_per_unit
from warehouse.loading.inventory import CellTable
from warehouse.loading.profile import profile_images
from warehouse.progress import progress
from warehouse.readers.cells import POSITION_SCHEMA, read_cells
from warehouse.storage import digest, read_json, replacing, write_json
from warehouse.study import Study

# Reading a tiny file is mostly Python, which threads only slow. Huge ones side by side would take much memory.
_THREADS, _TINY_BYTES, _HUGE_BYTES = 3, 200_000, 200_000_000
_MOST_TABLES, _MOST_BYTES = 250, 32_000_000
_ROW_GROUP_BYTES = 8_000_000
_EMPTY = "none.parquet"

Write = Callable[[pa.RecordBatch], None]


@dataclass(frozen=True)
class Stored:
    """A cell table as it was read. `file` is its `CellFile`, with a profile of each image."""

    bundle: Path
    file: dict[str, Any]

    @property
    def image_keys(self) -> list[int]:
        return [image["raw_image_key"] for image in self.file["images"]]

    def cells(self, columns: Collection[str]) -> pa.Table:
        return _cells_of(self.bundle, self.image_keys, list({"raw_image_key", *columns}))


class Bundles:
    def __init__(self, study: Study) -> None:
        self._folder, self._spill = study.raw / "cells", study.internal / "spill"
        self.stored = {
            key: Stored(bundle, file)
            for bundle in self._folder.glob("[!.]*.parquet")
            for key, file in read_json(bundle.with_suffix(".json")).items()
        }
        """By the key of the cell table."""

    def add(self, tables: Sequence[CellTable]) -> None:
        # A pattern that matches no file is an error in DuckDB, so there is always this one.
        with _writer(self._folder / _EMPTY, POSITION_SCHEMA):
            pass
        sizes = [table.path.stat().st_size for table in tables]
        is_threaded = sum(sizes) > _TINY_BYTES * len(sizes) and max(sizes) < _HUGE_BYTES
        with (
            duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(self._spill)}) as scratch,
            ThreadPoolExecutor(_THREADS if is_threaded else 1) as pool,
        ):
            groups = _grouped(tables)
            results = pool.map(lambda group: self._read(group, scratch), groups)
            for table in progress(tables, "Reading cell tables"):
                while table.key not in self.stored:
                    self.stored |= next(results)

    def keep_only(self, keys: Collection[str]) -> None:
        """Delete what was read from any other table, and what a crash left behind."""
        kept: dict[Path, dict[str, Stored]] = {}
        for key in keys:
            kept.setdefault(self.stored[key].bundle, {})[key] = self.stored[key]
        for bundle in kept.keys() & {each.bundle for key, each in self.stored.items() if key not in keys}:
            cells = _cells_of(bundle, [key for each in kept[bundle].values() for key in each.image_keys])
            bundle.with_suffix(".json").unlink()
            with _writer(bundle, cells.schema) as write:
                for batch in cells.to_batches():
                    write(batch)
            _describe(bundle, {key: each.file for key, each in kept[bundle].items()})
        for path in sorted(self._folder.iterdir()):
            if path.name != _EMPTY and path.with_suffix(".parquet") not in kept:
                path.unlink()

    def _read(self, tables: Sequence[CellTable], scratch: duckdb.DuckDBPyConnection) -> dict[str, Stored]:
        name = digest([table.key for table in tables])
        writers: dict[tuple[str, ...], tuple[Path, Write]] = {}
        files: dict[Path, dict[str, dict[str, Any]]] = {}
        with ExitStack() as stack:
            for table in tables:
                with read_cells(table.path, table.label, table.source, table.key) as reader:
                    columns = tuple(reader.schema.names)
                    if columns not in writers:
                        path = self._folder / f"{name}-{len(writers)}.parquet"
                        writers[columns] = path, stack.enter_context(_writer(path, reader.schema))
                    bundle, write = writers[columns]
                    for batch in reader.batches():
                        write(batch)
                    file = files.setdefault(bundle, {})[table.key] = vars(reader.summary())
                microns_per_unit(table, file)
        for bundle, held in files.items():
            with scratch.cursor() as own:
                profiles = profile_images(own, bundle)
            for image in (image for file in held.values() for image in file["images"]):
                image |= profiles.get(image["raw_image_key"], {})
            _describe(bundle, held)
        return {key: Stored(bundle, file) for bundle, held in files.items() for key, file in held.items()}


def _grouped(tables: Sequence[CellTable]) -> list[list[CellTable]]:
    """Each table once, in order. A large one is alone in its group."""
    groups: list[list[CellTable]] = []
    size, seen = 0, set()
    for table in tables:
        if table.key not in seen:
            seen.add(table.key)
            size += (own := table.path.stat().st_size)
            if not groups or size > _MOST_BYTES or len(groups[-1]) == _MOST_TABLES:
                groups.append([])
                size = own
            groups[-1].append(table)
    return groups


@contextmanager
def _writer(bundle: Path, schema: pa.Schema) -> Iterator[Write]:
    """Gathers small batches into row groups of a useful size."""
    waiting: list[pa.RecordBatch] = []
    size = 0
    categories = [field.name for field in schema if field.type == pa.string()]
    with (
        replacing(bundle) as partial,
        pq.ParquetWriter(partial, schema, use_dictionary=categories, write_statistics=["raw_image_key"]) as parquet,
    ):

        def write(batch: pa.RecordBatch) -> None:
            nonlocal size
            waiting.append(batch)
            size += 8 * batch.num_rows * batch.num_columns
            if size >= _ROW_GROUP_BYTES:
                parquet.write_table(pa.Table.from_batches(waiting))
                waiting.clear()
                size = 0

        yield write
        if size:
            parquet.write_table(pa.Table.from_batches(waiting))


def _describe(bundle: Path, files: dict[str, dict[str, Any]]) -> None:
    write_json(bundle.with_suffix(".json"), files, indent=None)


def _cells_of(bundle: Path, image_keys: list[int], columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(bundle) as parquet:
        cells = parquet.read(columns)
    return cells.filter(pc.is_in(cells["raw_image_key"], pa.array(image_keys, pa.int64())))

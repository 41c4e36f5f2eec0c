"""Parquet files."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.readers.table import HEAD_ROWS

SUFFIXES = (".parquet", ".pq")
BATCH_ROWS = 131_072


class Parquet:
    usual_decimal: str | None = "."

    def __init__(self, path: Path) -> None:
        self._path = path
        with pq.ParquetFile(path) as file:
            self.header: list[str] = file.schema_arrow.names

    @cached_property
    def head(self) -> list[list[str]]:
        with pq.ParquetFile(self._path, pre_buffer=False) as file:
            first = next(file.iter_batches(HEAD_ROWS), None)
        rows = zip(*(column.to_pylist() for column in first.columns), strict=True) if first else []
        return [["" if value is None else str(value) for value in row] for row in rows]

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        names = [self.header[position] for position in positions]
        done = 0
        # Buffering ahead would keep the whole file in memory.
        with pq.ParquetFile(self._path, pre_buffer=False) as file:
            for batch in file.iter_batches(BATCH_ROWS, columns=names):
                yield np.arange(len(batch)) + done + 1, [plain(batch[name]) for name in names]
                done += len(batch)


def plain(column: pa.Array) -> pa.Array:
    """Numbers as they are, with null for NaN, and anything else as ordinary text."""
    if pa.types.is_floating(column.type):
        is_missing = column.is_null(nan_is_null=True)
        return pc.if_else(is_missing, None, column) if is_missing.true_count else column
    return column if pa.types.is_integer(column.type) else column.cast(pa.string())

"""An AnnData file as one table: `obs`, then the spatial coordinates, then a column for each variable of `X`."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from warehouse.errors import StudyError
from warehouse.readers.parquet import plain
from warehouse.readers.table import HEAD_ROWS

SUFFIXES = (".h5ad",)
SPATIAL = ("spatial_x", "spatial_y")
BATCH_VALUES = 4_000_000


class H5ad:
    usual_decimal: str | None = "."

    def __init__(self, path: Path, label: str) -> None:
        self._path, self._label = path, label
        with self._open() as data:
            self._obs = data.obs.copy()
            self._has_matrix = "X" in data.file
            self.variables: list[str] = list(map(str, data.var_names)) if self._has_matrix else []
            if key := next((key for key in ("spatial", "X_spatial") if key in data.obsm), None):
                self._obs[list(SPATIAL)] = np.asarray(data.obsm[key])[:, :2]
        self.annotations: list[str] = list(map(str, self._obs.columns))
        self.header = [*self.annotations, *self.variables]

    @cached_property
    def head(self) -> list[list[str]]:
        """Only `obs`: the variables are known to be numbers."""
        first = self._obs.head(HEAD_ROWS).astype(object)
        return first.where(first.notna(), "").astype(str).to_numpy().tolist()

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        step, first_variable = max(1, BATCH_VALUES // len(self.header)), len(self.annotations)
        with self._open() as data:
            for start in range(0, len(self._obs), step):
                obs = self._obs[start : start + step]
                block = data.X[start : start + len(obs)] if self._has_matrix else np.empty(0)
                block = block if isinstance(block, np.ndarray) else block.toarray()
                columns = (
                    obs.iloc[:, position] if position < first_variable else block[:, position - first_variable]
                    for position in positions
                )
                yield np.arange(len(obs)) + start + 1, [plain(pa.array(each, from_pandas=True)) for each in columns]

    @contextmanager
    def _open(self) -> Iterator[Any]:
        import anndata  # Takes a second, which only such files should cost.

        try:
            # It warns of repeated cell names and of older layouts, neither of which matters here.
            with warnings.catch_warnings(action="ignore"):
                data = anndata.read_h5ad(self._path, backed="r")
        except (KeyError, TypeError, ValueError) as error:
            raise StudyError(f"{self._label} is not an AnnData file: {error}") from None
        try:
            yield data
        finally:
            data.file.close()

"""From the warehouse to a file of tiles, in memory that does not grow with the cohort.

The views of cells, features and edges can only be scanned whole, in no useful order. So one scan of each deals its rows
into chunks of consecutive tiles on disk, and each chunk is then put in order in memory.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import torch

from models_ml.networks.scratch import ScratchFile
from models_ml.networks.tile_file import TileFile
from models_ml.networks.tiles import Tiles

CHUNK_VALUES = 8_000_000
_SCAN_VALUES = 2_000_000
# A cell's position and edges take about the room of this many features.
_OTHER_VALUES = 30

# In an order that no file's order of rows or columns can change.
_CELLS = """(
    select cells.*, image_number << 32 | tile_number as tile_code
    from cells join (select image_id, row_number() over (order by patient_id, image_id) as image_number from images)
        using (image_id)
)"""
_TILES = f"""
    select patient_id, tile_id, tile_code, count(*) as cells, max(cell_key) as last_key
    from {_CELLS} group by all order by tile_code
"""


class _Chunks:
    """Columns whose rows are added in any order, and read back a chunk at a time."""

    def __init__(self, folder: Path | None) -> None:
        self._file = ScratchFile(folder)
        self._places: dict[int, list[list[slice]]] = defaultdict(list)

    def add(self, chunks: np.ndarray, *columns: np.ndarray) -> None:
        self._empty = [column[:0].copy() for column in columns]
        for chunk in pd.unique(chunks).tolist():
            rows = np.flatnonzero(chunks == chunk)
            self._places[chunk].append([self._file.append(column[rows]) for column in columns])

    def read(self, chunk: int) -> list[np.ndarray]:
        """Nothing at all if the chunk has no rows."""
        if chunk not in self._places:
            return []
        with self._file.mapped() as mapped:
            columns = [bytearray().join(mapped[at] for at in each) for each in zip(*self._places[chunk], strict=True)]
        return [
            np.frombuffer(content, empty.dtype).reshape(-1, *empty.shape[1:])
            for content, empty in zip(columns, self._empty, strict=True)
        ]


def load_tiles(connection: duckdb.DuckDBPyConnection, features: Sequence[str]) -> tuple[TileFile, pd.DataFrame]:
    """The tiles, and each one's `patient_id` and `tile_id`."""
    own = connection.sql("select path from duckdb_databases() where database_name = current_database()")
    (path,) = own.fetchall()[0]
    folder = Path(path).parent if path else None
    cells, values, edges = _Chunks(folder), _Chunks(folder), _Chunks(folder)
    width = len(features) + _OTHER_VALUES
    rows = _SCAN_VALUES // width + 1
    with _small_cache(connection, len(features)):
        tiles = connection.sql(_TILES).df()
        codes, sizes = tiles["tile_code"].to_numpy(), tiles["cells"].to_numpy()
        chunk_of_tile = sizes.cumsum() * width // CHUNK_VALUES
        chunk_of_key = np.zeros(tiles["last_key"].max() + 1, np.min_scalar_type(chunk_of_tile[-1]))
        for batch in connection.sql(f"select cell_key, tile_code, x_um, y_um from {_CELLS}").to_arrow_reader(rows):
            keys, code, x, y = (column.to_numpy() for column in batch.columns)
            chunk_of_key[keys] = chunk_of_tile[codes.searchsorted(code)]
            cells.add(chunk_of_key[keys], keys, code, np.column_stack([x, y]))
        for batch in connection.table("cell_features").to_arrow_reader(rows) if features else []:
            keys, matrix = batch["cell_key"].to_numpy(), batch.select(features).to_tensor(null_to_nan=True).to_numpy()
            values.add(chunk_of_key[keys], keys, matrix.astype(np.float32))
        for batch in connection.sql("select src, dst, weight::float from cell_edges").to_arrow_reader(
            _SCAN_VALUES // 8
        ):
            src, dst, weights = (column.to_numpy() for column in batch.columns)
            inside = chunk_of_key[src] == chunk_of_key[dst]
            edges.add(chunk_of_key[src[inside]], src[inside], dst[inside], weights[inside])
    parts = (
        _ordered(cells.read(chunk), values.read(chunk), edges.read(chunk), sizes[chunk_of_tile == chunk])
        for chunk in pd.unique(chunk_of_tile).tolist()
    )
    return TileFile(parts, folder), tiles[["patient_id", "tile_id"]]


def _ordered(cells: list[np.ndarray], values: list[np.ndarray], edges: list[np.ndarray], sizes: np.ndarray) -> Tiles:
    """By tile, then position; cells at one point by a sum of their features."""
    keys, codes, positions = cells
    features = values[1][pd.Index(values[0]).get_indexer(keys)] if values else np.zeros((len(keys), 0), np.float32)
    factors = np.arange(2, features.shape[1] + 2, dtype=np.float32) ** 0.5
    order = np.lexsort((np.einsum("cf,f->c", np.nan_to_num(features), factors), *positions.T[::-1], codes))
    tiles = Tiles.from_cells(*map(torch.from_numpy, (features[order], positions[order], sizes)))
    if not edges:
        return tiles
    src, dst, weights = edges
    places = pd.Index(keys[order])
    ends = np.column_stack([places.get_indexer(src), places.get_indexer(dst)])
    return tiles.with_edges(torch.from_numpy(ends), torch.from_numpy(weights))


@contextmanager
def _small_cache(connection: duckdb.DuckDBPyConnection, features: int) -> Iterator[None]:
    """DuckDB would keep all that it scans. Each of its threads needs a block or two of every column."""
    (threads,) = connection.sql("select current_setting('threads')").fetchall()[0]
    connection.execute(f"set threads = {min(threads, 4)}; set memory_limit = '{400 + 4 * features}MB'")
    try:
        yield
    finally:
        connection.execute(f"set threads = {threads}; reset memory_limit")

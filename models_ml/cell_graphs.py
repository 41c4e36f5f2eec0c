"""A cohort's cell graphs, and reading them from the warehouse."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import duckdb
import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from models_ml.networks.tiles import Tiles


@dataclass(frozen=True)
class CellGraphs:
    tiles: "Tiles"
    owners: pd.DataFrame
    """`patient_id` and `tile_id` of each tile."""
    features: list[str]
    radius_um: float

    def only(self, ids: pd.Index) -> Self:
        import torch

        chosen = np.flatnonzero(self.owners["patient_id"].isin(ids))
        owners = self.owners.iloc[chosen].reset_index(drop=True)
        return replace(self, tiles=self.tiles.select(torch.from_numpy(chosen)), owners=owners)


def load_graphs(connection: duckdb.DuckDBPyConnection) -> CellGraphs | None:
    import torch

    from models_ml.networks.tiles import Tiles

    # In an order that no file's order of rows or columns can change.
    cells = connection.sql("""
        select cell_key, x_um, y_um, image_number, tile_number
        from cells join (select image_id, row_number() over (order by patient_id, image_id) as image_number from images)
            using (image_id)
    """).fetchnumpy()
    if not len(cells["cell_key"]):
        return None
    names = sorted(connection.table("cell_features").columns[1:], key=str.casefold)
    features = _feature_matrix(connection, names, cells["cell_key"].max() + 1)
    order = _cell_order(cells, features)
    keys = cells["cell_key"][order]

    owners = connection.sql("""
        select patient_id, tile_id, count(*) as cells from cells
        group by patient_id, image_id, tile_number, tile_id order by patient_id, image_id, tile_number
    """).df()
    positions = np.column_stack([cells["x_um"], cells["y_um"]])[order]
    tiles = Tiles.from_cells(*map(torch.from_numpy, (features[keys], positions, owners.pop("cells").to_numpy())))

    places = np.zeros(len(features), np.int32)
    places[keys] = np.arange(len(keys))
    edges = connection.sql(
        "select src::integer as src, dst::integer as dst, weight::float as weight from cell_edges"
    ).fetchnumpy()
    ends = np.column_stack([places[edges["src"]], places[edges["dst"]]])
    tiles = tiles.with_edges(torch.from_numpy(ends), torch.from_numpy(edges["weight"]))
    return CellGraphs(tiles, owners, names, connection.sql("select max(radius_um) from images").fetchall()[0][0])


def _feature_matrix(connection: duckdb.DuckDBPyConnection, names: Sequence[str], rows: int) -> np.ndarray:
    """A row for each cell key."""
    features = np.zeros((rows, len(names)), np.float32)
    for batch in connection.table("cell_features").to_arrow_reader(65_536) if names else []:
        features[batch["cell_key"].to_numpy()] = batch.select(names).to_tensor(null_to_nan=True).to_numpy()
    return features


def _cell_order(cells: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    """By tile, then position; cells at one point by a sum of their features."""
    tie_break = np.einsum(
        "cf,f->c", np.nan_to_num(features), np.arange(2, features.shape[1] + 2, dtype=np.float32) ** 0.5
    )
    tile = cells["image_number"] << 32 | cells["tile_number"]
    return np.lexsort((tie_break[cells["cell_key"]], cells["y_um"], cells["x_um"], tile))

"""A cohort's cell graphs. torch is imported only once there are some."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from operator import methodcaller
from typing import TYPE_CHECKING, Self

import duckdb
import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from models_ml.networks.tiles import Tiles, TileSource


@dataclass(frozen=True)
class CellGraphs:
    tiles: "TileSource"
    owners: pd.DataFrame
    """`patient_id` and `tile_id` of each tile."""
    features: list[str]
    radius_um: float

    def only(self, ids: pd.Index) -> Self:
        import torch

        chosen = np.flatnonzero(self.owners["patient_id"].isin(ids))
        owners = self.owners.iloc[chosen].reset_index(drop=True)
        return replace(self, tiles=self.tiles.select(torch.from_numpy(chosen)), owners=owners)

    def without(self, features: Collection[str]) -> Self:
        kept = [place for place, name in enumerate(self.features) if name not in features]
        tiles = self.tiles.changed(methodcaller("with_features", kept))
        return replace(self, tiles=tiles, features=[self.features[place] for place in kept])

    def shuffled(self, seed: int) -> Self:
        """Each image keeps its cells and its places, but which cell is where is drawn at random."""
        import torch

        from models_ml.networks.tile_file import TileFile

        images = self.owners.groupby(self.owners["tile_id"].str.rpartition("#")[0], sort=False).size()
        rng = np.random.default_rng(seed)

        def parts() -> Iterator["Tiles"]:
            for index in torch.arange(len(self.tiles)).split(images.tolist()):
                image = self.tiles.read(index)
                cells = image.features[image.is_cell]
                image.features[image.is_cell] = cells[rng.random(len(cells)).argsort(kind="stable")]
                yield image

        return replace(self, tiles=TileFile(parts(), self.tiles.folder))


def load_graphs(connection: duckdb.DuckDBPyConnection) -> CellGraphs | None:
    """The tiles go to a temporary file beside the warehouse, which lasts as long as anything refers to it."""
    from models_ml.tile_loading import load_tiles

    (radius_um,) = connection.sql("select max(radius_um) from images where cell_count > 0").fetchall()[0]
    if radius_um is None:
        return None
    features = sorted(connection.table("cell_features").columns[1:], key=str.casefold)
    return CellGraphs(*load_tiles(connection, features), features, radius_um)

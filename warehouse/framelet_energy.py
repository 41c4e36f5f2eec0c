"""The framelet decomposition of a study's whole-image graphs."""

from collections.abc import Sequence

import duckdb
import numpy as np
import pandas as pd

from warehouse.errors import StudyError
from warehouse.progress import progress
from warehouse.run_files import add_record
from warehouse.statistics.framelets import band_names, decompose, laplacian
from warehouse.study import Study

_CELLS_A_BLOCK, _VALUES_AT_ONCE = 500_000, 16_000_000


def feature_names(connection: duckdb.DuckDBPyConnection) -> list[str]:
    return connection.table("cell_features").columns[1:]


class ImageGraphs:
    """Some images as one graph. Its cells go image by image, and tile by tile so that neighbours are near in memory."""

    def __init__(self, connection: duckdb.DuckDBPyConnection, image_ids: Sequence[str]) -> None:
        self._connection, self._image_ids = connection, np.array(image_ids, object)
        chosen = "select unnest($ids) as image_id, unnest(range(len($ids)))::integer as image"
        query = f"select cell_key, image, x_um, y_um from cells join ({chosen}) using (image_id)"
        self._cells = connection.execute(f"{query} order by image, tile_number, cell_key", {"ids": [*image_ids]}).df()
        keys = self._cells["cell_key"]
        self._span = f"between {keys.min():d} and {keys.max():d}"
        self._first_key, self._places = keys.min(), np.full(keys.max() - keys.min() + 1, -1, np.int32)
        self._places[keys - self._first_key] = np.arange(len(keys))
        self._sizes = np.bincount(self._cells["image"], minlength=len(image_ids))
        self._starts = self._sizes.cumsum() - self._sizes
        self._operator = laplacian(len(keys), *self._edges())

    def cells(self) -> pd.DataFrame:
        """`cell_key`, `image_id`, `x_um` and `y_um`."""
        return self._cells.assign(image=self._image_ids.repeat(self._sizes)).rename(columns={"image": "image_id"})

    def coefficients(self, features: Sequence[str], levels: int) -> np.ndarray:
        """(bands, cells, features) of each feature less its mean over the image.

        A missing value counts as the mean, and a feature that a whole image lacks gives NaN.
        """
        signals = self._values(features)
        is_missing = np.isnan(signals)
        # Less the least value first, so that a constant feature leaves no rounding error to pass for energy.
        signals -= np.fmin.reduceat(signals, self._starts).repeat(self._sizes, axis=0)
        signals[is_missing] = 0
        known = np.add.reduceat(~is_missing, self._starts, dtype=int)
        signals -= (np.add.reduceat(signals, self._starts) / known.clip(1)).repeat(self._sizes, axis=0)
        signals[is_missing] = 0
        bands = decompose(self._operator, signals, levels)
        bands[:, (known == 0).repeat(self._sizes, axis=0)] = np.nan
        return bands

    def energies(self, features: Sequence[str], levels: int) -> pd.DataFrame:
        """`band`, `image_id`, `feature` and `energy`."""
        parts, at_once = [], max(1, _VALUES_AT_ONCE // (len(self._cells) * (levels + 1)))
        for start in range(0, len(features), at_once):
            bands = self.coefficients(features[start : start + at_once], levels)
            parts.append(np.add.reduceat(np.square(bands, out=bands), self._starts, axis=1))
        names = {"band": band_names(levels), "image_id": self._image_ids, "feature": features}
        index = pd.MultiIndex.from_product(list(names.values()), names=list(names))
        return pd.DataFrame({"energy": np.concatenate(parts, axis=2).ravel()}, index).reset_index()

    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        query = f"select src, dst, weight from cell_edges where src {self._span} and dst {self._span}"
        ends, weights = [np.empty((0, 2), np.int32)], [np.empty(0)]
        for batch in self._connection.sql(query).to_arrow_reader():
            src, dst, weight = (column.to_numpy() for column in batch.columns)
            places = self._places[np.column_stack([src, dst]) - self._first_key]
            is_own = places[:, 0] >= 0
            ends.append(places[is_own])
            weights.append(weight[is_own])
        return np.concatenate(ends), np.concatenate(weights)

    def _values(self, features: Sequence[str]) -> np.ndarray:
        rows = self._connection.table("cell_features").filter(f"cell_key {self._span}")
        numbers = [rows.columns.index(name) + 1 for name in ["cell_key", *features]]
        values = np.empty((len(self._cells), len(features)))
        for batch in rows.select(", ".join(f"#{number}" for number in numbers)).to_arrow_reader():
            places = self._places[batch["cell_key"].to_numpy() - self._first_key]
            is_own = places >= 0
            values[places[is_own]] = batch.select(features).to_tensor(null_to_nan=True).to_numpy()[is_own]
        return values


def record_energies(study: Study, levels: int) -> None:
    """For every image and feature. The mart `framelet_energy` shows them after the next build."""
    with study.connect() as connection:
        features = feature_names(connection)
        images = connection.table("images").order("key_offset, image_id").df()
        if images.empty or not features:
            raise StudyError("Framelets need cells with features. Add `cells:` to study.yml.")
        query = "select fingerprint from intermediate.int_fingerprints where input = 'graphs'"
        fingerprint = connection.sql(query).fetchall()[0][0]
        blocks = images.groupby(images["cell_count"].cumsum() // _CELLS_A_BLOCK)["image_id"].agg(list)
        parts = [ImageGraphs(connection, block).energies(features, levels) for block in progress(blocks, "Framelets")]
    about = images[["image_id", "patient_id"]].assign(cells=images["cell_count"], fingerprint=fingerprint)
    frame = pd.concat(parts).merge(about)
    add_record(study, "framelets", frame, "study")

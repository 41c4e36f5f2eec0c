"""The framelet decomposition of a study's whole-image graphs."""

from collections.abc import Iterator, Sequence

import duckdb
import numpy as np
import pandas as pd

from warehouse.errors import StudyError
from warehouse.progress import progress
from warehouse.run_files import add_record
from warehouse.statistics.framelets import band_names, decompose, laplacian
from warehouse.study import Study

_VALUES_A_BLOCK = 10_000_000


def feature_names(connection: duckdb.DuckDBPyConnection) -> list[str]:
    return connection.table("cell_features").columns[1:]


def image_coefficients(
    connection: duckdb.DuckDBPyConnection, image_ids: Sequence[str], features: Sequence[str], levels: int
) -> Iterator[tuple[str, pd.DataFrame, np.ndarray]]:
    """Each image's ID, its cells, and (bands, cells, features) of each feature less its mean over the image.

    A missing value counts as the mean, and a feature that the whole image lacks gives NaN.
    """
    chosen = {"images": list(image_ids)}
    own = "(select cell_key, image_id, x_um, y_um from cells where image_id in (select unnest($images)))"
    cells = connection.execute(f"from {own} order by cell_key", chosen).df()
    values = connection.execute(f"from cell_features semi join {own} using (cell_key) order by cell_key", chosen).df()
    edges = connection.execute(f"from cell_edges semi join {own} as own on src = own.cell_key", chosen).df()
    edges_of = edges.groupby(cells["image_id"].to_numpy()[cells["cell_key"].searchsorted(edges["src"])]).indices
    for image_id, rows in cells.groupby("image_id").indices.items():
        own_cells, own_edges = cells.iloc[rows], edges.iloc[edges_of.get(image_id, [])]
        ends = own_cells["cell_key"].searchsorted(own_edges[["src", "dst"]].to_numpy())
        operator = laplacian(len(rows), ends, own_edges["weight"].to_numpy())
        signals = values.iloc[rows][list(features)]
        centred = np.ascontiguousarray((signals - signals.mean()).fillna(0))
        yield image_id, own_cells, np.where(signals.notna().any(), decompose(operator, centred, levels), np.nan)


def record_energies(study: Study, levels: int) -> None:
    """For every image and feature. The mart `framelet_energy` shows them after the next build."""
    parts = []
    with study.connect() as connection:
        features, images = feature_names(connection), connection.table("images").order("key_offset").df()
        if images.empty or not features:
            raise StudyError("Framelets need cells with features. Add `cells:` to study.yml.")
        query = "select fingerprint from intermediate.int_fingerprints where input = 'graphs'"
        fingerprint = connection.sql(query).fetchall()[0][0]
        blocks = images["cell_count"].cumsum() * len(features) // _VALUES_A_BLOCK
        for block in progress(images.groupby(blocks)["image_id"].agg(list), "Framelets"):
            for image_id, cells, bands in image_coefficients(connection, block, features, levels):
                energies = pd.DataFrame((bands**2).sum(axis=1), pd.Index(band_names(levels), name="band"), features)
                long = energies.rename_axis(columns="feature").stack(future_stack=True).rename("energy").reset_index()
                parts.append(long.assign(image_id=image_id, cells=len(cells)))
    frame = pd.concat(parts).merge(images[["image_id", "patient_id"]]).assign(fingerprint=fingerprint)
    add_record(study, "framelets", frame, "study")

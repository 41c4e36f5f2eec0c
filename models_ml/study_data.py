"""Read what a model needs from the warehouse, all at once, so that training holds no lock on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import numpy as np
import pandas as pd

from models_ml.patients import CellGraphs, Patients
from models_ml.plugin import Predictor
from warehouse.errors import StudyError


@dataclass(frozen=True)
class StudyData:
    patients: Patients
    """Everyone, external patients too."""
    outcomes: pd.DataFrame
    """Of development patients only."""
    splits: pd.DataFrame
    external_ids: pd.Index


def input_fingerprints(connection: duckdb.DuckDBPyConnection, predictor: Predictor, endpoint: str) -> dict[str, str]:
    present = dict(connection.sql("select input, fingerprint from intermediate.int_fingerprints").fetchall())
    if f"outcomes/{endpoint}" not in present:
        raise StudyError(f"No development patient has both a time and a status for endpoint {endpoint!r}.")
    names = ["cohorts", f"outcomes/{endpoint}", f"splits/{endpoint}", *predictor.inputs]
    names += [f"labels/{predictor.scheme}"] if predictor.scheme else []
    for name in names:
        if name not in present:
            raise StudyError(f"This model needs {name}, which the study does not have.")
    return {name: present[name] for name in names}


def load_study_data(connection: duckdb.DuckDBPyConnection, inputs: Sequence[str], endpoint: str) -> StudyData:
    roles = connection.sql("select patient_id, cohort_role from patients order by all").df().set_index("patient_id")
    ids = roles.index
    tables = {name: _table(connection, name).reindex(ids) for name in inputs if name != "graphs"}
    outcomes = connection.execute(
        """
        select patient_id, time_months, event,
            max(label) filter (scheme = 'binary') as binary, max(label) filter (scheme = 'ternary') as ternary
        from outcomes join labels using (patient_id, endpoint) semi join splits using (patient_id, endpoint)
        where endpoint = ? group by all order by patient_id
        """,
        [endpoint],
    ).df()
    splits = connection.execute(
        "select repeat, fold, patient_id, role from splits where endpoint = ? order by all", [endpoint]
    ).df()
    patients = Patients(ids, tables, _graphs(connection) if "graphs" in inputs else None)
    return StudyData(patients, outcomes.set_index("patient_id"), splits, ids[roles["cohort_role"] == "external"])


def _table(connection: duckdb.DuckDBPyConnection, name: str) -> pd.DataFrame:
    if name == "stage":
        stage = connection.sql("""
            select patient_id, stage_basis, stage_order, t_order as T, n_order as N, m_order as M from patients
        """).df()
        columns = {"group": ["stage_order"], "tnm": ["T", "N", "M"]}.get(stage["stage_basis"].dropna().max(), [])
        return stage.set_index("patient_id")[columns].astype(float)
    if name == "covariates":
        long = connection.sql("select * from covariates").df()
        parts = [
            long.dropna(subset=kind).pivot(index="patient_id", columns="covariate", values=kind)
            for kind in ("value_number", "value_text")
        ]
        return pd.concat(parts, axis="columns")
    long = connection.execute("select * from patient_features where feature_set = ?", [name.partition("/")[2]]).df()
    return long.pivot(index="patient_id", columns="feature", values="value")


def _graphs(connection: duckdb.DuckDBPyConnection) -> CellGraphs | None:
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

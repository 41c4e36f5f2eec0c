"""A cohort's lung graphs and tumour crops, and reading them from the warehouse."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import duckdb
import numpy as np
import pandas as pd

from warehouse.errors import StudyError, listing

NODES = 10
SCAN_INPUTS = ("lung_graphs", "tumour_crops")


@dataclass(frozen=True)
class LungGraphs:
    ids: pd.Index
    features: np.ndarray
    """(patients, nodes, features), as the encoder gave them."""
    adjacency: np.ndarray
    """(patients, nodes, nodes), boolean and symmetric."""

    def only(self, ids: pd.Index) -> Self:
        """Those of `ids` who have a graph, in that order."""
        rows = self.ids.get_indexer(ids)
        rows = rows[rows >= 0]
        return type(self)(self.ids[rows], self.features[rows], self.adjacency[rows])


def load_lung_graphs(connection: duckdb.DuckDBPyConnection) -> LungGraphs | None:
    nodes = connection.sql("""
        select patient_id, features::float[] as features from lung_node_features order by patient_id, node_number
    """).to_arrow_table()
    if not len(nodes):
        return None
    owners, vectors = pd.Series(nodes["patient_id"].to_pylist()), nodes["features"].combine_chunks()
    lengths = pd.Series(vectors.value_lengths().to_numpy(zero_copy_only=False))
    is_odd = (lengths != lengths.median()) | (owners.map(owners.value_counts()) != NODES)
    _refuse(owners[is_odd].unique(), f"do not have {NODES} nodes with as many features as the others")
    ids = pd.Index(owners.unique(), name="patient_id")
    features = vectors.flatten().to_numpy(zero_copy_only=False, writable=True).reshape(len(ids), NODES, -1)
    _refuse(ids[~np.isfinite(features).all(axis=(1, 2))], "have node features that are not numbers")

    edges = connection.sql("from lung_edges semi join lung_node_features using (patient_id)").df()
    adjacency = np.zeros((len(ids), NODES, NODES), bool)
    adjacency[ids.get_indexer(edges["patient_id"]), edges["src"].to_numpy(int), edges["dst"].to_numpy(int)] = True
    return LungGraphs(ids, features, adjacency | adjacency.transpose(0, 2, 1))


def _refuse(patients: pd.Index | np.ndarray, fault: str) -> None:
    if len(patients):
        raise StudyError(f"The lung graphs of {listing(patients)} {fault}. Check their scans and the encoder.")


def load_tumour_crops(connection: duckdb.DuckDBPyConnection) -> dict[str, np.ndarray]:
    """Cubes of Hounsfield units, kept as the 16-bit integers that they are stored as."""
    ((database,),) = connection.sql(
        "select path from duckdb_databases() where database_name = current_database()"
    ).fetchall()
    crops = {}
    query = "select patient_id, tumour_crop from scans where tumour_crop is not null order by all"
    for patient, name in connection.sql(query).fetchall():
        path = Path(database).parent / name
        try:
            crops[patient] = np.load(path)
        except (OSError, ValueError, EOFError) as error:
            raise StudyError(
                f"The tumour crop of {patient!r} cannot be read ({error}). Delete {path}, and run `oncomart build`."
            ) from None
    return crops

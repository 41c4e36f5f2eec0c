import pickle
from dataclasses import replace
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest

from models_ml.lung_scans import load_lung_graphs, load_tumour_crops
from models_ml.panel import as_trained, describe_panel, flags, watched_tables
from models_ml.patients import Patients
from models_ml.registry import choose
from warehouse.errors import StudyError

IDS = pd.Index(list("abcd"))


@pytest.fixture
def connection(tmp_path):
    """Patients a, b and c have scans, and d none. Rows are out of order."""
    for number, patient in enumerate("abc"):
        np.save(tmp_path / f"{patient}.npy", np.full((4, 4, 4), number, np.int16))
    with duckdb.connect(tmp_path / "warehouse.duckdb") as opened:
        opened.execute("""
            create schema staging;
            create table staging.settings as select 20.0::double as radius_um, 100 as tile_cells;
            create table scans as
                select patient_id, n, patient_id || '.npy' as tumour_crop
                from (values ('c', 2), ('a', 0), ('b', 1)) as _(patient_id, n);
            create table lung_nodes as
                select patient_id, n, node_number, if(node_number = 9, 'tumour', 'lobe') as kind,
                    if(n = 2 and node_number = 9, 900, 5 + n % 2) as volume_ml, n = 2 as is_approximate
                from scans, range(9, -1, -1) as _(node_number);
            create table lung_node_features as
                select patient_id, node_number, [n % 2, node_number]::float[] as features from lung_nodes;
            create table lung_edges as select patient_id, 4 + n as src, 9 as dst from scans;
        """)
        yield opened


def everyone(connection):
    return Patients(IDS, {}, None, load_lung_graphs(connection), load_tumour_crops(connection))


def test_graphs_and_crops_follow_their_patients_through_a_pickle(connection):
    patients = pickle.loads(pickle.dumps(everyone(connection).only(pd.Index(["d", "b", "a"]))))
    assert patients.lungs.ids.tolist() == ["b", "a"]
    assert patients.lungs.features.tolist() == [[[n, node] for node in range(10)] for n in (1, 0)]
    assert np.argwhere(patients.lungs.adjacency).tolist() == [[0, 5, 9], [0, 9, 5], [1, 4, 9], [1, 9, 4]]
    assert {patient: (crop.dtype, crop.max()) for patient, crop in patients.crops.items()} == {
        "b": (np.int16, 1),
        "a": (np.int16, 0),
    }


@pytest.mark.parametrize(
    "change",
    [
        "delete from lung_node_features",
        "update lung_node_features set features = [1]",
        "update lung_node_features set features = [1, null]",
        "update lung_node_features set features = [1, 'inf'::float]",
    ],
)
def test_a_damaged_graph_is_named(connection, change):
    connection.execute(f"{change} where patient_id = 'b' and node_number = 3")
    with pytest.raises(StudyError, match="lung graphs of 'b' "):
        load_lung_graphs(connection)


def test_a_lost_crop_is_named(connection, tmp_path):
    (tmp_path / "b.npy").unlink()
    with pytest.raises(StudyError, match="crop of 'b' cannot be read"):
        load_tumour_crops(connection)


def test_an_unusual_scan_is_flagged_and_another_encoder_refused(connection):
    predictor, patients = choose("lung-sage", {}).predictor, replace(everyone(connection), crops={})
    data = SimpleNamespace(patients=patients, outcomes=pd.DataFrame(index=IDS[:2]))
    panel = describe_panel(connection, predictor, data)
    new = as_trained(panel, patients.only(IDS[1:3]))
    assert flags(panel, watched_tables(connection, predictor, new), new.ids).tolist() == [
        None,
        "tumour volume (ml) is 900 (training: 5 to 6); division into lobes is approximate, which training never saw",
    ]
    with pytest.raises(StudyError, match="2 features a node, but the new ones have 1"):
        as_trained(panel, replace(new, lungs=replace(new.lungs, features=new.lungs.features[:, :, :1])))

import duckdb
import numpy as np
import pandas as pd
import pytest
import torch

from models_ml import tile_loading
from models_ml.cell_graphs import load_graphs
from tests.sql import graph


@pytest.fixture(scope="module")
def tables():
    """Images of several tiles, one cell, and cells too far apart for any edge. A cell's feature `a` is its x."""
    rng = np.random.default_rng(0)
    images = [
        rng.uniform(0, 90, (95, 2)),
        [[3, 4]],
        99 * rng.permutation(30)[:, None] + [0, 1],
        rng.uniform(0, 9, (7, 2)),
    ]
    tables = graph(images, tile_cells=20)
    cells = tables["cells"]
    b = cells["y_um"].mask(cells["cell_key"] == 5)
    return tables | {"cell_features": pd.DataFrame({"cell_key": cells["cell_key"], "B": b, "a": cells["x_um"]})}


def load(tables, seed=0):
    with duckdb.connect() as connection:
        for name in ("images", "cells", "cell_features", "cell_edges"):
            connection.register(name, tables[name].sample(frac=1, random_state=seed))
        settings = "select current_setting('threads'), current_setting('memory_limit')"
        before = connection.sql(settings).fetchall()
        graphs = load_graphs(connection)
        assert connection.sql(settings).fetchall() == before
    return graphs


@pytest.mark.parametrize(("chunk_values", "scan_values"), [(10**7, 10**6), (1500, 400), (1, 400)])
def test_each_tile_has_its_own_cells_and_edges_however_the_work_is_cut(tables, chunk_values, scan_values, monkeypatch):
    monkeypatch.setattr(tile_loading, "CHUNK_VALUES", chunk_values)
    monkeypatch.setattr(tile_loading, "_SCAN_VALUES", scan_values)
    graphs = load(tables)
    expected = tables["cells"].merge(tables["cell_features"]).sort_values(["tile_id", "x_um"]).groupby("tile_id")
    weights = tables["cell_edges"].set_index(["src", "dst"])["weight"].to_dict()
    assert (graphs.features, graphs.radius_um) == (["a", "B"], 20)
    assert (
        graphs.owners.to_numpy().tolist()
        == expected["patient_id"].first().reset_index().iloc[:, ::-1].to_numpy().tolist()
    )
    for (_, cells), features, adjacency, size in zip(expected, *graphs.tiles.batch(torch.arange(9)), strict=True):
        np.testing.assert_array_equal(features[:size], cells[["a", "B"]].to_numpy(np.float32))
        among = [[weights.get((min(a, b), max(a, b)), 0) for a in cells["cell_key"]] for b in cells["cell_key"]]
        np.testing.assert_allclose(adjacency[:size, :size], among, rtol=1e-6)
        assert adjacency.count_nonzero() == np.count_nonzero(among)


def test_cells_at_one_point_are_in_the_same_order_whatever_that_of_the_rows(tables):
    piled = tables | {"cells": tables["cells"].assign(x_um=0.0, y_um=0.0)}
    first, second = (load(piled, seed).tiles.batch(torch.arange(9)) for seed in (0, 1))
    torch.testing.assert_close(first, second, rtol=0, atol=0, equal_nan=True)


def test_cells_may_have_no_features_or_edges_and_a_study_no_cells(tables):
    bare = load(tables | {"cell_features": tables["cells"][["cell_key"]], "cell_edges": tables["cell_edges"][:0]})
    features, adjacency, sizes = bare.tiles.batch(torch.arange(9))
    assert (features.shape[2], adjacency.any(), sizes.sum()) == (0, False, 133)
    assert load({name: table[:0] for name, table in tables.items()}) is None

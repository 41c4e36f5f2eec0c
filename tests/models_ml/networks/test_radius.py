import numpy as np
import pytest
import torch

from models_ml.networks.radius import radius_edges, reconnect
from models_ml.study_data import load_study_data
from tests.sql import graph
from warehouse.study import Study

pytest.importorskip("torch_cluster")


@pytest.mark.parametrize("origin", [0, 49_987.3])
def test_torch_cluster_and_the_sql_join_give_the_same_edges(origin):
    rng = np.random.default_rng(0)
    boundary = np.array([(0, 0), (20, 0), (12, 16), (-16, -12), (0, -20.001), (0, 0)])
    crowd = 100 + rng.uniform(0, 14, (40, 2))
    images = [origin + np.vstack([boundary, crowd]), origin + rng.uniform(0, 150, (300, 2))]
    expected = graph(images, ("int_edges", "cell_edges"))["cell_edges"].set_index(["src", "dst"])["weight"].to_dict()

    ends, weights = radius_edges(torch.tensor(np.vstack(images)), torch.tensor([46, 300]), 20.0)
    assert dict(zip(map(tuple, (ends + 1).tolist()), weights.tolist(), strict=True)) == pytest.approx(expected)
    assert {dst for src, dst in expected if src == 1} == {2, 3, 4, 6}
    assert sum(7 <= src <= 46 for src, _ in expected) == 40 * 39 / 2


def test_tiles_from_the_warehouse_have_the_edges_of_their_cells(finished):
    with Study(finished).connect() as connection:
        tiles = load_study_data(connection, ["graphs"], "os").patients.graphs.tiles
    everything = torch.arange(len(tiles))
    tiles = tiles.read(everything)
    torch.testing.assert_close(reconnect(tiles, 20.0).batch(everything)[1], tiles.batch(everything)[1])
    assert reconnect(tiles, 30.0).edge_weights.count_nonzero() > 1.5 * tiles.edge_weights.count_nonzero()

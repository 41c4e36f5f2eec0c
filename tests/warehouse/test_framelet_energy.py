import duckdb
import numpy as np
import pytest

from warehouse.framelet_energy import ImageGraphs


@pytest.fixture
def graphs():
    """The rows of three images are interleaved, as in one file. `other` is not asked for."""
    connection = duckdb.connect()
    connection.execute("""
        create table cells as select *, 0.0 as x_um, 0.0 as y_um from (values
            (1, 'a', 2), (2, 'other', 1), (3, 'b', 1), (4, 'a', 1), (5, 'other', 1), (6, 'b', 1), (7, 'b', 1)
        ) t(cell_key, image_id, tile_number);
        create table cell_edges as from (values (1, 4, 5::double), (2, 5, 1), (3, 7, 2)) t(src, dst, weight);
        create table cell_features as from (values
            (1, 3::double, null::double), (2, 50, 9), (3, 0, 0.1), (4, 1, null), (5, 70, 1), (6, null, 0.1), (7, 8, 0.1)
        ) t(cell_key, "a.b ""c"" d", constant)
    """)
    return ImageGraphs(connection, ["b", "a"])


def test_each_image_is_centred_and_decomposed_by_itself(graphs):
    cells = graphs.cells().assign(high=graphs.coefficients(['a.b "c" d'], 1)[1, :, 0]).sort_values("cell_key")
    assert cells["image_id"].tolist() == ["a", "b", "a", "b", "b"]
    np.testing.assert_allclose(cells["high"], [1, -4, -1, 0, 4], atol=1e-6)


def test_a_constant_feature_has_no_energy_and_a_lacking_one_has_none_known(graphs, monkeypatch):
    monkeypatch.setattr("warehouse.framelet_energy._VALUES_AT_ONCE", 1)
    energy = graphs.energies(['a.b "c" d', "constant"], 1).set_index(["feature", "image_id", "band"])["energy"]
    assert energy['a.b "c" d'].to_dict() == pytest.approx(
        {("a", "low"): 0, ("a", "high 1"): 2, ("b", "low"): 0, ("b", "high 1"): 32}, abs=1e-5
    )
    assert energy.sort_index()["constant", "b"].tolist() == [0, 0]
    assert energy.sort_index()["constant", "a"].isna().all()

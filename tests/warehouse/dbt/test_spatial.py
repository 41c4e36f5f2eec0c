from dataclasses import replace
from itertools import combinations_with_replacement
from types import SimpleNamespace

import duckdb
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from benchmarks.planted import TYPES, Core, load_cores, simulate_tissue
from warehouse.spatial import spatial_table


def features(cores, form):
    with duckdb.connect() as connection:
        load_cores(connection, cores, form)
        return spatial_table(connection)


@pytest.fixture(scope="module")
def cores():
    return simulate_tissue(7, 3, 700)[1]


def neighbours(core):
    return squareform(pdist(core.positions_um) <= 20).astype(float)


def observed_and_expected(core, a, b):
    """Over ordered pairs of different cells."""
    adjacency, cells = neighbours(core), len(a)
    return a @ adjacency @ b, adjacency.sum() * (a.sum() * b.sum() - a @ b) / (cells * (cells - 1))


def test_four_cells_in_a_row():
    measured = pd.DataFrame({"cell_type": ["tumour", "tumour", "B", "B"]})
    row = Core(np.array([[0, 0], [15, 0], [30, 0], [45, 0]]), np.zeros(4), measured, None)
    found = features({"P": row}, "types").loc["P"]
    # Three edges among six pairs, so half of each kind of pair is expected.
    assert found["contact: cell_type=B with cell_type=tumour"] == pytest.approx(np.log(2 / 3), abs=1e-5)
    assert found["contact: cell_type=B with cell_type=B"] == pytest.approx(np.log(2 / 1.5), abs=1e-5)
    assert found["surplus contact: cell_type=B with cell_type=tumour"] == pytest.approx(-1 / 12, abs=1e-5)
    assert found["contact: cell_type=B with cell_type=macrophage"] == found["share: cell_type=macrophage"] == 0


def test_features_of_calls_and_intensities_match_dense_matrices(cores):
    core = cores["SIM-002"]
    found, table = features(cores, "halo").loc["SIM-002"], core.measurements
    markers = sorted([*filter(None, TYPES.values()), "PD-L1"])
    calls = {marker: table[f"{marker}_positive"].to_numpy() for marker in markers}
    z = (table - table.mean(numeric_only=True)).filter(like="intensity").astype(float) / table.filter(
        like="intensity"
    ).std(ddof=0)
    excess = {marker: z.filter(like=f"{marker}_").mean(axis=1).clip(0, 8).to_numpy() for marker in markers}
    for a, b in combinations_with_replacement(markers, 2):
        observed, expected = np.array(observed_and_expected(core, calls[a], calls[b])) / (1 + (a == b))
        assert found[f"contact: {a} with {b}"] == pytest.approx(np.log((observed + 1) / (expected + 1)), abs=1e-5)
        observed, expected = observed_and_expected(core, excess[a], excess[b])
        assert found[f"high contact: {a} with {b}"] == pytest.approx(np.log((observed + 1) / (expected + 1)), abs=0.02)
    sizes = table["nucleus_area_um2"][calls["PanCK"] == 1]
    assert found["variation: nucleus_area_um2 in PanCK"] == pytest.approx(sizes.std(ddof=0) / sizes.mean(), rel=1e-4)
    assert found["mean: nucleus_area_um2 in PanCK"] == pytest.approx(sizes.mean(), rel=1e-4)
    assert found["share: CD8"] == pytest.approx(calls["CD8"].mean() ** 0.5, rel=1e-4)
    assert found["density"] == pytest.approx(np.log(neighbours(core).sum(axis=1).mean()), abs=1e-3)
    cd8 = calls["CD8"]
    rate = observed_and_expected(core, cd8, cd8)[1] / cd8.sum()
    chance = 1 - np.exp(-rate) * (1 + rate + rate**2 / 2 + rate**3 / 6)
    surplus = cd8 @ (neighbours(core) @ cd8 >= 4) - chance * cd8.sum()
    assert found["aggregates: CD8"] == pytest.approx(surplus / (cd8.sum() + 1), abs=1e-5)


def test_neither_staining_nor_other_patients_change_a_patients_features(cores):
    core = cores["SIM-001"]
    stained = core.measurements.assign(**(3 * core.measurements.filter(like="intensity") + 40))
    alone = features({"SIM-001": replace(core, measurements=stained)}, "intensities").loc["SIM-001"]
    pd.testing.assert_series_equal(alone, features(cores, "intensities").loc["SIM-001"].dropna())


def test_a_panel_of_200_markers_gives_a_bounded_number_of_features():
    rng = np.random.default_rng(0)
    measured = pd.DataFrame(rng.random((60, 200))).add_prefix("M").add_suffix("_cytoplasm_intensity")
    with duckdb.connect() as connection:
        load_cores(connection, {"P": Core(rng.uniform(0, 80, (60, 2)), np.zeros(60), measured, None)}, "halo")
        assert spatial_table(connection).shape[1] == 32 * 33 // 2 + 2 * 32 + 1
        assert connection.table("spatial_channels").df()["unused_because"].eq("past the limit").sum() == 168


def test_without_dbt_too_the_joins_of_edges_are_made_as_written(cores):
    def execute(statement):
        if statement.startswith("create"):
            (disabled[statement.split()[5]],) = connection.sql(
                "select current_setting('disabled_optimizers')"
            ).fetchall()[0]
        return connection.execute(statement)

    disabled = {}
    with duckdb.connect() as connection:
        load_cores(connection, cores, "halo")
        spatial_table(SimpleNamespace(execute=execute, table=connection.table))
    as_written = [model for model, optimisers in disabled.items() if "join_order" in optimisers]
    assert as_written == ["int_type_contacts", "int_type_aggregates", "int_bright_contacts"]

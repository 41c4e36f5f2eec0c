import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sql import graph


def tiles(points, **options):
    return graph([points], ("int_tiles", "cells"), **options)["cells"].sort_values("source_row")


def share_of_edges_kept(images):
    built = graph(images)
    tile = built["cells"].set_index("cell_key")["tile_id"]
    return np.mean(tile[built["cell_edges"]["src"]].to_numpy() == tile[built["cell_edges"]["dst"]].to_numpy())


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 1500), st.integers(2, 150), st.sampled_from([1, 4, 1000]), st.sampled_from([1, 30, 1000]))
def test_tiles_partition_an_image_evenly_whatever_the_row_order(cells, limit, width, height):
    rng = np.random.default_rng(cells)
    # Small ranges give lines of cells, and many cells at one point.
    points = np.column_stack([rng.integers(0, width, cells), rng.integers(0, height, cells), rng.random(cells)])
    found = tiles(points, tile_cells=limit)
    sizes = found["tile_id"].value_counts()
    assert found["source_row"].tolist() == list(range(1, cells + 1))
    assert len(sizes) == math.ceil(cells / limit)
    assert sizes.max() <= min(limit, sizes.min() + 1)

    order = rng.permutation(cells)
    assert tiles(points[order], tile_cells=limit)["tile_id"].tolist() == found["tile_id"].iloc[order].tolist()


def test_tiles_do_not_overlap():
    boxes = tiles(np.random.default_rng(0).normal(0, 200, (2500, 2))).groupby("tile_id")[["x_um", "y_um"]]
    low, high = boxes.min().to_numpy(), boxes.max().to_numpy()
    overlap = ((low[:, None] < high) & (low < high[:, None])).all(axis=2)
    assert (overlap == np.eye(25)).all()


def test_a_square_lattice_is_cut_into_squares():
    lattice = np.mgrid[:30, :30].reshape(2, -1).T * 10
    boxes = tiles(lattice).groupby("tile_id")[["x_um", "y_um"]]
    assert ((boxes.max() - boxes.min()) == 90).all(axis=None)


@pytest.mark.parametrize(
    ("cohort", "columns"),
    [("lung_vectra", ["patientImage_id", "x", "y"]), ("breast_basel_imc100", ["image_number", "cell_x", "cell_y"])],
)
def test_tiles_keep_most_edges_of_real_tissue(public_data, cohort, columns):
    cells = pd.read_parquet(public_data / "cells" / cohort / "cells.parquet", columns=columns)
    images = [image[columns[1:]].to_numpy() for _, image in cells.groupby(columns[0], observed=True)]
    assert share_of_edges_kept(images) >= 0.85

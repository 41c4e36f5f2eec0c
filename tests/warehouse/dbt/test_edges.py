import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from tests.sql import graph

EDGES = ("int_edges", "cell_edges")


def edges(images, **options):
    return graph(images, EDGES, **options)["cell_edges"].sort_values(["src", "dst"])


def test_the_boundary_is_closed_and_weights_are_radius_over_distance():
    found = edges([[(0, 0), (12, 16), (0, -5), (-20.001, 0)]])
    assert found.to_numpy().tolist() == [[1, 2, 20, 1], [1, 3, 5, 4]]


def test_coincident_cells_have_a_finite_weight():
    assert edges([[(3, 3), (3, 3), (3, 3.25)]])[["distance_um", "weight"]].to_numpy().tolist() == [
        [0, 40],
        [0.25, 40],
        [0.25, 40],
    ]


def test_rounding_does_not_lose_a_pair_on_the_boundary():
    left, right = 12.2, 32.2
    assert right - left > 20
    assert edges([[(left, 0), (right, 0)]])["distance_um"].tolist() == [20]


def test_images_are_never_joined():
    assert edges([[(0, 0), (1, 1)], [(0, 0), (1, 1)]])[["src", "dst"]].to_numpy().tolist() == [[1, 2], [3, 4]]


def test_neighbours_are_not_capped():
    assert len(edges([np.random.default_rng(0).uniform(15, 25, (200, 2))])) == 200 * 199 / 2


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([1.0, 7.5, 20.0, 333.0]), st.sampled_from([-1e6, -30, 0, 5e4, 1e9]))
def test_the_join_finds_the_pairs_of_a_kd_tree(seed, radius, origin):
    # On a lattice, so that many pairs lie on the boundary and on the buckets' own edges.
    points = origin + np.random.default_rng(seed).integers(0, 40, (300, 2)) * radius / 5
    found = edges([points], radius_um=radius)
    expected = sorted(KDTree(points).query_pairs(radius + 1e-9))
    assert list(zip(found["src"] - 1, found["dst"] - 1, strict=True)) == expected
    distances = np.linalg.norm(np.diff(points[expected], axis=1)[:, 0], axis=1)
    assert found["distance_um"].to_numpy() == pytest.approx(distances)

import numpy as np
import pytest
from scipy.spatial import KDTree

from warehouse.statistics.framelets import decompose, laplacian, reconstruct


@pytest.fixture(scope="module")
def graph():
    rng = np.random.default_rng(0)
    positions = np.vstack([rng.uniform(0, 130, (150, 2)), [[900, 900]]])  # The last cell has no neighbour.
    ends = KDTree(positions).query_pairs(20, output_type="ndarray")
    return laplacian(151, ends, rng.uniform(1, 40, len(ends))), rng.normal(size=(151, 3))


@pytest.mark.parametrize("levels", [1, 2, 6])
def test_bands_match_the_eigendecomposition_keep_energy_and_reconstruct(graph, levels):
    operator, signals = graph
    values, vectors = np.linalg.eigh(operator.toarray())
    spectrum, expected = vectors.T @ signals, []
    for level in range(levels):
        angle = 2**level * np.pi * values[:, None] / 4
        expected.append(vectors @ (np.sin(angle) * spectrum))
        spectrum = np.cos(angle) * spectrum
    bands = decompose(operator, signals, levels)
    np.testing.assert_allclose(bands, [vectors @ spectrum, *expected], atol=1e-6)
    np.testing.assert_allclose((bands**2).sum(axis=(0, 1)), (signals**2).sum(axis=0), rtol=1e-6)
    np.testing.assert_allclose(reconstruct(operator, bands), signals, atol=1e-6)


def test_two_cells_split_into_their_mean_and_their_difference():
    bands = decompose(laplacian(3, np.array([[0, 1]]), np.array([5.0])), np.array([[3.0], [1.0], [7.0]]), 1)
    np.testing.assert_allclose(bands[:, :, 0], [[2, 2, 7], [1, -1, 0]], atol=1e-6)

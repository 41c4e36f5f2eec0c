"""Undecimated Haar-type framelets of a graph.

With L the normalised Laplacian, whose eigenvalues lie in [0, 2], and t_j = 2^(j-1) pi L / 4:

    high-pass j = sin(t_j) cos(t_(j-1)) ... cos(t_1),   j = 1, ..., levels
    low-pass    = cos(t_levels) ... cos(t_1)

Their squares add up to the identity, so the frame is tight: it keeps energy, and its transpose reconstructs. High-pass
1 holds the differences between neighbours, and each later one those across twice the spectral scale.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial import chebyshev
from scipy import sparse

MAX_LEVELS = 6
_TOLERANCE = 1e-7


def band_names(levels: int) -> list[str]:
    return ["low", *(f"high {level}" for level in range(1, levels + 1))]


def responses(eigenvalues: np.ndarray, levels: int) -> np.ndarray:
    """(bands, eigenvalues), in the order of `band_names`."""
    angles = np.outer(2.0 ** np.arange(levels), eigenvalues) * np.pi / 4
    passed = np.vstack([np.ones(len(eigenvalues)), np.cos(angles).cumprod(axis=0)])
    return np.vstack([passed[-1], np.sin(angles) * passed[:-1]])


def laplacian(cells: int, ends: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
    """I - D^-1/2 A D^-1/2 from each edge once, (edges, 2). A cell with no neighbour has a row of zeros."""
    first, second = ends.astype(np.int32).T
    degrees = np.bincount(first, weights, cells) + np.bincount(second, weights, cells)
    scale = np.divide(1, np.sqrt(degrees), out=np.zeros(cells), where=degrees > 0)
    half = sparse.csr_array((-weights * scale[first] * scale[second], (first, second)), shape=(cells, cells))
    half += sparse.diags_array((degrees > 0) / 2)
    return half + half.T


def decompose(operator: sparse.csr_array, signals: np.ndarray, levels: int) -> np.ndarray:
    """(cells, features) to coefficients (bands, cells, features)."""
    series = _series(levels)
    bands = np.zeros((levels + 1, *signals.shape))
    for weights, term in zip(series, _polynomials(operator, signals), strict=False):
        for band, weight in zip(bands, weights, strict=True):
            band += weight * term
    return bands


def reconstruct(operator: sparse.csr_array, bands: np.ndarray) -> np.ndarray:
    return np.sum([decompose(operator, band, len(bands) - 1)[place] for place, band in enumerate(bands)], axis=0)


def _series(levels: int) -> np.ndarray:
    """Chebyshev coefficients (terms, bands) in L - I, up to the last that matters."""
    nodes = chebyshev.chebpts1(2**levels + 20)
    series = chebyshev.chebfit(nodes, responses(nodes + 1, levels).T, len(nodes) - 1)
    return series[: np.flatnonzero(np.abs(series).max(axis=1) > _TOLERANCE)[-1] + 1]


def _polynomials(operator: sparse.csr_array, signals: np.ndarray) -> Iterator[np.ndarray]:
    """T_0(L - I) x, T_1(L - I) x, and so on."""
    previous, current = signals, operator @ signals - signals
    while True:
        yield previous
        following = operator @ current
        following -= current
        following *= 2
        following -= previous
        previous, current = current, following

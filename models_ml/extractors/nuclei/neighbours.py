"""Each nucleus's distances to its Delaunay neighbours."""

import numpy as np
import pandas as pd
from scipy.spatial import Delaunay, QhullError

from models_ml.extractors.nuclei.area import Contains

# No triangle's circle is wider than the margin, so triangulating square by square is exact, and bounds the memory.
_SQUARE_UM, _MARGIN_UM = 4000, 400
_PROBE_UM = 8


def neighbour_distances(points: np.ndarray, contains: Contains) -> pd.DataFrame:
    """distMean, distMax and distMin of (n, 2) points in µm. NaN for a nucleus without a neighbour."""
    distances = np.full((len(points), 3), np.nan)
    squares = points // _SQUARE_UM
    for square in pd.DataFrame(squares).drop_duplicates().to_numpy():
        near = np.flatnonzero((abs(points - (square + 0.5) * _SQUARE_UM) <= _SQUARE_UM / 2 + _MARGIN_UM).all(axis=1))
        ends = near[_edges(points[near], contains)]
        lengths = np.hypot(*(points[ends[:, 0]] - points[ends[:, 1]]).T)
        found = pd.Series(lengths.repeat(2)).groupby(ends.ravel()).agg(["mean", "max", "min"])
        own = found[(squares[found.index] == square).all(axis=1)]
        distances[own.index] = own
    return pd.DataFrame(distances, columns=["distMean", "distMax", "distMin"])


def _edges(points: np.ndarray, contains: Contains) -> np.ndarray:
    """(edges, 2). An edge stays in the area, and has a triangle whose circle is centred in it.

    The second rule removes the slivers along the area's border, which join nuclei that are far apart.
    """
    try:
        triangles = Delaunay(points).simplices.astype(np.int64)
    except QhullError:  # Fewer than three nuclei, or all in a line.
        return np.empty((0, 2), np.int64)
    first, second, third = (points @ [1, 1j])[triangles.T]
    u, v = second - first, third - first
    with np.errstate(divide="ignore", invalid="ignore"):
        radius = u * v * (u - v).conj() / (2j * (u.conj() * v).imag)
        kept = (abs(radius) <= _MARGIN_UM / 2) & contains((first + radius).real, (first + radius).imag)
    pairs = np.sort(triangles[kept][:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    edges = np.column_stack(np.divmod(pd.unique(pairs @ [len(points), 1]), len(points)))

    start, step = points[edges[:, 0]], points[edges[:, 1]] - points[edges[:, 0]]
    counts = (np.hypot(*step.T) // _PROBE_UM).astype(int)
    owners = np.arange(len(edges)).repeat(counts)
    shares = (np.arange(len(owners)) - (counts.cumsum() - counts)[owners] + 1) / (counts[owners] + 1)
    leaves = ~contains(*(start[owners] + shares[:, None] * step[owners]).T)
    return np.delete(edges, owners[leaves], axis=0)

"""Size and shape, from the voxels and from their marching-cubes surface."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist
from skimage.measure import marching_cubes

from models_ml.extractors.radiomics.sampling import bounds

_CORNERS = [(0, 0, 0), (0, 0, 1), (0, 1, 1), (0, 1, 0), (1, 0, 0), (1, 0, 1), (1, 1, 1), (1, 1, 0)]


def shape_features(inside: np.ndarray, spacing_mm: Sequence[float]) -> dict[str, float]:
    padded = np.pad(inside[bounds(inside)], 1)
    spacing = np.array(spacing_mm)
    area, volume = _surface(padded, spacing)
    centres = np.array(np.nonzero(padded)) * spacing[:, None]
    least, minor, major = 4 * np.sqrt(np.maximum(np.linalg.eigvalsh(np.cov(centres, bias=True)), 0))
    vertices = _vertices(padded)
    outermost = _line_ends(_line_ends(vertices, 2), 1)
    hull = outermost[ConvexHull(outermost).vertices]
    return {
        "Elongation": minor / major if major else math.nan,
        "Flatness": least / major if major else math.nan,
        "LeastAxisLength": least,
        "MajorAxisLength": major,
        "Maximum2DDiameterColumn": _widest_in_a_plane(vertices, 1, spacing),
        "Maximum2DDiameterRow": _widest_in_a_plane(vertices, 2, spacing),
        "Maximum2DDiameterSlice": _widest_in_a_plane(vertices, 0, spacing),
        "Maximum3DDiameter": pdist(hull * spacing / 2).max(),
        "MeshVolume": volume,
        "MinorAxisLength": minor,
        "Sphericity": (36 * math.pi * volume**2) ** (1 / 3) / area,
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume if volume > 0 else math.nan,
        "VoxelVolume": centres.shape[1] * spacing.prod(),
    }


@functools.cache
def _triangles() -> tuple[np.ndarray, np.ndarray]:
    """The triangles of the 254 ways to cut a cube, and the way to which each belongs.

    As in PyRadiomics, the upper half are the lower half turned inside out. Lorensen's full table joins voxels that
    touch only at an edge differently, which would move the surface area in its fourth digit.
    """
    ways, triangles = [], []
    for way in range(1, 128):
        cube = np.zeros((2, 2, 2))
        cube[tuple(np.transpose(_CORNERS))] = way >> np.arange(8) & 1
        points, faces, _, _ = marching_cubes(cube, 0.5, method="lorensen")
        ways += [way] * len(faces) + [255 - way] * len(faces)
        triangles += [points[faces[:, ::-1]], points[faces]]
    return np.concatenate(triangles, dtype=float), np.array(ways)


def _surface(padded: np.ndarray, spacing: np.ndarray) -> tuple[float, float]:
    """Its area, and the volume that it encloses by the divergence theorem."""
    depth, height, width = np.array(padded.shape) - 1
    cubes = np.zeros((depth, height, width), np.uint8)
    for bit, (z, y, x) in enumerate(_CORNERS):
        cubes += padded[z : z + depth, y : y + height, x : x + width] * np.uint8(1 << bit)
    cut = np.nonzero((cubes > 0) & (cubes < 255))
    triangles, ways = _triangles()
    counts = np.bincount(cubes[cut], minlength=256)[ways]
    summed_places = np.column_stack([np.bincount(cubes[cut], place, 256) for place in cut])[ways]
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    area = counts @ np.linalg.norm(normals / spacing, axis=1) / 2
    volume = np.sum(normals * (summed_places + counts[:, None] * triangles[:, 0])) / 6
    return area * spacing.prod(), volume * spacing.prod()


def _vertices(padded: np.ndarray) -> np.ndarray:
    """In half voxels: each lies midway between a voxel inside and one outside."""
    return np.concatenate([2 * np.argwhere(np.diff(padded, axis=axis)) + (np.arange(3) == axis) for axis in range(3)])


def _line_ends(points: np.ndarray, along: int) -> np.ndarray:
    """A point between two others is never an end of a longest chord, so keep the first and last of each line."""
    one, other = (points[:, axis] for axis in range(3) if axis != along)
    line = one * (other.max() + 1) + other
    order = np.argsort(line * (points[:, along].max() + 1) + points[:, along])
    changes = np.diff(line[order], prepend=-1, append=-1) != 0
    return points[order[changes[:-1] | changes[1:]]]


def _widest_in_a_plane(vertices: np.ndarray, across: int, spacing: np.ndarray) -> float:
    points = _line_ends(_line_ends(vertices, (across + 1) % 3), (across + 2) % 3)
    points = points[np.argsort(points[:, across])]
    planes = np.split(points * spacing / 2, np.flatnonzero(np.diff(points[:, across])) + 1)
    return max(pdist(plane).max(initial=0) for plane in planes)

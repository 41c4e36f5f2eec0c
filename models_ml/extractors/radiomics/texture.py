"""The five families of texture features, in 3D, among 26 neighbours."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from models_ml.extractors.radiomics import counting, formulas

_DIRECTIONS = np.array([move for move in itertools.product((-1, 0, 1), repeat=3) if move > (0, 0, 0)])


class Region:
    """The voxels of a region that is not empty, laid out once for all the filtered images."""

    def __init__(self, inside: np.ndarray) -> None:
        self._padded = np.pad(inside, 1)
        self._places = np.flatnonzero(self._padded).astype(np.uint32)
        self._steps = _DIRECTIONS @ np.array(self._padded.strides)
        self._has_runs = [self._shares_a_line(*direction) for direction in zip(_DIRECTIONS, self._steps, strict=True)]

    def textures(self, bins: np.ndarray) -> dict[str, dict[str, float]]:
        """`bins` has each voxel's grey level, from 1, in the array's order."""
        counts = np.bincount(bins)
        levels = np.flatnonzero(counts)
        grey = np.zeros(self._padded.size, np.uint16)
        grey[self._places] = np.cumsum(counts > 0)[bins]  # Pairs and runs leave out the levels that do not occur.
        rows = len(levels) + 1

        glcm, glrlm = [], []
        lengths = np.zeros(len(grey), np.uint16)
        for step, has_runs in zip(self._steps, self._has_runs, strict=True):
            pairs, runs = np.zeros((rows, rows), np.int32), np.zeros((max(self._padded.shape), rows), np.int32)
            counting.count_pairs_and_runs(grey, self._places, step, lengths, pairs, runs)
            if pairs[1:, 1:].any():
                glcm.append(formulas.glcm(pairs[1:, 1:], levels))
            if has_runs:
                glrlm.append(formulas.by_size("glrlm", *_entries(runs[:, 1:], levels)))

        around = np.concatenate([self._steps, -self._steps])
        grey[self._places] = bins  # A neighbourhood's mean is of the levels themselves.
        alike, differences = np.zeros((28, len(counts)), np.int32), np.zeros(len(counts))
        counting.count_neighbours(grey, self._places, around, alike, differences)

        queue, zone_levels, zone_sizes = np.empty((3, len(bins) + 1), np.int64)
        zones = counting.find_zones(grey, self._places, around, queue, zone_levels, zone_sizes)
        kinds, repeats = np.unique(zone_sizes[:zones] * len(counts) + zone_levels[:zones], return_counts=True)

        return {
            "glcm": _mean(glcm),
            "gldm": formulas.by_size("gldm", *_entries(alike[:, levels], levels)),
            "glrlm": _mean(glrlm),
            "glszm": formulas.by_size("glszm", kinds % len(counts), kinds // len(counts), repeats),
            "ngtdm": formulas.ngtdm(levels, counts[levels], differences[levels]),
        }

    def _shares_a_line(self, direction: np.ndarray, step: int) -> bool:
        """PyRadiomics leaves out a direction in which no two voxels line up, such as across a lesion of one slice."""
        if self._padded.ravel()[self._places + step].any():
            return True
        lines = np.cross(np.argwhere(self._padded), direction)
        return len(np.unique(lines, axis=0)) < len(lines)


def _entries(matrix: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    sizes, rows = np.nonzero(matrix)
    return levels[rows], sizes, matrix[sizes, rows]


def _mean(directions: Sequence[dict[str, float]]) -> dict[str, float]:
    return {name: math.fsum(one[name] for one in directions) / len(directions) for name in next(iter(directions), {})}

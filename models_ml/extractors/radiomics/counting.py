"""The loops over voxels that fill the texture matrices.

`grey` is a flattened box with a border, which holds each voxel's level from 1 and is 0 outside the region. `places`
are the region's indices in it, rising, and a step is the difference of two neighbours' indices. The caller allocates
every array, which keeps compiling short.
"""

import numpy as np
from numba import njit, uint64


@njit(cache=True, nogil=True)
def count_pairs_and_runs(
    grey: np.ndarray, places: np.ndarray, step: int, lengths: np.ndarray, pairs: np.ndarray, runs: np.ndarray
) -> None:
    """Along one direction: `pairs` by level and next level, and `runs` by length and level. `lengths` is scratch."""
    for place in places:
        level, following = grey[place], grey[uint64(place + step)]  # Unsigned indices need no check for wrapping.
        before = uint64(place - step)
        length = uint64(lengths[before] * (grey[before] == level) + 1)
        lengths[place] = length
        pairs[level, following] += 1
        runs[length, level] += following != level


@njit(cache=True, nogil=True)
def count_neighbours(
    grey: np.ndarray, places: np.ndarray, steps: np.ndarray, alike: np.ndarray, differences: np.ndarray
) -> None:
    """`alike` by equal voxels in a 3 x 3 x 3 block and level; `differences` sums |level - its neighbours' mean|."""
    for place in places:
        level = grey[place]
        total, present, equal = 0, 0, 1
        for index in range(26):
            other = grey[uint64(place + steps[index])]
            total += other
            present += other != 0
            equal += other == level
        alike[equal, level] += 1
        if present:
            differences[level] += abs(level - total / present)


@njit(cache=True, nogil=True)
def find_zones(
    grey: np.ndarray, places: np.ndarray, steps: np.ndarray, queue: np.ndarray, levels: np.ndarray, sizes: np.ndarray
) -> int:
    """Writes the level and size of each connected zone, and returns how many there are. It wipes `grey`."""
    zones = 0
    for place in places:
        level = grey[place]
        if level == 0:
            continue
        grey[place], queue[0] = 0, place
        done, size = 0, 1
        while done < size:
            centre = queue[done]
            for index in range(26):
                other = uint64(centre + steps[index])
                found = grey[other]
                queue[size] = other
                size += found == level
                grey[other] = found * (found != level)
            done += 1
        levels[zones], sizes[zones] = level, size
        zones += 1
    return zones

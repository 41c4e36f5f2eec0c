"""Hierarchical multilevel thresholding, and flooding from peaks, compiled by numba.

Images here are flat, with a frame of zeros one pixel wide, so that a pixel's four neighbours always exist.
"""

import numpy as np
from numba import njit

compiled = njit(cache=True, nogil=True, error_model="numpy")

# A region's sums are its area, five moments and the length of its outline, and then these.
_FLUX, _BEST = 7, 8


@compiled
def _descending(levels: np.ndarray) -> np.ndarray:
    """The pixels above zero, highest first, by counting."""
    starts = np.zeros(257, np.int64)
    for level in levels:
        if level:
            starts[256 - level] += 1
    starts = np.cumsum(starts)
    order = np.empty(starts[255], np.int32)
    for pixel, level in enumerate(levels):
        if level:
            order[starts[255 - level]] = pixel
            starts[255 - level] += 1
    return order


@njit(inline="always")
def _root(roots: np.ndarray, pixel: int) -> int:
    while roots[pixel] != pixel:
        roots[pixel] = roots[roots[pixel]]
        pixel = roots[pixel]
    return pixel


@compiled
def best_regions(
    levels: np.ndarray, stain: np.ndarray, width: int, smallest: float, largest: float, faintest_edge: float
) -> np.ndarray:
    """1 on the regions, each at a threshold of its own, that together look most like nuclei.

    The connected regions above every level nest into a tree. A region's score is the mean fall of `stain` across its
    outline, less `faintest_edge`, times its area to the power 3/4, times the share that it fills of the ellipse with
    its moments. It is chosen if it outscores the best choice among the regions inside it.
    """
    order = _descending(levels)
    size = len(order) + 1
    owners = np.zeros(len(levels), np.int32)
    # There is room for a region a pixel. Few rows are used, and clearing them all would take as long as the rest.
    roots, sums = np.empty(size, np.int32), np.empty((size, 9))
    touched_at, cuts = np.zeros(size, np.uint8), np.zeros(size, np.uint8)
    touched, merges = np.empty(size, np.int32), np.empty((size, 3), np.int32)
    regions = touches = merged = 0
    for place, pixel in enumerate(order):
        level, own, flux, sides = levels[pixel], 0, 0.0, 4
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            # Summed over a region, the steps between its own pixels cancel, and those across its outline remain.
            flux += stain[pixel] - stain[other]
            if owners[other]:
                sides -= 2
                region = _root(roots, owners[other])
                if own and region != own:
                    own, region = min(own, region), max(own, region)
                    roots[region] = own
                    for column in range(9):
                        sums[own, column] += sums[region, column]
                    merges[merged] = np.int32(region), np.int32(own), np.int32(level)
                    merged += 1
                else:
                    own = region
        if not own:
            regions += 1
            own = roots[regions] = regions
            sums[own] = 0
        owners[pixel] = own
        y = int(pixel / width)
        x = pixel - y * width
        for column, value in enumerate((1, x, y, x * x, y * y, x * y, sides)):
            sums[own, column] += value
        sums[own, _FLUX] += flux
        if touched_at[own] != level:
            touched_at[own], touched[touches] = level, own
            touches += 1
        if place + 1 == len(order) or levels[order[place + 1]] != level:
            for region in touched[:touches]:
                if roots[region] == region and smallest <= sums[region, 0] <= largest:
                    score = _score(sums[region], faintest_edge)
                    if score > sums[region, _BEST]:
                        sums[region, _BEST], cuts[region] = score, level
            touches = 0
    for index in range(merged - 1, -1, -1):
        region, into, merged_at = merges[index]
        if 0 < cuts[into] <= merged_at:
            cuts[region] = cuts[into]
    mask = np.zeros(len(levels), np.uint8)
    for pixel in order:
        mask[pixel] = 0 < cuts[owners[pixel]] <= levels[pixel]
    return mask


@compiled
def _score(sums: np.ndarray, faintest_edge: float) -> float:
    area, x, y, xx, yy, xy, sides, flux, _ = sums
    x, y = x / area, y / area
    spread = (xx / area - x * x + 1 / 12) * (yy / area - y * y + 1 / 12) - (xy / area - x * y) ** 2
    return (flux / sides - faintest_edge) * area**0.75 * area / (4 * np.pi * np.sqrt(spread))


@compiled
def basins(levels: np.ndarray, width: int, depth: int) -> np.ndarray:
    """A watershed: a label for each peak that stands at least `depth` above the pass to a higher one."""
    order = _descending(levels)
    labels = np.zeros(len(levels), np.int32)
    roots, peaks = np.empty(len(order) + 1, np.int32), np.empty(len(order) + 1, np.int32)
    count = 0
    for pixel in order:
        own, highest = 0, 0
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            level = levels[other] * (labels[other] > 0)
            own, highest = labels[other] if level > highest else own, max(level, highest)
        if not own:
            count += 1
            own, roots[count], peaks[count] = count, count, levels[pixel]
        own = _root(roots, own)
        for other in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            if labels[other] * (labels[other] - own) == 0:  # Free or its own: one branch, which is seldom mispredicted.
                continue
            basin = _root(roots, labels[other])
            if basin != own and min(peaks[basin], peaks[own]) - levels[pixel] < depth:
                own, basin = (own, basin) if peaks[own] >= peaks[basin] else (basin, own)
                roots[basin] = own
        labels[pixel] = own
    for pixel in order:
        labels[pixel] = _root(roots, labels[pixel])
    return labels

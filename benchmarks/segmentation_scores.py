"""The two usual scores of a nucleus segmentation, from label images in which 0 is the background."""

import numpy as np


def scores(truth: np.ndarray, found: np.ndarray) -> tuple[float, float]:
    """The aggregated Jaccard index (Kumar et al. 2017), and F1 of the pairs with an IoU above 0.5.

    For the index, each true nucleus takes the found one with which it has the highest IoU. Intersections and unions
    are summed, and every found nucleus that none took is added to the union.
    """
    rows, columns = int(truth.max()) + 1, int(found.max()) + 2
    shared = np.bincount((truth.astype(np.int64) * columns + found).ravel(), minlength=rows * columns)
    shared = shared.reshape(rows, columns)
    true_areas, found_areas = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:]
    shared, true_areas = shared[1:, 1:][true_areas > 0], true_areas[true_areas > 0]
    unions = true_areas[:, None] + found_areas - shared
    overlaps = shared / unions
    best, is_met = overlaps.argmax(axis=1), overlaps.any(axis=1)
    pairs = np.flatnonzero(is_met), best[is_met]
    union = unions[pairs].sum() + true_areas[~is_met].sum() + np.delete(found_areas, best[is_met]).sum()
    f1 = 2 * (overlaps > 0.5).sum() / (len(true_areas) + np.count_nonzero(found_areas))
    return float(shared[pairs].sum() / union), float(f1)

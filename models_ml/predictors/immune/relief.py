"""Relief, with several neighbours (Kononenko's ReliefF), for two classes."""

import numpy as np
from scipy.spatial.distance import pdist, squareform


class Relief:
    """Each feature is scaled to its range, and distances are Manhattan. No label has a part in either."""

    def __init__(self, x: np.ndarray, neighbours: int) -> None:
        """`x` is (patients, features), and each feature varies."""
        self._x = np.ascontiguousarray((x - x.min(axis=0)) / np.ptp(x, axis=0))
        self._neighbours = neighbours
        self._distances = squareform(pdist(self._x, "cityblock"))
        np.fill_diagonal(self._distances, np.inf)

    def weights(self, is_high: np.ndarray, is_used: np.ndarray) -> np.ndarray:
        """How much more a feature differs from the nearest patients of the other class than from those of one's own.

        The mean over the patients in use, of whom each class needs two. The others' labels play no part.
        """
        classes = [np.flatnonzero(is_used & (is_high == label)) for label in (False, True)]
        total = np.zeros(self._x.shape[1])
        for own in classes:
            for others in classes:
                is_same = others is own
                count = min(self._neighbours, len(others) - is_same)
                nearest = others[self._distances[np.ix_(own, others)].argsort(axis=1, kind="stable")[:, :count]]
                # A patient at a time, so that the differences stay in the processor's cache.
                for patient, near in zip(own, nearest, strict=True):
                    total += np.abs(self._x[near] - self._x[patient]).sum(axis=0) * ((-1 if is_same else 1) / count)
        return total / is_used.sum()

"""A support vector machine that is saved as plain numbers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from warehouse.storage import read_json, write_json

# Support vectors are patients' own values, and a file whose name starts with `patients` is never uploaded.
_FILES = {"linear": "svm.json", "rbf": "patients_svm.json"}


@dataclass(frozen=True)
class Svm:
    """A score is the weighted sum of the kernel with each of `vectors`, plus the intercept.

    With k standardised features the kernels are x·y / k and exp(-|x - y|² / k), so that a cost means the same
    for any k. A linear machine has one vector, its coefficients, and so keeps no patient's values.
    """

    kernel: str
    vectors: np.ndarray
    weights: np.ndarray
    intercept: float

    @classmethod
    def fit(
        cls, x: np.ndarray, is_high: np.ndarray, kernel: str, cost: float, shares: np.ndarray | None = None
    ) -> Self:
        """`shares` weigh the patients, and average 1. Left out, the two classes weigh the same."""
        import sklearn  # It is slow to load.
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVC

        y = is_high.astype(int)
        shares = (len(y) / (2 * np.bincount(y)))[y] if shares is None else shares
        # On a small cohort, checking the arguments takes longer than the fit.
        with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
            # As one matrix product, the kernel is several times quicker than libsvm's.
            gram = rbf_kernel(x) if kernel == "rbf" else x @ (x.T / x.shape[1])
            machine = SVC(C=cost, kernel="precomputed").fit(gram, y, shares)
        vectors, weights = x[machine.support_], machine.dual_coef_[0]
        if kernel == "linear":
            vectors, weights = (weights @ vectors)[None], np.ones(1)
        return cls(kernel, vectors, weights, float(machine.intercept_[0]))

    def scores(self, x: np.ndarray) -> np.ndarray:
        """Above zero on the high side. Summed row by row, so that no score depends on who else is scored."""
        if self.kernel == "linear":
            return (x * self.vectors[0]).mean(axis=1) + self.intercept
        from scipy.spatial.distance import cdist

        return (np.exp(-cdist(x, self.vectors, "sqeuclidean") / x.shape[1]) * self.weights).sum(axis=1) + self.intercept

    def save(self, folder: Path) -> None:
        saved = vars(self) | {"vectors": self.vectors.tolist(), "weights": self.weights.tolist()}
        write_json(folder / _FILES[self.kernel], saved)

    @classmethod
    def load(cls, folder: Path, kernel: str) -> Self:
        saved = read_json(folder / _FILES[kernel])
        return cls(kernel, np.array(saved["vectors"]), np.array(saved["weights"]), saved["intercept"])

"""One scale for the scores of different folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Scale:
    """A score above `cutoff` is high."""

    centre: float
    spread: float
    cutoff: float

    def risk(self, scores: pd.Series) -> pd.Series:
        return (scores - self.centre) / self.spread


def learn_scale(scores: np.ndarray, *, is_fitted: bool) -> Scale:
    """From the scores of the patients that a model was fitted on, so that held-out ones play no part."""
    values, counts = np.unique(scores, return_counts=True)
    # The median, but where scores tie, the cut that comes nearest to halving the patients.
    below = np.abs(counts.cumsum()[:-1] - len(scores) / 2).argmin() if len(values) > 1 else 0
    cutoff = float(values[below : below + 2].mean())
    if not is_fitted:
        return Scale(0.0, 1.0, cutoff)
    if len(values) == 1:  # An empty model gives everyone a risk of 0, so all tie.
        return Scale(cutoff, 1.0, cutoff)
    return Scale(float(scores.mean()), float(scores.std()), cutoff)

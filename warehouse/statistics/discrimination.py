"""How well a risk orders patients: Harrell's and Uno's C, and the time-dependent AUC, each over resamples."""

from functools import lru_cache

import numpy as np

from warehouse.statistics.concordance import pair_counts, ratio
from warehouse.statistics.resampling import Resampled


def concordance(sample: Resampled, risk: np.ndarray, limit_months: float) -> tuple[np.ndarray, np.ndarray]:
    """Harrell's C, and Uno's, which weighs events up to the limit by their inverse squared chance of being seen."""
    return _concordance(sample, np.asarray(risk, float).tobytes(), limit_months)


def auc(sample: Resampled, risk: np.ndarray, horizon: float) -> np.ndarray:
    """The chance that someone with the event by the horizon outranks someone free of it then. Ties count half."""
    return _auc(sample, np.asarray(risk, float).tobytes(), horizon)


def roc(sample: Resampled, risk: np.ndarray, horizon: float) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates, from the highest cut-off to the lowest."""
    ended = sample.until(horizon)
    values, ranks = np.unique(-risk[sample.order], return_inverse=True)
    weights = sample.event[:ended] / sample.uncensored[:ended, 0]
    controls, cases = (
        np.bincount(ranks[ended:], minlength=len(values)),
        np.bincount(ranks[:ended], weights, len(values)),
    )
    return np.append(0, controls.cumsum() / controls.sum()), np.append(0, cases.cumsum() / cases.sum())


# Remembered, because each model is in many pairs and several marts.
@lru_cache(maxsize=64)
def _concordance(sample: Resampled, risk: bytes, limit_months: float) -> tuple[np.ndarray, np.ndarray]:
    concordant, comparable = pair_counts(sample.time, sample.event, np.frombuffer(risk)[sample.order], sample.counts)
    counts = sample.counts[sample.event]
    chances = sample.uncensored[:-1][sample.event]
    weights = counts * (sample.time[sample.event, None] <= limit_months) / np.maximum(chances, 1e-100) ** 2
    harrell, uno = (
        ratio((each * concordant).sum(axis=0), (each * comparable).sum(axis=0)) for each in (counts, weights)
    )
    return harrell, uno


@lru_cache(maxsize=256)
def _auc(sample: Resampled, risk: bytes, horizon: float) -> np.ndarray:
    risks, ended = np.frombuffer(risk)[sample.order], sample.until(horizon)
    cases = np.flatnonzero(sample.event[:ended])
    controls = ended + np.argsort(risks[ended:])
    below = np.vstack([np.zeros(sample.counts.shape[1]), sample.counts[controls].cumsum(axis=0)])
    under, up_to = risks[controls].searchsorted(risks[cases]), risks[controls].searchsorted(risks[cases], "right")
    outranked = (below[under] + below[up_to]) / 2
    weights = sample.counts[cases] / np.maximum(sample.uncensored[cases], 1e-300)
    return ratio((weights * outranked).sum(axis=0), weights.sum(axis=0) * below[-1])

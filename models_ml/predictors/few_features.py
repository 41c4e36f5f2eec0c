"""A Cox model of the few features that stand out, each hedged among its rivals.

A lasso shrinks a strong effect and lets noise in with it. Here each of a few effects is the average over which single
feature carries it, weighted by Bayes factors (the sum of single effects of Wang, Sarkar, Carbonetto and Stephens).
With no evidence, an effect stays near zero.
"""

import numpy as np
from scipy.special import softmax

from warehouse.statistics.partial_likelihood import RiskSets

_EFFECTS = 4
_ROUNDS = 4
_PRIOR_VARIANCE = 0.25
"""Of a log hazard ratio for each standard deviation."""
_VALUES_IN_CACHE = 30_000


def single_effects(x: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Coefficients for standardised columns."""
    risk_sets = RiskSets(time, event, "breslow")
    rows = np.ascontiguousarray(x[risk_sets.order].T)
    blocks = np.array_split(rows, min(len(rows), 1 + rows.size // _VALUES_IN_CACHE))
    effects = np.zeros((_EFFECTS, x.shape[1]))
    for _ in range(_ROUNDS):
        for number in range(_EFFECTS):
            effects[number] = 0
            offset = effects.sum(axis=0) @ rows
            sizes, log_factors = np.hstack([_each_alone(block, offset, risk_sets) for block in blocks])
            # Beforehand, the effect is as likely absent as present, and each later one less so.
            absent = np.log(x.shape[1]) + number
            effects[number] = softmax(np.append(log_factors, absent))[:-1] * sizes
    return effects.sum(axis=0)


def _each_alone(x: np.ndarray, offset: np.ndarray, risk_sets: RiskSets) -> tuple[np.ndarray, np.ndarray]:
    """For each row, a feature: its most probable coefficient beside `offset`, and its log Bayes factor by Laplace."""
    last, ties = np.unique(risk_sets.last, return_counts=True)
    ties, at_events = ties.astype(float), x @ risk_sets.event

    def sums(values: np.ndarray) -> np.ndarray:
        return values.cumsum(axis=-1).take(last, axis=-1)

    sizes = step = np.zeros(len(x))
    hazards = np.exp(offset.clip(-50, 50))
    totals = at_zero = sums(hazards)
    for number in range(4):
        if number:
            sizes = sizes + step
            hazards = np.exp((offset + x * sizes[:, None]).clip(-50, 50))
            totals = sums(hazards)
        weighted = hazards * x
        means = sums(weighted) / totals
        information = ((sums(weighted * x) / totals - means**2) @ ties).clip(0) + 1 / _PRIOR_VARIANCE
        step = ((at_events - means @ ties - sizes / _PRIOR_VARIANCE) / information).clip(-0.6, 0.6)
    gain = at_events * sizes - np.log(totals / at_zero) @ ties
    return sizes, gain - sizes**2 / (2 * _PRIOR_VARIANCE) - np.log(information * _PRIOR_VARIANCE) / 2

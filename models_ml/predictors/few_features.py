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


def single_effects(x: np.ndarray, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Coefficients for standardised columns."""
    risk_sets = RiskSets(time, event, "breslow")
    effects = np.zeros((_EFFECTS, x.shape[1]))
    for _ in range(_ROUNDS):
        for number in range(_EFFECTS):
            effects[number] = 0
            sizes, log_factors = _each_alone(x[risk_sets.order], effects.sum(axis=0), risk_sets)
            # Beforehand, the effect is as likely absent as present, and each later one less so.
            absent = np.log(x.shape[1]) + number
            effects[number] = softmax(np.append(log_factors, absent))[:-1] * sizes
    return effects.sum(axis=0)


def _each_alone(x: np.ndarray, others: np.ndarray, risk_sets: RiskSets) -> tuple[np.ndarray, np.ndarray]:
    """Each column's most probable coefficient beside the `others`, and its log Bayes factor by Laplace's method."""
    offset, at_events = x @ others, x[risk_sets.event].sum(axis=0)

    def sums(values: np.ndarray) -> np.ndarray:
        return values.cumsum(axis=0)[risk_sets.last]

    sizes = step = np.zeros(x.shape[1])
    for _ in range(4):
        sizes = sizes + step
        hazards = np.exp(np.clip(offset[:, None] + x * sizes, -50, 50))
        totals = sums(hazards)
        means = sums(hazards * x) / totals
        information = (sums(hazards * x * x) / totals - means**2).sum(axis=0).clip(0) + 1 / _PRIOR_VARIANCE
        step = np.clip((at_events - means.sum(axis=0) - sizes / _PRIOR_VARIANCE) / information, -0.6, 0.6)
    gain = at_events * sizes - np.log(totals / sums(np.exp(np.clip(offset, -50, 50)))[:, None]).sum(axis=0)
    return sizes, gain - sizes**2 / (2 * _PRIOR_VARIANCE) - np.log(information * _PRIOR_VARIANCE) / 2

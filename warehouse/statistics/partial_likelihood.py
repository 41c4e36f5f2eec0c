"""Cox's partial likelihood and its maximum, for the marts and the models alike.

The marts fit hundreds of Cox models for each run, which lifelines' loops over patients are too slow for.
Tests hold these functions to lifelines and to R.
"""

from typing import Literal

import numpy as np

_STEPS = 60


class RiskSets:
    """Who is at risk at each event. Efron's rule has tied events leave the risk set by equal fractions."""

    def __init__(self, time: np.ndarray, event: np.ndarray, ties: Literal["efron", "breslow"] = "efron") -> None:
        self.order = np.argsort(-time, kind="stable")
        """Patients from the longest time to the shortest. The other attributes follow it."""
        self.event = event[self.order]
        descending = time[self.order]
        self.event_times = descending[self.event]
        self.last = np.searchsorted(-descending, -self.event_times, side="right") - 1
        """For each event, the last patient who is at risk."""
        _, self._first_tied, self._tie, sizes = np.unique(self.last, True, True, True)
        places = np.arange(len(self.last)) - self._first_tied[self._tie]
        self._gone = places / sizes[self._tie] * (ties == "efron")

    def log_likelihood(self, predictor: np.ndarray) -> np.ndarray:
        """For a linear predictor (patients,), or for each column of (patients, models)."""
        logs = _relative(predictor[self.order])
        return (logs[self.event] - np.log(self._sums(np.exp(logs)))).sum(axis=0)

    def derivatives(
        self, x: np.ndarray, coefficients: np.ndarray, weights: np.ndarray | float = 1.0
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradient, and the negative of the Hessian, with each event's term multiplied by its weight."""
        x = x[self.order]
        weights = np.broadcast_to(weights, self.last.shape)
        hazards = np.exp(_relative(x @ coefficients))
        totals = self._sums(hazards)
        means = self._sums(hazards[:, None] * x) / totals[:, None]
        exposure = np.bincount(self.last, weights / totals, len(x))[::-1].cumsum()[::-1]
        exposure[self.event] -= np.bincount(self._tie, weights * self._gone / totals)[self._tie]
        information = (x.T * (hazards * exposure)) @ x - (means.T * weights) @ means
        return weights @ (x[self.event] - means), information

    def cumulative_hazard(self, predictor: np.ndarray, times: np.ndarray) -> np.ndarray:
        """At a linear predictor of zero, up to and including each of `times`."""
        return (self.event_times <= times[:, None]) @ (1 / self._sums(np.exp(predictor[self.order])))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        """Over each event's risk set."""
        sums = values.cumsum(axis=0)[self.last]
        if self._gone.any():
            tied = np.add.reduceat(values[self.event], self._first_tied, axis=0)[self._tie]
            sums -= (tied.T * self._gone).T
        return sums


def maximise(
    x: np.ndarray, risk_sets: RiskSets, penalty: float = 0, start: np.ndarray | None = None
) -> tuple[np.ndarray, bool]:
    """Newton's method on log likelihood - penalty / 2 * |coefficients|^2. Also says whether it converged."""

    def objective(values: np.ndarray) -> float:
        return float(risk_sets.log_likelihood(x @ values) - penalty / 2 * values @ values)

    coefficients = np.zeros(x.shape[1]) if start is None else start
    current = objective(coefficients)
    for _ in range(_STEPS):
        gradient, information = risk_sets.derivatives(x, coefficients)
        gradient -= penalty * coefficients
        # The floor keeps the step finite along a coefficient that is running off to infinity.
        step = np.linalg.solve(information + max(penalty, 1e-11) * np.eye(len(gradient)), gradient)
        if step @ gradient < 1e-9:
            return coefficients + step, True
        while not (proposed := objective(coefficients + step)) >= current - 1e-9:
            step /= 2
        coefficients, current = coefficients + step, proposed
    return coefficients, False


def _relative(predictor: np.ndarray) -> np.ndarray:
    """Less its maximum, and bounded, so that its exponential neither overflows nor reaches zero."""
    return np.maximum(predictor - predictor.max(axis=0), -300)

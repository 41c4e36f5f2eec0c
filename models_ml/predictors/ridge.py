"""Cox regression with a ridge penalty, for prediction. Ties follow Breslow's rule.

Minimises  -log partial likelihood + penalty / 2 * |coefficients|^2.
"""

import numpy as np

_STEPS = 50


class RiskSets:
    """Who is at risk at each event."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.order = np.argsort(-time, kind="stable")
        self.event = event[self.order]
        descending = time[self.order]
        self.last = np.searchsorted(-descending, -descending, side="right")[self.event] - 1
        """For each event, the last of the sorted patients who are at risk."""

    def log_likelihood(self, predictor: np.ndarray) -> np.ndarray:
        """For a linear predictor (patients,), or for each column of (patients, models)."""
        predictor = predictor[self.order]
        return (predictor[self.event] - np.logaddexp.accumulate(predictor, axis=0)[self.last]).sum(axis=0)

    def derivatives(self, x: np.ndarray, coefficients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log likelihood's gradient, and the negative of its Hessian."""
        x = x[self.order]
        predictor = x @ coefficients
        hazards = np.exp(np.maximum(predictor - predictor.max(), -300))
        totals = hazards.cumsum()[self.last]
        means = (hazards[:, None] * x).cumsum(axis=0)[self.last] / totals[:, None]
        expected = hazards * np.bincount(self.last, 1 / totals, len(x))[::-1].cumsum()[::-1]
        return (self.event - expected) @ x, (x.T * expected) @ x - means.T @ means


def ridge_path(x: np.ndarray, time: np.ndarray, event: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Coefficients (features, penalties), by Newton's method from each solution to the next."""
    # The solution lies in the span of the patients, which is the smaller space when features outnumber them.
    basis = np.linalg.qr(x.T)[0] if x.shape[1] > len(x) else np.eye(x.shape[1])
    x = x @ basis
    risk_sets = RiskSets(time, event)
    coefficients = np.zeros(x.shape[1])
    path = []
    for penalty in penalties:
        coefficients = _solve(x, risk_sets, penalty, coefficients)
        path.append(coefficients)
    return basis @ np.column_stack(path)


def _solve(x: np.ndarray, risk_sets: RiskSets, penalty: float, coefficients: np.ndarray) -> np.ndarray:
    def objective(values: np.ndarray) -> float:
        return float(penalty / 2 * values @ values - risk_sets.log_likelihood(x @ values))

    for _ in range(_STEPS):
        gradient, information = risk_sets.derivatives(x, coefficients)
        gradient -= penalty * coefficients
        step = np.linalg.solve(information + penalty * np.eye(len(gradient)), gradient)
        if step @ gradient < 1e-12:
            return coefficients + step
        current = objective(coefficients)
        while objective(coefficients + step) > current + 1e-10:
            step /= 2
        coefficients = coefficients + step
    return coefficients

"""The lasso path of a Cox model, compiled by numba.

Minimises  -log likelihood / patients + penalty * sum |coefficients|,  with Breslow's rule for ties, as glmnet does.
Each Newton step solves its quadratic on the exact Hessian of the few features in play, which takes far fewer passes
over the patients than coordinate descent on a diagonal approximation.

Features are rows, and patients are in the order of `RiskSets`.
"""

import numpy as np
from numba import njit

_TOLERANCE = 1e-11
_DAMPING = 1e-9
_NEWTON_STEPS = 30
_SWEEPS = 200
_PLATEAU_PENALTIES, _PLATEAU_GAIN = 5, 1e-3
# A large Hessian costs far more than a step. It is made for the features that are nearly chosen too, and used again
# for as long as each step leaves no more than this share of the error.
_FEWEST_REUSED, _NEARLY_CHOSEN, _LEAST_PROGRESS = 40, 0.7, 0.3
# With fewer events than this the fit nears separation, where the Hessian changes too quickly to be used again.
_EVENTS_A_FEATURE = 3

_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@_compiled
def _evaluate(
    x: np.ndarray, coefficients: np.ndarray, event: np.ndarray, last: np.ndarray, work: np.ndarray, totals: np.ndarray
) -> float:
    """The mean negative log likelihood. Fills `work` with hazards, expected events and residuals."""
    hazards, expected, residuals = work[0], work[1], work[2]
    patients = len(event)
    hazards[:] = 0.0
    for j in range(len(x)):
        if coefficients[j] != 0.0:
            for i in range(patients):
                hazards[i] += coefficients[j] * x[j, i]
    peak, running, loss, k = hazards.max(), 0.0, 0.0, 0
    for i in range(patients):
        relative = max(hazards[i] - peak, -300.0)
        loss -= event[i] * relative
        hazards[i] = np.exp(relative)
        running += hazards[i]
        while k < len(last) and last[k] == i:
            totals[k] = running
            loss += np.log(running)
            k += 1
    running = 0.0
    for i in range(patients - 1, -1, -1):
        while k > 0 and last[k - 1] == i:
            k -= 1
            running += 1.0 / totals[k]
        expected[i] = hazards[i] * running
        residuals[i] = event[i] - expected[i]
    return loss / patients


@_compiled
def _hessian(x: np.ndarray, chosen: np.ndarray, last: np.ndarray, work: np.ndarray, totals: np.ndarray) -> np.ndarray:
    patients = x.shape[1]
    hessian = np.empty((len(chosen), len(chosen)))
    means = np.empty((len(chosen), len(last)))
    weighted, sums = np.empty(patients), np.empty(patients)
    for a in range(len(chosen)):
        row, running = x[chosen[a]], 0.0
        for i in range(patients):
            running += work[0, i] * row[i]
            sums[i] = running
            weighted[i] = work[1, i] * row[i]
        for k in range(len(last)):
            means[a, k] = sums[last[k]] / totals[k]
        for b in range(a + 1):
            hessian[a, b] = hessian[b, a] = (_dot(weighted, x[chosen[b]]) - _dot(means[a], means[b])) / patients
    return hessian


@_compiled
def _leap(hessian: np.ndarray, gradient: np.ndarray, values: np.ndarray, penalty: float) -> bool:
    """Solve for the nonzero values with their signs fixed. False if one reached zero on the way, and stopped it."""
    used = np.flatnonzero(values)
    size = len(used)
    lower, step = np.zeros((size, size)), np.zeros(size)
    for a in range(size):  # Cholesky's factor, and the forward substitution.
        for b in range(a):
            lower[a, b] = (hessian[used[a], used[b]] - _dot(lower[a, :b], lower[b, :b])) / lower[b, b]
        # Added to every pivot: with more features than patients, a floor alone lets the factor overflow.
        pivot = hessian[used[a], used[a]] + _DAMPING - _dot(lower[a, :a], lower[a, :a])
        lower[a, a] = np.sqrt(max(pivot, _DAMPING))
        pull = gradient[used[a]] - penalty * np.sign(values[used[a]])
        step[a] = (pull - _dot(lower[a, :a], step[:a])) / lower[a, a]
    share, first = 1.0, -1
    for a in range(size - 1, -1, -1):
        step[a] /= lower[a, a]
        for b in range(a):
            step[b] -= lower[a, b] * step[a]
        if (values[used[a]] + share * step[a]) * values[used[a]] < 0.0:
            share, first = -values[used[a]] / step[a], a
    for a in range(size):
        change = -values[used[a]] if a == first else share * step[a]
        values[used[a]] += change
        for b in range(len(values)):
            gradient[b] -= hessian[used[a], b] * change
    return first < 0


@_compiled
def _descend(hessian: np.ndarray, gradient: np.ndarray, values: np.ndarray, penalty: float, patience: int) -> None:
    """Minimise the penalised quadratic in place, leaping after `patience` sweeps. `gradient` is the likelihood's."""
    for sweep in range(patience + _SWEEPS):
        largest = 0.0
        for a in range(len(values)):
            curvature = hessian[a, a] + 1e-12
            pull = gradient[a] + curvature * values[a]
            change = np.sign(pull) * max(abs(pull) - penalty, 0.0) / curvature - values[a]
            if change != 0.0:
                values[a] += change
                largest = max(largest, curvature * change * change)
                for b in range(len(values)):
                    gradient[b] -= hessian[a, b] * change
        if largest < _TOLERANCE / 100:
            return
        # Descent finds which values are nonzero quickly, but crawls to their sizes if features are correlated.
        for _ in range(len(values) if sweep >= patience else 0):
            if _leap(hessian, gradient, values, penalty):
                break


@_compiled
def solve_path(
    x: np.ndarray, event: np.ndarray, last: np.ndarray, penalties: np.ndarray, stops_early: bool
) -> np.ndarray:
    """Coefficients (penalties, features) for falling penalties. If it stops early, when the fit no longer gains."""
    features, patients = x.shape
    path, losses = np.zeros((len(penalties), features)), np.zeros(len(penalties))
    coefficients, gradient = np.zeros(features), np.zeros(features)
    work, totals = np.empty((3, patients)), np.empty(len(last))
    kept, places = np.empty((0, 0)), np.full(features, -1)
    null_loss = loss = _evaluate(x, coefficients, event, last, work, totals)
    for step in range(len(penalties)):
        penalty = penalties[step]
        if step >= 2:
            # The path is smooth between changes of the chosen features, so going on as before is a good start.
            slope = (penalty - penalties[step - 1]) / (penalties[step - 1] - penalties[step - 2])
            guess = coefficients + slope * (coefficients - path[step - 2])
            coefficients[:] = np.where(guess * coefficients > 0.0, guess, 0.0)
            loss = _evaluate(x, coefficients, event, last, work, totals)
        largest_before = np.inf
        for _ in range(_NEWTON_STEPS):
            # The conditions for a minimum: the gradient balances the penalty, or is too weak to leave zero.
            largest = 0.0
            for j in range(features):
                gradient[j] = _dot(x[j], work[2]) / patients
                excess = abs(gradient[j] - penalty * np.sign(coefficients[j])) - penalty * (coefficients[j] == 0.0)
                largest = max(largest, excess)
            if largest * largest < _TOLERANCE:
                break
            chosen = np.flatnonzero((coefficients != 0.0) | (np.abs(gradient) > penalty))
            start = coefficients[chosen]
            values = start.copy()
            is_large = _FEWEST_REUSED <= len(chosen) <= len(last) / _EVENTS_A_FEATURE
            if not is_large:
                hessian = _hessian(x, chosen, last, work, totals)
            else:
                if (places[chosen] < 0).any() or largest > _LEAST_PROGRESS * largest_before:
                    near = np.flatnonzero((coefficients != 0.0) | (np.abs(gradient) > _NEARLY_CHOSEN * penalty))
                    if features / 3 <= len(near) and features <= len(last) / _EVENTS_A_FEATURE:
                        near = np.arange(features)  # The rest would soon enter, and each time cost a Hessian.
                    kept, places[:] = _hessian(x, near, last, work, totals), -1
                    places[near] = np.arange(len(near))
                hessian = kept[places[chosen]][:, places[chosen]].copy()
            largest_before = largest
            # A factorisation costs about as much as a sweep for every 16 features.
            _descend(hessian, gradient[chosen], values, penalty, len(chosen) // 16 * is_large)
            before = loss + penalty * np.abs(start).sum()
            for _ in range(30):
                coefficients[chosen] = values
                loss = _evaluate(x, coefficients, event, last, work, totals)
                if loss + penalty * np.abs(values).sum() <= before + 1e-14:
                    break
                values = (values + start) / 2
        path[step], losses[step] = coefficients, loss
        if stops_early and step >= _PLATEAU_PENALTIES - 1:
            gain = losses[step - _PLATEAU_PENALTIES + 1] - loss
            if gain < _PLATEAU_GAIN * (null_loss - loss) or np.count_nonzero(coefficients) >= len(last):
                return path[: step + 1]
    return path

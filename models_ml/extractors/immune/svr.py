"""Linear nu-support vector regression (Schölkopf et al. 2000), with libsvm's scaling and a cost of 1.

Minimises  |w|² / 2 + nu * n * epsilon + sum max(0, |y - x w - b| - epsilon)  over w, b and epsilon.

libsvm works on the dual, with two variables a gene. Here Mehrotra's interior-point method works on the primal: each
Newton step is a system with an unknown for each cell type and two more, and about fifteen steps reach the optimum.
"""

import numpy as np

_GAP = 1e-11
_DAMPING = 1e-14
_MOST_STEPS = 100
_SIDES = np.array([[1.0], [-1.0]])


def nu_svr(x: np.ndarray, y: np.ndarray, nu: np.ndarray) -> np.ndarray:
    """The weights (fits, columns) for x (rows, columns), y (fits, rows) and nu (fits,). x and y should be near 1."""
    rows, columns = x.shape
    design = np.column_stack([x, np.ones(rows)])
    # Each row has two constraints, above and below the tube. Their gradients in (w, b, epsilon):
    gradients = np.column_stack([np.vstack([design, -design]), np.ones(2 * rows)])
    sided = (_SIDES * y[:, None]).reshape(len(y), -1)
    theta = np.zeros((len(y), columns + 2))
    # A feasible start. `primal` is each constraint's slack and its excess over the tube; `dual` their multipliers.
    excess = np.maximum(sided, 0) + 0.3
    primal = np.stack([excess - sided, excess], axis=1)
    dual = np.stack([nu / 2, 1 - nu / 2], axis=1)[:, :, None].repeat(2 * rows, axis=2)

    weights, unfinished = np.empty((len(y), columns)), np.arange(len(y))
    for _ in range(_MOST_STEPS):
        is_done = _mean_product(primal, dual) < _GAP
        if is_done.any():
            weights[unfinished[is_done]] = theta[is_done, :columns]
            left = ~is_done
            unfinished, theta, primal, dual, nu = unfinished[left], theta[left], primal[left], dual[left], nu[left]
        if not len(unfinished):
            return weights
        _step(design, gradients, nu, theta, primal, dual)
    raise ArithmeticError("The nu-SVR did not converge.")


def _step(
    design: np.ndarray, gradients: np.ndarray, nu: np.ndarray, theta: np.ndarray, primal: np.ndarray, dual: np.ndarray
) -> None:
    """One predictor and corrector, in place."""
    ratio = primal / dual
    curvature = 1 / (ratio[:, 0] + ratio[:, 1])
    hessian = _hessian(design, curvature)
    residual = dual[:, 0] @ gradients
    residual[:, :-2] -= theta[:, :-2]
    residual[:, -1] -= nu * len(design)

    def direction(wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Newton's, for a change of `wanted * dual` in the products of `primal` and `dual`."""
        pull = curvature * (wanted[:, 0] - wanted[:, 1])
        d_theta = np.linalg.solve(hessian, (pull @ gradients + residual)[:, :, None])[:, :, 0]
        d_dual = _SIDES * (pull - curvature * (d_theta @ gradients.T))[:, None]
        return d_theta, wanted - ratio * d_dual, d_dual

    def reach(d_primal: np.ndarray, d_dual: np.ndarray, share: float) -> np.ndarray:
        """The step, at most 1, that goes this share of the way to the first bound."""
        fall = np.minimum((d_primal / primal).min(axis=(1, 2)), (d_dual / dual).min(axis=(1, 2)))
        return (share / np.maximum(-fall, share))[:, None, None]

    _, d_primal, d_dual = direction(-primal)
    length = reach(d_primal, d_dual, 1)
    gap = _mean_product(primal, dual)
    target = gap * (_mean_product(primal + length * d_primal, dual + length * d_dual) / gap) ** 3
    d_theta, d_primal, d_dual = direction((target[:, None, None] - d_primal * d_dual) / dual - primal)
    length = reach(d_primal, d_dual, 0.99)
    theta += length[:, 0] * d_theta
    primal += length * d_primal
    dual += length * d_dual


def _hessian(design: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """The penalty's, plus the constraints' gradients weighted by `curvature`. A row's two share one product."""
    rows, size = design.shape
    above, below = curvature[:, :rows], curvature[:, rows:]
    both = above + below
    hessian = np.empty((len(curvature), size + 1, size + 1))
    hessian[:, :-1, :-1] = (np.ascontiguousarray(design.T) * both[:, None]) @ design
    hessian[:, -1, :-1] = hessian[:, :-1, -1] = (above - below) @ design
    hessian[:, -1, -1] = both.sum(axis=1)
    diagonal = np.einsum("ijj->ij", hessian)
    diagonal[:, :-2] += 1
    # The best b and epsilon are often a whole range, along which the curvature vanishes in rounding.
    diagonal *= 1 + _DAMPING
    return hessian


def _mean_product(primal: np.ndarray, dual: np.ndarray) -> np.ndarray:
    return np.einsum("ijk,ijk->i", primal, dual) / primal[0].size

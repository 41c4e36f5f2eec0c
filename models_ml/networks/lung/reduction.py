"""An encoder's many node features, mapped linearly to a few."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor


@dataclass(frozen=True)
class Reduction:
    """The ridge regression of the leading principal scores, at unit variance, on the standardised features.

    A component of variance v comes out with a deviation of v / (v + penalty), so weak ones are damped, not blown up.
    """

    mean: Tensor
    weights: Tensor
    """(features, components)."""

    @classmethod
    def learn(cls, features: Tensor, components: int, ridge: float) -> Self:
        """From (graphs, nodes, features). The penalty is `ridge` times their total variance."""
        x = features.flatten(0, 1)
        deviation, mean = torch.std_mean(x, dim=0, correction=0)
        varies = x.amax(0) > x.amin(0)
        scale = torch.where(varies, 1 / deviation, 0)
        x = (x - mean).mul_(scale / len(x) ** 0.5)
        is_wide = x.shape[1] > len(x)
        variances, vectors = torch.linalg.eigh(x @ x.T if is_wide else x.T @ x)
        variances, vectors = variances.flip(0)[:components].clamp(min=0), vectors.flip(1)[:, :components]
        # Each feature's covariance with each unit-variance score.
        loadings = x.T @ vectors if is_wide else vectors * variances.sqrt()
        penalty = ridge * max(1, int(varies.sum()))
        weights = scale[:, None] * loadings / (variances + penalty)
        return cls(mean, torch.nn.functional.pad(weights, (0, components - len(variances))).contiguous())

    def apply(self, features: Tensor) -> Tensor:
        return (features - self.mean) @ self.weights

"""An encoder's many node features, mapped linearly to a few."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

_MARK = 1.5
"""Several times the spread between patients, so that the first block can tell the nodes apart from the start."""


@dataclass(frozen=True)
class Reduction:
    """The ridge regression of the leading principal scores, at unit variance, on the standardised features.

    A component of variance v comes out with a deviation of v / (v + penalty), so weak ones are damped, not blown up.

    Each node is centred on its own mean, or the leading components would say how a lobe differs from a bronchus, and
    little of how patients differ. A fixed mark then says which node it is.
    """

    mean: Tensor
    """(nodes, features)."""
    weights: Tensor
    """(features, components)."""
    marks: Tensor
    """(nodes, components)."""

    @classmethod
    def learn(cls, features: Tensor, components: int, ridge: float) -> Self:
        """From (graphs, nodes, features). The penalty is `ridge` times their total variance."""
        mean, varies = features.mean(0), (features.amax(0) > features.amin(0)).any(0)
        x = (features - mean).flatten(0, 1)
        scale = torch.where(varies, 1 / x.std(0, correction=0), 0)
        x.mul_(scale / len(x) ** 0.5)
        is_wide = x.shape[1] > len(x)
        variances, vectors = torch.linalg.eigh(x @ x.T if is_wide else x.T @ x)
        variances, vectors = variances.flip(0)[:components].clamp(min=0), vectors.flip(1)[:, :components]
        # Each feature's covariance with each unit-variance score.
        loadings = x.T @ vectors if is_wide else vectors * variances.sqrt()
        penalty = ridge * max(1, int(varies.sum()))
        weights = scale[:, None] * loadings / (variances + penalty)
        weights = torch.nn.functional.pad(weights, (0, components - len(variances))).contiguous()
        weakest = (-1 - torch.arange(len(mean))) % components
        return cls(mean, weights, _MARK * torch.eye(components, dtype=x.dtype)[weakest])

    def apply(self, features: Tensor) -> Tensor:
        return (features - self.mean) @ self.weights + self.marks

"""Cell features scaled to [0, 1] by the range of the training cells."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from models_ml.networks.tiles import Tiles


@dataclass(frozen=True)
class Scaling:
    """For each feature that varies among the training cells. The others could teach nothing."""

    columns: Tensor
    low: Tensor
    high: Tensor
    mean: Tensor

    @classmethod
    def learn(cls, tiles: Tiles) -> Self:
        cells = tiles.features[tiles.is_cell]
        low, high = cells.nan_to_num(torch.inf).amin(0), cells.nan_to_num(-torch.inf).amax(0)
        columns = (high > low).nonzero()[:, 0]
        return cls(columns, low[columns], high[columns], cells.nanmean(0)[columns])

    def apply(self, tiles: Tiles) -> Tiles:
        """A missing value becomes the training mean, and one outside the training range its nearest end."""
        features = tiles.features.index_select(2, self.columns)
        torch.where(features.isnan(), self.mean, features, out=features)
        return replace(tiles, features=features.sub_(self.low).div_(self.high - self.low).clamp_(0, 1))

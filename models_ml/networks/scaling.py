"""Cell features scaled to [0, 1] by the range of the training cells."""

from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from models_ml.networks.tiles import Tiles, TileSource


@dataclass(frozen=True)
class Scaling:
    """For each feature that varies among the training cells. The others could teach nothing."""

    columns: Tensor
    low: Tensor
    high: Tensor
    mean: Tensor

    @classmethod
    def learn(cls, tiles: TileSource) -> Self:
        low, high = torch.tensor(torch.inf), torch.tensor(-torch.inf)
        total = count = torch.tensor(0)
        for part in tiles.parts():
            cells = part.features[part.is_cell]
            low = low.minimum(cells.nan_to_num(torch.inf).amin(0))
            high = high.maximum(cells.nan_to_num(-torch.inf).amax(0))
            total, count = total + cells.nansum(0).double(), count + len(cells) - cells.isnan().sum(0)
        columns = (high > low).nonzero()[:, 0]
        return cls(columns, low[columns], high[columns], (total / count).to(low.dtype)[columns])

    def apply(self, tiles: Tiles) -> Tiles:
        """A missing value becomes the training mean, and one outside the training range its nearest end."""
        features = tiles.features.flatten(0, 1).index_select(1, self.columns).unflatten(0, tiles.features.shape[:2])
        torch.where(features.isnan(), self.mean, features, out=features)
        return replace(tiles, features=features.sub_(self.low).div_(self.high - self.low).clamp_(0, 1))

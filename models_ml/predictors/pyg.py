"""An ordinary PyG module as a plugin."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field

from models_ml.predictors.cell_graph import TileSettings, TileVoting

if TYPE_CHECKING:
    from torch import nn


class PygSettings(TileSettings):
    width: int = Field(64, ge=1, le=4096, description="hidden units, for the module to use")
    precision: Literal["fp32"] = Field("fp32", description="of training")


class PygModel(TileVoting[PygSettings]):
    """Subclass it and write `module`. Batches, folds, early stopping, tracking and votes are done for you."""

    Settings = PygSettings
    space: ClassVar[Mapping[str, str]] = {**TileVoting.space, "width": "[16, 32, 64, 128]"}

    @abstractmethod
    def module(self, features: int, classes: int) -> "nn.Module":
        """A new module from a PyG `Batch` of tiles to their logits, (tiles, classes).

        The batch has `x`, `edge_index` (both directions), `edge_weight`, `edge_attr` (the weight as a column),
        `batch` and `ptr`.
        """

    def architecture(self, features: int, classes: int) -> dict[str, Any]:
        return {
            "features": features,
            "classes": classes,
            "settings": self.settings.model_dump(mode="json", by_alias=True),
        }

    def network(self, architecture: dict[str, Any]) -> "nn.Module":
        from models_ml.predictors.pyg_adapter import SparseAdapter

        # The networks of one tuned ensemble differ in their settings.
        plugin = type(self)(type(self.settings).model_validate(architecture["settings"]))
        features, classes = architecture["features"], architecture["classes"]
        return SparseAdapter(plugin.module(features, classes), features, classes)

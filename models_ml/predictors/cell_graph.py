"""The cell-graph networks as plugins. torch is imported only once one is fitted or loaded."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, TypeVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Predictor, S, Settings
from warehouse.config.section import AnyCase, Positive

if TYPE_CHECKING:
    from torch import nn


class TileSettings(Settings):
    labels: Annotated[Literal["binary", "ternary"], AnyCase] = Field("binary", description="binary or ternary")
    learning_rate: Positive = Field(5e-4, description="Adam's")
    weight_decay: float = Field(1e-4, ge=0, le=1, description="Adam's")
    batch_size: int = Field(256, ge=1, description="tiles a step")
    epochs: int = Field(200, ge=1, description="at most")
    patience: int = Field(15, ge=1, description="epochs without a lower validation loss before stopping")
    balance_classes: bool = Field(True, description="whether each class gets the same weight in the loss")
    fewest_per_class: int = Field(10, ge=1, description="patients that each class needs")
    radius_um: float | None = Field(None, ge=1, le=1000, description="another radius than the study's")
    jitter_um: float = Field(0, ge=0, le=1000, description="noise added to training cells' positions each epoch")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto, cpu or cuda")
    precision: Literal["auto", "fp32", "bf16"] = Field("auto", description="of training: auto, fp32 or bf16")
    seed: int = Field(0, ge=0, lt=2**31, description="varies the weights and batches, but not the folds")


class NetworkSettings(TileSettings):
    width: int = Field(512, ge=2, le=4096, description="hidden units")
    ratio: float = Field(0.5, gt=0, le=1, description="the share of cells that each pooling keeps")
    dropout: float = Field(0.5, ge=0, lt=1, description="between the dense layers")
    edge_weights: bool = Field(True, description="whether convolutions weigh neighbours by nearness")


T = TypeVar("T", bound=TileSettings)


class GraphPredictor(Predictor[S]):
    """Any method that learns from tiles of the cell graph."""

    missing_values = "Patients without cells were not scored. A cell's missing feature became the training mean."
    space: ClassVar[Mapping[str, str]] = {"learning_rate": "log 1e-4..1e-2", "weight_decay": "log 1e-6..1e-2"}
    stops_early = True

    @property
    def inputs(self) -> Sequence[str]:
        return ["graphs"]

    def eligible(self, patients: Patients) -> pd.Index:
        return patients.ids[patients.ids.isin(patients.graphs.owners["patient_id"] if patients.graphs else [])]


class TileVoting(GraphPredictor[T]):
    """A network classifies tiles by their patient's label, and the tiles vote."""

    @property
    def scheme(self) -> str:
        return self.settings.labels

    @abstractmethod
    def architecture(self, features: int, classes: int) -> dict[str, Any]:
        """All that `network` needs, as JSON, which is stored with the weights."""

    @abstractmethod
    def network(self, architecture: dict[str, Any]) -> "nn.Module":
        """From features (B, N, F), weighted adjacency (B, N, N) and sizes (B,) to logits (B, classes)."""

    def fit(self, fold: Fold) -> Model:
        from models_ml.predictors.tile_training import train_classifier

        return train_classifier(self, fold)

    def load(self, folder: Path) -> Model:
        from models_ml.predictors.tile_classifier import TileClassifier

        return TileClassifier.load(folder, self.settings.device, self.network)

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        from models_ml.predictors.tile_classifier import TileClassifier

        return TileClassifier.ensemble(fold_models)


class CellGraph(TileVoting[NetworkSettings]):
    Settings = NetworkSettings
    space: ClassVar[Mapping[str, str]] = {**GraphPredictor.space, "width": "[64, 128, 256, 512]", "ratio": "0.3..0.8"}
    convolution: ClassVar[Literal["gin", "gcn"]]
    pooling: ClassVar[Literal["topk", "sag"]]

    def architecture(self, features: int, classes: int) -> dict[str, Any]:
        fixed = {"convolution": self.convolution, "pooling": self.pooling, "features": features, "classes": classes}
        return fixed | self.settings.model_dump(include={"width", "ratio", "dropout", "edge_weights"})

    def network(self, architecture: dict[str, Any]) -> "nn.Module":
        from models_ml.networks.network import Architecture, CellGraphNetwork

        return CellGraphNetwork(Architecture(**architecture))

    def describe(self) -> str:
        s = self.settings
        pooling = {"topk": "TopK", "sag": "self-attention"}[self.pooling]
        return (
            f"classified tiles of the cell graph by {s.labels} survival labels, with four {self.convolution.upper()} "
            f"blocks of width {s.width} and {pooling} pooling at ratio {s.ratio:g} (Adam, learning rate "
            f"{s.learning_rate:g}, weight decay {s.weight_decay:g}, batches of {s.batch_size}, at most {s.epochs} "
            "epochs, stopped early on validation patients); a patient's grade was the majority vote of their tiles"
        )


class GinTopK(CellGraph):
    """Tiles vote through GIN convolutions and TopK pooling: the cell-graph paper's choice."""

    convolution, pooling = "gin", "topk"


class GinSag(CellGraph):
    """Tiles vote through GIN convolutions and self-attention pooling."""

    convolution, pooling = "gin", "sag"


class GcnTopK(CellGraph):
    """Tiles vote through GCN convolutions and TopK pooling."""

    convolution, pooling = "gcn", "topk"


class GcnSag(CellGraph):
    """Tiles vote through GCN convolutions and self-attention pooling."""

    convolution, pooling = "gcn", "sag"

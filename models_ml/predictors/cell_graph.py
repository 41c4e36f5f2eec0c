"""The cell-graph networks as plugins. torch is imported only once one is fitted or loaded."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Predictor, Settings
from warehouse.config import AnyCase, Positive


class NetworkSettings(Settings):
    labels: Annotated[Literal["binary", "ternary"], AnyCase] = Field("binary", description="binary or ternary")
    width: int = Field(512, ge=2, le=4096, description="hidden units")
    ratio: float = Field(0.5, gt=0, le=1, description="the share of cells that each pooling keeps")
    dropout: float = Field(0.5, ge=0, lt=1, description="between the dense layers")
    edge_weights: bool = Field(True, description="whether convolutions weigh neighbours by nearness")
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


class CellGraph(Predictor[NetworkSettings]):
    Settings = NetworkSettings
    missing_values = "Patients without cells were not scored. A cell's missing feature became the training mean."
    convolution: ClassVar[Literal["gin", "gcn"]]
    pooling: ClassVar[Literal["topk", "sag"]]

    @property
    def inputs(self) -> Sequence[str]:
        return ["graphs"]

    @property
    def scheme(self) -> str:
        return self.settings.labels

    def eligible(self, patients: Patients) -> pd.Index:
        return patients.ids[patients.ids.isin(patients.graphs.owners["patient_id"] if patients.graphs else [])]

    def fit(self, fold: Fold) -> Model:
        from models_ml.predictors.tile_training import train_classifier

        return train_classifier(self.convolution, self.pooling, self.settings, fold)

    def load(self, folder: Path) -> Model:
        from models_ml.predictors.tile_classifier import TileClassifier

        return TileClassifier.load(folder, self.settings.device)

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        from models_ml.predictors.tile_classifier import TileClassifier

        return TileClassifier.ensemble(fold_models)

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

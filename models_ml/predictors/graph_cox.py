"""The plugin `graph-cox`. torch is imported only once it is fitted or loaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal

from pydantic import Field

from models_ml.plugin import Fold, Model, Settings
from models_ml.predictors.cell_graph import GraphPredictor
from warehouse.config.section import Positive


class GraphCoxSettings(Settings):
    width: int = Field(32, ge=2, le=1024, description="hidden units")
    dropout: float = Field(0.1, ge=0, lt=1, description="before the last layer")
    learning_rate: Positive = Field(3e-3, description="Adam's")
    weight_decay: float = Field(1e-3, ge=0, le=1, description="Adam's")
    batch_patients: int = Field(32, ge=4, description="patients a step, who are each other's risk set")
    tiles_a_patient: int = Field(12, ge=1, description="drawn afresh each step; predictions use all tiles")
    epochs: int = Field(100, ge=1, description="at most")
    patience: int = Field(20, ge=1, description="epochs without a lower validation loss before stopping")
    radius_um: float | None = Field(None, ge=1, le=1000, description="another radius than the study's")
    device: Literal["auto", "cpu", "cuda"] = Field("auto", description="auto, cpu or cuda")
    seed: int = Field(0, ge=0, lt=2**31, description="varies the weights and batches, but not the folds")


class GraphCox(GraphPredictor[GraphCoxSettings]):
    """A graph network with attention over a patient's tiles and a Cox loss: no labels, and censored patients count."""

    Settings = GraphCoxSettings
    space: ClassVar[Mapping[str, str]] = {**GraphPredictor.space, "width": "[16, 32, 64]"}

    def fit(self, fold: Fold) -> Model:
        from models_ml.predictors.graph_cox_model import train_graph_cox

        return train_graph_cox(self.settings, fold)

    def load(self, folder: Path) -> Model:
        from models_ml.predictors.graph_cox_model import AttentionCox, TileRisk

        return AttentionCox.load(folder, self.settings.device, lambda architecture: TileRisk(**architecture))

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        from models_ml.predictors.graph_cox_model import AttentionCox

        return AttentionCox.ensemble(fold_models)

    def describe(self) -> str:
        s = self.settings
        return (
            f"was a graph network of two layers of width {s.width} with attention over each patient's tiles, trained "
            f"on Cox's partial likelihood (Adam, learning rate {s.learning_rate:g}, weight decay {s.weight_decay:g}, "
            f"{s.batch_patients} patients and {s.tiles_a_patient} tiles of each a step, at most {s.epochs} epochs, "
            "stopped early on validation patients)"
        )

"""The networks of chest scans as plugins. torch is imported only once one is fitted or loaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeVar

import pandas as pd
from pydantic import Field

from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Predictor
from models_ml.predictors.baselines import ClinicalSettings, clinical_inputs
from models_ml.predictors.lung.ensemble import Ensemble, load_any
from models_ml.predictors.lung.horizon import SCHEME, HorizonSettings
from warehouse.config.lung import ResNetDepth, Whole
from warehouse.config.section import AnyCase, Many, Positive
from warehouse.extras import require_extra


class TrainingSettings(HorizonSettings):
    learning_rate: Positive = Field(0.01, description="Adam's, at the start")
    lowest_learning_rate: Positive = Field(1e-5, description="to which it falls, tenfold at each plateau")
    weight_decay: float = Field(5e-5, ge=0, le=1, description="Adam's")
    batch_size: int = Field(128, ge=2, description="patients a step")
    epochs: int = Field(100, ge=1, description="of which the one with the lowest validation loss is kept")
    patience: int | None = Field(None, ge=1, description="epochs without a lower validation loss before stopping")
    device: Annotated[Literal["auto", "cpu", "cuda"], AnyCase] = Field("auto", description="auto, cpu or cuda")


class SageSettings(TrainingSettings):
    components: int = Field(96, ge=1, le=2048, description="to which each node's features are reduced")
    ridge: Positive = Field(0.5, description="that reduction's penalty; more damps the weaker components")
    blocks: Many[Annotated[int, Field(ge=1, le=8)]] = Field(
        [1, 2, 3, 4], min_length=1, description="the depths among which validation patients choose"
    )
    width: int = Field(96, ge=2, le=2048, description="hidden units")
    dropout: float = Field(0.2, ge=0, lt=1, description="in each block")
    stage: bool = Field(False, description="whether stage joins the readout")
    covariates: Many[str] = Field([], description="the study's covariates that join the readout")

    @property
    def clinical(self) -> ClinicalSettings:
        return ClinicalSettings.model_validate({"stage": self.stage, "covariates": self.covariates})


class CnnSettings(TrainingSettings):
    learning_rate: Positive = Field(1e-3, description="Adam's, at the start")
    batch_size: int = Field(16, ge=2, description="patients a step")
    patience: int | None = Field(25, ge=1, description="epochs without a lower validation loss before stopping")
    depth: ResNetDepth = Field(50, description="the ResNet's layers")
    width: int = Field(64, ge=2, le=128, description="channels in its first stage")
    shrink: Annotated[Literal[1, 2, 4], Whole] = Field(1, description="2 or 4 averages the crop down to 32³ or 16³")
    precision: Annotated[Literal["auto", "fp32", "bf16"], AnyCase] = Field(
        "auto", description="of training: auto, fp32, or on a GPU bf16"
    )


T = TypeVar("T", bound=TrainingSettings)


class ScanNetwork(Predictor[T]):
    """A network that tells from a patient's scan whether they have the event by the horizon."""

    stops_early = True

    @property
    def scheme(self) -> str:
        return SCHEME

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        return Ensemble(fold_models)

    def _describe_training(self) -> str:
        s = self.settings
        return (
            f"Adam, learning rate {s.learning_rate:g} reduced on plateaus to {s.lowest_learning_rate:g}, weight decay "
            f"{s.weight_decay:g}, batches of {s.batch_size}, {'classes weighted equally, ' * s.balance_classes}"
            f"the best of {'at most ' * bool(s.patience)}{s.epochs} epochs by validation loss"
        )


class LungSage(ScanNetwork[SageSettings]):
    """GraphSAGE on the ten-node graph of airway, lobes and tumour: the lung paper's model."""

    Settings = SageSettings
    missing_values = (
        "Patients without a lung graph were not scored. Any missing covariate became the training median, or the "
        "training shares of its levels."
    )
    space: ClassVar[Mapping[str, str]] = {
        "learning_rate": "log 1e-3..2e-2",
        "weight_decay": "log 1e-6..1e-2",
        "dropout": "0..0.6",
        "ridge": "log 0.02..5",
    }

    @property
    def inputs(self) -> Sequence[str]:
        return ["lung_graphs", *clinical_inputs(self.settings.clinical)]

    def eligible(self, patients: Patients) -> pd.Index:
        return patients.ids[patients.ids.isin(patients.lungs.ids if patients.lungs else [])]

    def fit(self, fold: Fold) -> Model:
        from models_ml.predictors.lung.sage_model import train_sage

        return train_sage(self.settings, fold)

    def load(self, folder: Path) -> Model:
        from models_ml.predictors.lung.sage_model import SageModel

        return load_any(folder, lambda own: SageModel.load(own, self.settings))

    def describe(self) -> str:
        s = self.settings
        depths = sorted(set(s.blocks))
        clinical = "".join(f" and {name}" for name in ["stage"] * s.stage + s.covariates)
        return (
            f"classified each patient's ten-node lung graph by the {SCHEME} label. Node features were reduced to "
            f"{s.components} by ridge regression on their principal components among the training patients, and "
            f"passed through {', '.join(map(str, depths[:-1]))}{' or ' * (len(depths) > 1)}{depths[-1]} "
            f"GraphSAGE blocks of width {s.width} with the LSTM "
            f"aggregator{', the number chosen by validation loss' * (len(depths) > 1)}; one dense layer took the mean "
            f"over nodes{clinical} (dropout {s.dropout:g}, {self._describe_training()})"
        )


class TumorCnn(ScanNetwork[CnnSettings]):
    """A 3D ResNet on the crop around the tumour."""

    Settings = CnnSettings
    missing_values = "Patients without a tumour crop were not scored."
    space: ClassVar[Mapping[str, str]] = {"learning_rate": "log 1e-4..1e-2", "weight_decay": "log 1e-6..1e-2"}

    @property
    def inputs(self) -> Sequence[str]:
        return ["tumour_crops"]

    def eligible(self, patients: Patients) -> pd.Index:
        return patients.ids[patients.ids.isin(list(patients.crops))]

    def fit(self, fold: Fold) -> Model:
        require_extra("ct", "The model tumor-cnn")
        from models_ml.predictors.lung.cnn_model import train_cnn

        return train_cnn(self.settings, fold)

    def load(self, folder: Path) -> Model:
        require_extra("ct", "The model tumor-cnn")
        from models_ml.predictors.lung.cnn_model import CnnModel

        return load_any(folder, lambda own: CnnModel.load(own, self.settings))

    def describe(self) -> str:
        s = self.settings
        shrunk = f", averaged down {s.shrink}-fold," * (s.shrink > 1)
        return (
            f"classified the crop around each patient's tumour{shrunk} by the {SCHEME} label, with a 3D "
            f"ResNet-{s.depth} of width {s.width} trained from random weights ({self._describe_training()})"
        )

"""The classical classifiers as one plugin. scikit-learn is imported only once one is fitted or loaded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from models_ml.plugin import Fold, Model
from models_ml.predictors.linear import FeatureSetPredictor, TableSettings
from models_ml.predictors.lung.horizon import SCHEME, HorizonSettings
from warehouse.config.section import AnyCase, Many, Positive

NAMES = {
    "logistic": "ridge logistic regression",
    "lasso": "the lasso",
    "svm": "a support vector machine with a Gaussian kernel",
    "tree": "a decision tree",
    "knn": "k-nearest neighbours",
    "kmeans": "k-means",
}


class ClassicalSettings(TableSettings, HorizonSettings):
    features: Many[str] = Field([], description="sets in patient_features; left out, the study's only one")
    learner: Annotated[Literal["best", "logistic", "lasso", "svm", "tree", "knn", "kmeans"], AnyCase] = Field(
        "best", description="logistic, lasso, svm, tree, knn or kmeans; best lets validation patients choose"
    )
    penalty: Positive = Field(1, description="1/C for the SVM; for logistic regression, 1/C for each feature")
    lasso_share: float = Field(0.3, ge=0.01, lt=1, description="of the least penalty that would choose no feature")
    tree_depth: int = Field(3, ge=1, le=30, description="at most")
    neighbours: int = Field(15, ge=1, description="k of knn")
    clusters: int = Field(4, ge=2, description="k of kmeans")

    @property
    def learners(self) -> list[str]:
        return list(NAMES) if self.learner == "best" else [self.learner]


_SPACES = {
    "logistic": {"penalty": "log 0.03..30"},
    "lasso": {"lasso_share": "log 0.05..0.9"},
    "svm": {"penalty": "log 0.03..30"},
    "tree": {"tree_depth": "1..8"},
    "knn": {"neighbours": "log 3..60"},
    "kmeans": {"clusters": "2..12"},
}


class Classical(FeatureSetPredictor[ClassicalSettings]):
    """The best of six classical classifiers on sets of patient features, or one of them."""

    Settings = ClassicalSettings
    space: ClassVar[Mapping[str, str]] = {key: text for each in _SPACES.values() for key, text in each.items()}

    def __init__(self, settings: ClassicalSettings) -> None:
        super().__init__(settings)
        vars(self)["space"] = _SPACES.get(settings.learner, self.space)

    @property
    def scheme(self) -> str:
        return SCHEME

    def default_name(self, plugin: str) -> str:
        """Each learner stands beside the others instead of replacing them."""
        return plugin if self.settings.learner == "best" else f"{plugin}-{self.settings.learner}"

    def fit(self, fold: Fold) -> Model:
        from models_ml.predictors.lung.classical_model import train_classical

        return train_classical(self.table, fold, self.settings)

    def finalise(self, everyone: Fold, fold_models: Sequence[Model]) -> Model:
        from models_ml.predictors.lung.classical_model import refit_classical

        return refit_classical(self.table, everyone, self.settings, fold_models)

    def load(self, folder: Path) -> Model:
        from models_ml.predictors.lung.classical_model import ClassicalModel

        return ClassicalModel.load(self.table, folder)

    def describe(self) -> str:
        s = self.settings
        details = {
            "logistic": f"penalty {s.penalty:g} for each feature",
            "lasso": f"least squares, at {s.lasso_share:g} of the penalty that chooses nothing",
            "svm": f"C = {1 / s.penalty:g}",
            "tree": f"depth {s.tree_depth}",
            "knn": f"k = {s.neighbours}",
            "kmeans": f"k = {s.clusters}",
        }
        learners = ", ".join(f"{NAMES[name]} ({details[name]})" for name in s.learners)
        choice = "whichever of these had the highest AUC among each fold's validation patients: " * (
            s.learner == "best"
        )
        return f"classified patients by the {SCHEME} label from {' and '.join(s.features)}, with {choice}{learners}"

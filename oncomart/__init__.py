"""The public interface: a study for notebooks, and the classes from which plugins are made."""

from models_ml.extractors.plugin import Extractor
from models_ml.patients import Patients
from models_ml.plugin import Fold, Model, Prediction, Predictor, Settings
from models_ml.predictors.pyg import PygModel
from oncomart.study import Study
from warehouse.errors import StudyError

__all__ = [
    "Extractor", "Fold", "Model", "Patients", "Prediction", "Predictor", "PygModel", "Settings", "Study", "StudyError",
]  # fmt: skip

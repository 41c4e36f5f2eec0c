"""Models of chest scans."""

from models_ml.plugin import Predictor
from models_ml.predictors.lung.classical import Classical
from models_ml.predictors.lung.networks import LungSage, TumorCnn

PLUGINS: dict[str, type[Predictor]] = {"lung-sage": LungSage, "tumor-cnn": TumorCnn, "classical": Classical}

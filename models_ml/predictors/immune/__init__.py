"""The ImmunoScore, and its prediction from scans."""

from models_ml.plugin import Predictor
from models_ml.predictors.immune.immunoscore import ImmunoScore
from models_ml.predictors.immune.radiomic import RadiomicImmunoScore

PLUGINS: dict[str, type[Predictor]] = {"immunoscore": ImmunoScore, "radiomic-immunoscore": RadiomicImmunoScore}

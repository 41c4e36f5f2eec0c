"""Models of chest scans."""

from models_ml.plugin import Predictor

PLUGINS: dict[str, type[Predictor]] = {}

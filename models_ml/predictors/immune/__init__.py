"""The ImmunoScore, and its prediction from scans."""

from models_ml.plugin import Predictor

PLUGINS: dict[str, type[Predictor]] = {}

"""Independent tasks, run in this process, in local ones, or on a Ray cluster."""

from models_ml.execution.placement import using

__all__ = ["using"]

"""A study's files, settings and DuckDB warehouse."""

import os

# dbt and MLflow report usage unless told not to before they are imported. Child processes inherit this.
os.environ.update(DO_NOT_TRACK="true", MLFLOW_DISABLE_TELEMETRY="true")

"""A study's records in MLflow: one run for each model, with a child for each fold."""

import json
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from models_ml.tracking_stores import open_store
from warehouse.study import Study

# After `warehouse`, which turns its telemetry off.
from mlflow.entities import Metric, Param  # isort: skip
from mlflow.exceptions import MlflowException  # isort: skip

PATIENT_FILES = "patients"
"""How the name of a model's file starts if it holds rows of training patients."""


class Tracker:
    """Several threads may use it at once."""

    def __init__(self, study: Study) -> None:
        self._store = open_store(study)
        self._client, self.uri = self._store.client, self._store.uri
        self._artifacts = study.config.tracking.artifacts if study.config.tracking.uri else "all"

    def start(
        self,
        name: str,
        settings: Mapping[str, Any],
        tags: Mapping[str, str],
        parent: str | None = None,
        seconds_ago: float = 0,
    ) -> str:
        tags = {**tags, **({"mlflow.parentRunId": parent} if parent else {})}
        with self._store.faults():
            start = int((time.time() - seconds_ago) * 1000)
            run_id = self._client.create_run(self._store.experiment, start, tags, name).info.run_id
            self._client.log_batch(run_id, params=[Param(key, str(value)) for key, value in settings.items()])
        return str(run_id)

    def reopen(self, run_id: str) -> bool:
        """Whether the run is there to go on with. Folds that were cut short are marked as killed."""
        with self._store.faults():
            try:
                self._client.update_run(run_id, status="RUNNING")
            except MlflowException as error:
                if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):  # Or deleted.
                    return False
                raise
            unfinished = f"tags.mlflow.parentRunId = '{run_id}' and attributes.status = 'RUNNING'"
            for child in self._client.search_runs([self._store.experiment], unfinished):
                self._client.set_terminated(child.info.run_id, "KILLED")
        return True

    @contextmanager
    def running(self, run_id: str) -> Iterator[None]:
        status = "KILLED"
        try:
            yield
            status = "FINISHED"
        except Exception:
            status = "FAILED"
            raise
        finally:
            with self._store.faults():
                self._client.set_terminated(run_id, status)

    def log_metrics(self, run_id: str, metrics: Mapping[str, float | None], step: int = 0) -> None:
        self._log(run_id, [(key, value, step) for key, value in metrics.items()])

    def log_curve(self, run_id: str, key: str, values: Sequence[float]) -> None:
        self._log(run_id, [(key, value, step) for step, value in enumerate(values, start=1)])

    def log_model(self, run_id: str, folder: Path, settings: Mapping[str, Any]) -> None:
        """What an outside plugin saves is not known, so a server gets it only if study.yml says `all`."""
        is_careful = self._artifacts == "safe"
        if self._artifacts == "none" or (is_careful and '"plugin_code"' in json.dumps(settings)):
            return
        with self._store.faults():
            for path in sorted(folder.rglob("*")):
                if path.is_file() and not (is_careful and path.name.startswith(PATIENT_FILES)):
                    self._client.log_artifact(run_id, str(path), ("model" / path.parent.relative_to(folder)).as_posix())

    def _log(self, run_id: str, points: Sequence[tuple[str, float | None, int]]) -> None:
        now = int(time.time() * 1000)
        known = [Metric(key, x, now, step) for key, x, step in points if x is not None and math.isfinite(x)]
        with self._store.faults():
            self._client.log_batch(run_id, metrics=known)

"""A study's MLflow store: one run for each model, with a child for each fold."""

import logging
import math
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from warehouse.storage import replacing
from warehouse.study import Study

# After `warehouse`, which turns its telemetry off.
from mlflow import MlflowClient  # isort: skip
from mlflow.entities import Metric, Param  # isort: skip
from mlflow.exceptions import MlflowException  # isort: skip
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore  # isort: skip

EXPERIMENT = "0"  # The one that MLflow makes in every store, and that its UI opens on.


class Tracker:
    def __init__(self, study: Study) -> None:
        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.ERROR)
        # It logs a traceback before it raises the error, which we word ourselves.
        logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
        database = study.root / "mlflow.db"
        self.artifacts_uri = (study.root / "mlartifacts").as_uri()
        self.uri = _uri(database)
        # Two processes that create the store at once corrupt it, and so would a crash halfway.
        with study.lock():
            if not database.exists():
                with replacing(database) as partial:
                    SqlAlchemyStore(_uri(partial), self.artifacts_uri).engine.dispose()
            self._follow_move(database, study.config.title or study.root.name)
        self._client = MlflowClient(self.uri, self.uri)

    def start(self, name: str, settings: Mapping[str, Any], tags: Mapping[str, str], parent: str | None = None) -> str:
        tags = {**tags, **({"mlflow.parentRunId": parent} if parent else {})}
        run_id = self._client.create_run(EXPERIMENT, tags=tags, run_name=name).info.run_id
        self._client.log_batch(run_id, params=[Param(key, str(value)) for key, value in settings.items()])
        return str(run_id)

    def reopen(self, run_id: str) -> bool:
        """Whether the run is there to go on with. Folds that were cut short are marked as killed."""
        try:
            self._client.update_run(run_id, status="RUNNING")
        except MlflowException:
            return False
        unfinished = f"tags.mlflow.parentRunId = '{run_id}' and attributes.status = 'RUNNING'"
        for child in self._client.search_runs([EXPERIMENT], unfinished):
            self._client.set_terminated(child.info.run_id, "KILLED")
        return True

    @contextmanager
    def running(self, run_id: str) -> Iterator[None]:
        status = "FAILED"
        try:
            yield
            status = "FINISHED"
        finally:
            self._client.set_terminated(run_id, status)

    def log_metrics(self, run_id: str, metrics: Mapping[str, float | None], step: int = 0) -> None:
        now = int(time.time() * 1000)
        known = {key: value for key, value in metrics.items() if value is not None and math.isfinite(value)}
        self._client.log_batch(run_id, metrics=[Metric(key, value, now, step) for key, value in known.items()])

    def tag(self, run_id: str, key: str, value: str) -> None:
        self._client.set_tag(run_id, key, value)

    def log_folder(self, run_id: str, folder: Path, name: str) -> None:
        self._client.log_artifacts(run_id, str(folder), name)

    def _follow_move(self, database: Path, title: str) -> None:
        """MLflow stores artifacts' absolute paths, so point them at where the study is now."""
        location = f"{self.artifacts_uri}/{EXPERIMENT}"
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            connection.execute(
                "update experiments set artifact_location = ?, name = ? where experiment_id = ?",
                [location, title, EXPERIMENT],
            )
            connection.execute(
                "update runs set artifact_uri = ? || '/' || run_uuid || '/artifacts' where experiment_id = ?",
                [location, EXPERIMENT],
            )


@contextmanager
def disk_faults() -> Iterator[None]:
    """A full disk as the system's own error, from under the layers in which MLflow and SQLAlchemy wrap it."""
    try:
        yield
    except Exception as error:
        cause: BaseException | None = error
        while cause and not isinstance(cause, sqlite3.Error):
            cause = cause.__cause__ or cause.__context__
        if getattr(cause, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise OSError(f"mlflow.db cannot be written, as the disk is full or failing ({cause})") from None
        raise


def _uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix())}"

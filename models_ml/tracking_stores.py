"""Where MLflow's records are: in the study's folder, or on the tracking server that study.yml names."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from warehouse.storage import replacing
from warehouse.study import Study

# After `warehouse`, which turns its telemetry off.
from mlflow import MlflowClient  # isort: skip
from mlflow.exceptions import MlflowException  # isort: skip
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore  # isort: skip
from mlflow.utils.credentials import get_default_host_creds  # isort: skip
from mlflow.utils.rest_utils import http_request  # isort: skip

_ANSWER_SECONDS = 10
_CREDENTIALS = "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, or MLFLOW_TRACKING_TOKEN"


def open_store(study: Study) -> "FolderStore | Server":
    for name in ("mlflow", "alembic"):
        logging.getLogger(name).setLevel(logging.ERROR)
    # It logs a traceback before it raises the error, which we word ourselves.
    logging.getLogger("mlflow.store.db.utils").setLevel(logging.CRITICAL)
    tracking = study.config.tracking
    title = tracking.experiment or study.config.title or study.root.name
    return Server(tracking.uri, title) if tracking.uri else FolderStore(study, title)


class FolderStore:
    experiment = "0"  # The one that MLflow makes in every store, and that its UI opens on.

    def __init__(self, study: Study, title: str) -> None:
        database = study.root / "mlflow.db"
        self.artifacts_uri = (study.root / "mlartifacts").as_uri()
        self.uri = _sqlite_uri(database)
        # Two processes that create the store at once corrupt it, and so would a crash halfway.
        with study.lock(), self.faults():
            if not database.exists():
                with replacing(database) as partial:
                    SqlAlchemyStore(_sqlite_uri(partial), self.artifacts_uri).engine.dispose()
            self._follow_move(database, title)
            self.client = MlflowClient(self.uri, self.uri)

    @contextmanager
    def faults(self) -> Iterator[None]:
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

    def _follow_move(self, database: Path, title: str) -> None:
        """MLflow stores artifacts' absolute paths, so point them at where the study is now."""
        location = f"{self.artifacts_uri}/{self.experiment}"
        with closing(sqlite3.connect(database, timeout=60)) as connection, connection:
            connection.execute(
                "update experiments set artifact_location = ?, name = ? where experiment_id = ?",
                [location, title, self.experiment],
            )
            connection.execute(
                "update runs set artifact_uri = ? || '/' || run_uuid || '/artifacts' where experiment_id = ?",
                [location, self.experiment],
            )


class Server:
    """No message repeats what the server said or where it sent a file, as either may hold a credential."""

    def __init__(self, uri: str, title: str) -> None:
        os.environ.update(MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT="true", MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR="false")
        self.uri = uri
        self._fault: ConnectionError | None = None
        self._require_answer(title)
        with self.faults():
            self.client = MlflowClient(uri, uri)
            found = self.client.get_experiment_by_name(title)
            self.experiment = str(found.experiment_id if found else self.client.create_experiment(title))
        if found and found.lifecycle_stage != "active":
            raise self._error(f"has the experiment {title!r} as deleted. Restore it, or name another under `tracking`")

    @contextmanager
    def faults(self) -> Iterator[None]:
        """MLflow has tried for minutes before it gives up, so after one failure nothing more is tried."""
        if self._fault:
            raise self._fault
        try:
            yield
        except Exception as error:
            kind = error.error_code if isinstance(error, MlflowException) else type(error).__name__
            self._fault = self._error(f"stopped answering, or refused a record or a file ({kind})")
            raise self._fault from None

    def _require_answer(self, title: str) -> None:
        try:
            response = http_request(
                get_default_host_creds(self.uri),
                "/api/2.0/mlflow/experiments/get-by-name",
                "GET",
                max_retries=0,
                timeout=_ANSWER_SECONDS,
                raise_on_status=False,
                params={"experiment_name": title},
            )
        except MlflowException as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise self._error(
                    "has a certificate that is not trusted: see MLFLOW_TRACKING_SERVER_CERT_PATH"
                ) from None
            raise self._error("does not answer") from None
        if response.status_code in (401, 403):
            raise self._error(f"refuses access (HTTP {response.status_code}). Set {_CREDENTIALS}")
        if not any(word in response.text for word in ('"experiment_id"', '"RESOURCE_DOES_NOT_EXIST"')):
            raise self._error(f"does not answer as MLflow does (HTTP {response.status_code})")

    def _error(self, what: str) -> ConnectionError:
        return ConnectionError(f"The tracking server in study.yml, {self.uri}, {what}")


def _sqlite_uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix())}"

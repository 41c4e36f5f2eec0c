"""The `ui` command."""

import os
import socket
import sys

from models_ml.tracking_stores import Server, open_store
from warehouse.errors import StudyError
from warehouse.study import Study

HOST = "127.0.0.1"


def serve(study: Study, port: int) -> None:
    """Replaces this process, so that whatever stops the command stops the server."""
    store = open_store(study)
    if isinstance(store, Server):
        print(f"This study is tracked on a server: {store.uri}/#/experiments/{store.experiment}/runs")
        return
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        raise StudyError(f"Port {port} is in use. Choose another with --port.") from None
    print(f"MLflow for {study.root}: http://{HOST}:{port}/#/experiments/0/runs (Ctrl+C stops it)", flush=True)
    options = ["--backend-store-uri", store.uri, "--default-artifact-root", store.artifacts_uri]
    options += ["--no-serve-artifacts", "--host", HOST, "--port", str(port), "--workers", "1"]
    # Else it prints every request, and a traceback of its assistant's when the page first opens.
    options += ["--uvicorn-opts", "--log-level critical"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false"}
    os.execve(sys.executable, [sys.executable, "-P", "-m", "mlflow", "server", *options], environment)

import os
import socket
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest
from mlflow import MlflowClient

from cli.mlflow_ui import serve
from models_ml.registry import choose
from models_ml.tracking import Tracker
from models_ml.training import train_model
from tests.studies import read_config, write_config, write_study
from warehouse.errors import StudyError
from warehouse.study import Study

SECRET = "hunter2-secret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def tracked(folder, **tracking):
    write_config(folder, read_config(folder) | {"tracking": tracking})
    return Study(folder)


@pytest.fixture
def server(tmp_path):
    port = free_port()
    options = ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db", "--artifacts-destination", tmp_path / "files"]
    with psutil.Popen(
        [sys.executable, "-m", "mlflow", "server", *options, "--host", "127.0.0.1", f"--port={port}", "--workers=1"],
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        try:
            while process.poll() is None:
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            for each in [*process.children(recursive=True), process]:
                each.kill()


def test_a_server_gets_runs_and_models_but_no_rows_of_patients(moved, server, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", SECRET)
    (moved / "mlflow.db").unlink()
    study = tracked(moved, uri=f"{server}/#/experiments", experiment="ours")
    run_id = train_model(study, choose("clinical", {"first_fold_only": True}), "os")
    client = MlflowClient(server)
    experiment = client.get_experiment_by_name("ours").experiment_id
    fold, parent = client.search_runs([experiment])
    assert (parent.info.run_id, parent.info.status, fold.info.status) == (run_id, "FINISHED", "FINISHED")
    assert 0 < fold.data.metrics["test_c_index"] < 1
    assert [item.path for item in client.list_artifacts(run_id, "model")] == ["model/model.json"]
    assert not (moved / "mlflow.db").exists()
    assert not any(SECRET.encode() in path.read_bytes() for path in (study.runs / run_id).rglob("*.*"))
    serve(study, 5000)
    assert capfd.readouterr() == (f"This study is tracked on a server: {server}/#/experiments/{experiment}/runs\n", "")

    (part := tmp_path / "model" / "part_1").mkdir(parents=True)
    for name in ("model.json", "patients.safetensors"):
        (part / name).write_text("{}")
    for artifacts, settings, count in [
        ("safe", {}, 1),
        ("safe", {"plugin_code": ""}, 0),
        ("all", {}, 2),
        ("none", {}, 0),
    ]:
        tracker = Tracker(tracked(moved, uri=server, experiment="ours", artifacts=artifacts))
        tracker.log_model(other := tracker.start("other", {}, {}), part.parent, settings)
        assert len(client.list_artifacts(other, "model/part_1")) == count

    assert tracker.reopen(other)
    client.delete_run(other)
    assert not tracker.reopen(other)
    assert not tracker.reopen("0" * 32)

    # A server that has gone must not pass for one that has lost the run, whose finished folds would then be dropped.
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    monkeypatch.setattr(tracker, "_client", MlflowClient(f"http://127.0.0.1:{free_port()}"))
    with pytest.raises(ConnectionError, match="stopped answering"):
        tracker.reopen(run_id)


@pytest.mark.parametrize(
    ("status", "message"), [(None, "does not answer$"), (401, "refuses access"), (200, "as MLflow")]
)
def test_what_is_not_a_working_server_gets_one_message(tmp_path, monkeypatch, status, message):
    class Echo(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(self.headers["Authorization"].encode())

    monkeypatch.setenv("MLFLOW_TRACKING_TOKEN", SECRET)
    with HTTPServer(("127.0.0.1", 0), Echo) as other:
        threading.Thread(target=other.handle_request, daemon=True).start() if status else other.server_close()
        with pytest.raises(ConnectionError, match=message) as refusal:
            Tracker(tracked(write_study(tmp_path, cells=0), uri=f"http://127.0.0.1:{other.server_port}"))
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("uri", [f"https://me:{SECRET}@host", f"https://host?token={SECRET}", f"postgresql://{SECRET}"])
def test_an_address_with_a_secret_is_refused_and_not_repeated(tmp_path, uri):
    with pytest.raises(StudyError, match="tracking > uri") as refusal:
        _ = tracked(write_study(tmp_path, cells=0), uri=uri).config
    assert SECRET not in str(refusal.value)

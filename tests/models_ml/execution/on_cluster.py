"""Tests on a real cluster of two nodes, which see none of the study's files. test_cluster.py runs them."""

import logging
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from mlflow import MlflowClient

from cli.demo.lung import write_chests
from models_ml import ablation
from models_ml.execution import cluster, using
from models_ml.execution.placement import chosen_cluster
from models_ml.execution.resources import Needs
from models_ml.execution.tasks import Task, run_tasks
from models_ml.extraction import run_extractors
from models_ml.outside import load_plugins
from models_ml.registry import choose
from models_ml.stored import find_run
from models_ml.tracking import Tracker
from models_ml.training import train_model
from tests.models_ml.execution import work
from tests.models_ml.extractors.test_extraction import study_with
from tests.studies import BIN, write_study
from warehouse.errors import StudyError
from warehouse.loading.scan_tables import RADIOMICS_FILE
from warehouse.study import Study

ADDRESS = "127.0.0.1:6379"
PLUGIN = """
from models_ml.predictors.baselines import Composition

class Mine(Composition):
    name = "mine"
"""

# Ray's own, as it connects.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def study():
    return Study(Path(os.environ["ONCOMART_STUDY"]))


@pytest.fixture(scope="module", autouse=True)
def nodes(study, tmp_path_factory):
    """Each has one CPU, and the second is said to have a GPU. They end with the namespace."""
    assert [name for name, state in psutil.net_if_stats().items() if state.isup] == ["lo"]
    assert (Path.home() / "ray_bootstrap_config.yaml").exists()
    hiding = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs x "$0" && mount -t tmpfs x "$1" && shift && exec "$@"']
    common = ["--node-ip-address", "127.0.0.1", "--num-cpus", "1", "--object-store-memory", "200000000"]
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short:  # A socket's path is limited.
        head = ["--head", "--include-dashboard", "false", "--disable-usage-stats", "--temp-dir", short]
        for role in (head, ["--address", ADDRESS, "--num-gpus", "1"]):
            subprocess.run(
                [*hiding, study.root, tmp_path_factory.getbasetemp(), BIN / "ray", "start", *role, *common],
                env=os.environ | {"TMPDIR": short},
                stdout=subprocess.DEVNULL,
                check=True,
            )
        with using(ADDRESS, 0):
            yield Path(short)


def here(function, *arguments):
    token = chosen_cluster.set(None)
    try:
        return function(*arguments)
    finally:
        chosen_cluster.reset(token)


def contents(folder):
    """A run's ID and time apart."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != "run.json"]
    return {
        path.relative_to(folder): pd.read_parquet(path).drop(columns="run_id").to_csv()
        if path.stem in ("trials", "details")
        else path.read_bytes()
        for path in files
    }


def actors():
    return [
        each for each in psutil.process_iter(["cmdline"]) if "OncomartWorker" in "".join(each.info["cmdline"] or [])
    ]


def kill_workers_after(monkeypatch, method, count):
    """Once this method of the tracker has been called so many times."""
    original, calls = getattr(Tracker, method), []

    def then_kill(*arguments):
        original(*arguments)
        calls.append(arguments)
        for actor in actors() if len(calls) == count else []:
            actor.kill()

    monkeypatch.setattr(Tracker, method, then_kill)


def children(study, run_id):
    client = MlflowClient(Tracker(study).uri)
    return client, client.search_runs(["0"], f"tags.mlflow.parentRunId = '{run_id}'")


def test_a_network_is_the_same_to_the_bit_and_its_epochs_are_logged_though_a_worker_is_killed(study, monkeypatch):
    local = find_run(study, "gin-topk", "os")
    kill_workers_after(monkeypatch, "log_metrics", 1)
    run_id = train_model(study, local.choice, "os")
    assert contents(study.runs / run_id) == contents(local.folder)
    client, folds = children(study, run_id)
    finished = [fold.info.run_id for fold in folds if fold.info.status == "FINISHED"]
    assert [len(client.get_metric_history(fold, "validation_loss")) for fold in finished] == [3] * 6
    assert any(fold.info.status == "KILLED" for fold in folds)


def test_a_studys_plugin_is_tuned_alike_though_workers_are_killed_in_its_search(study, monkeypatch, caplog):
    (study.root / "plugins").mkdir()
    (study.root / "plugins" / "mine.py").write_text(PLUGIN)
    load_plugins(study.root)
    choice = choose("tuned", {"model": {"name": "mine"}, "search": {"penalty": "log 1..100"}, "trials": 3})
    choice = choose("tuned", choice.settings | {"model": choose("mine", {}).request})
    local = here(train_model, study, choice, "os")
    kill_workers_after(monkeypatch, "log_curve", 5)
    with caplog.at_level(logging.INFO, "oncomart"):
        run_id = train_model(study, choice, "os")
    assert re.search(r"A worker was lost while it worked on mine-tuned, .*trial \d", caplog.text)
    assert contents(study.runs / run_id) == contents(study.runs / local)
    runs = [(run.info.run_name, run.info.status) for run in children(study, run_id)[1]]
    assert sum("trial" in name for name, _ in runs) == 3 * 7
    assert sum("trial" not in name and status == "FINISHED" for name, status in runs) == 6


def test_an_ablation_is_the_same(study):
    run = replace(find_run(study, "composition", "os"), choice=choose("composition", {"first_fold_only": True}))
    results = []
    for ablate in (partial(here, ablation.ablate), ablation.ablate):
        ablate(study, run, 1)
        results.append(next(study.runs.glob("ablation-*/ablation.parquet")).read_bytes())
    assert results[0] == results[1]


def test_slides_are_the_same_and_so_is_the_message_about_a_damaged_one(tmp_path):
    results = []
    for name, extract in (("local", partial(here, run_extractors)), ("ray", run_extractors)):
        folder = study_with(tmp_path / name)
        whole = (folder / "slides" / "P2.png").read_bytes()
        (folder / "slides" / "P2.png").write_bytes(whole[:20])
        with pytest.raises(StudyError, match="1 of 2 slides") as refusal:
            extract(Study(folder))
        results.append((contents(folder / ".oncomart" / "nuclei"), str(refusal.value).replace(str(folder), "")))
    assert len(results[0][0]) == 2
    assert results[0] == results[1]


def test_a_scans_features_and_lung_graph_are_the_same(tmp_path):
    results, lung = [], {"lobes": "approximate", "encoder": "resnet18", "encoder_weights": "weights.safetensors"}
    for name, extract in (("local", partial(here, run_extractors)), ("ray", run_extractors)):
        settings = {"scans": [{"path": "scans", "masks": "masks"}], "lung": lung, "radiomics": {"filters": "none"}}
        folder = write_study(tmp_path / name, cells=0, **settings)
        shutil.copyfile(os.environ["ONCOMART_WEIGHTS"], folder / lung["encoder_weights"])
        write_chests(np.random.default_rng(0), folder, pd.Series({"P1": 0.5}))
        extract(Study(folder))
        results.append({path: data for path, data in contents(folder / ".oncomart").items() if len(path.parts) > 2})
    assert {RADIOMICS_FILE, "check.jpg"} < {path.name for path in results[0]}
    assert results[0] == results[1]


def test_a_task_has_its_threads_on_a_smaller_node_and_a_gpu_only_if_it_can_use_one(monkeypatch):
    monkeypatch.setattr(chosen_cluster.get(), "_gpus_per_task", 0.5)
    seen = []
    for needs in (Needs(can_use_gpu=True), Needs()):
        run_tasks([Task("", lambda worker: seen.append(worker.call(work.gpus_and_threads)), 3)], needs)
    assert seen == [("0", {3}), ("", {3})]


def test_another_version_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "code_version", lambda: "another")
    with pytest.raises(ConnectionError, match="has another version of oncomart"):
        run_tasks([Task("", lambda worker: None)], Needs())


def test_no_worker_and_none_of_its_files_is_left(nodes):
    for _ in range(100):
        time.sleep(0.1 * bool(actors()))
    assert not actors()
    assert not list(nodes.glob("oncomart-task-*"))


def test_a_gpu_is_refused_once_its_node_has_gone(monkeypatch):
    import ray

    monkeypatch.setattr(chosen_cluster.get(), "_gpus_per_task", 1)
    (raylet,) = (
        each
        for each in psutil.Process(1).children(recursive=True)
        if each.name() == "raylet" and "GPU,1" in "".join(each.cmdline())
    )
    raylet.terminate()
    for _ in range(600):
        time.sleep(0.1 * all(node["Alive"] for node in ray.nodes()))
    with pytest.raises(ConnectionError, match=f"the Ray cluster at {ADDRESS} has none"):
        run_tasks([Task("", lambda worker: None)], Needs(can_use_gpu=True))


def test_an_address_with_nothing_behind_it_is_refused():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(ConnectionError, match=f"No Ray cluster answers at {address}"), using(address, None):
            run_tasks([Task("", lambda worker: None)], Needs())

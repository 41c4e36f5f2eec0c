import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from cli.demo.study import write_demo
from tests.studies import clinical_frame, read_config, succeed, write_config


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("ONCOMART_DATA"):
        pytest.skip("ONCOMART_DATA does not name the folder of public data")
    return Path(os.environ["ONCOMART_DATA"])


@pytest.fixture(scope="session")
def finished(tmp_path_factory, worker_id):
    """A simulated HALO study with an external cohort, taken through `oncomart run` once. Read it only."""
    shared = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent
    folder = shared / "Zoë's study [1] {{ 100% }} #"
    with FileLock(shared / "finished.lock"):
        if not (folder / "report").exists():
            shutil.rmtree(folder, ignore_errors=True)
            _write_two_cohorts(folder)
            succeed("run", "--study", folder)
    return folder


@pytest.fixture
def moved(finished, tmp_path):
    """A copy of the finished study in another place, to change."""
    return shutil.copytree(finished, tmp_path / "moved")


def _write_two_cohorts(folder):
    write_demo(folder, patients=72, cells=220)
    external = clinical_frame(12, prefix="X")
    for patient, number in zip(external["id"], range(61, 73), strict=True):
        shutil.move(folder / "cells" / f"SIM-{number:03}.csv", folder / "cells" / f"{patient}.csv")
    external.rename(columns={"age": "Age"}).assign(Sex="Male").to_csv(folder / "external.csv", index=False)
    config = read_config(folder)
    endpoint = config["clinical"][0]["endpoints"]["os"] | {"time": "months", "event_values": ["dead"]}
    config["clinical"].append(
        config["clinical"][0]
        | {"path": "external.csv", "cohort": "<b>other</b>", "role": "external", "patient": "id"}
        | {"endpoints": {"os": endpoint}}
    )
    network = {"width": 16, "epochs": 3, "batch_size": 32, "fewest_per_class": 3}
    config["validation"] = {"folds": 3, "repeats": 2}
    config["models"] = [
        "clinical",
        {"name": "gin-topk", **network},
        {"name": "gcn-sag", "labels": "ternary", **network},
    ]
    write_config(folder, config)

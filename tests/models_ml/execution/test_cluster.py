"""Runs on_cluster.py where it can reach nothing: a starting Ray node calls cloud metadata addresses."""

import os
import secrets
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from models_ml.extractors.lung.weights import find_weights
from warehouse.config.lung import Lung

# With processes of its own too, so that whatever it started ends with it.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
WITH_LOOPBACK = ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


def test_two_ray_nodes_give_the_local_results(request, tmp_path):
    if not find_spec("ray"):
        pytest.skip("the ray extra is not installed")
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, *WITH_LOOPBACK, "true"]).returncode:
        pytest.skip("Ray is started only in a network namespace, and none can be made here")
    (home := tmp_path / "home").mkdir()
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    root = request.config.rootpath
    environment = {name: text for name, text in os.environ.items() if not name.startswith(("RAY_", "PYTEST_"))}
    environment |= {"HOME": str(home), "RAY_USAGE_STATS_ENABLED": "0", "PYTHONPATH": str(root)}
    environment |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
    environment["ONCOMART_STUDY"] = str(request.getfixturevalue("moved"))
    weights = find_weights(Lung(encoder="resnet18"), Path(), needs_lobes=False)
    environment["ONCOMART_WEIGHTS"] = str(weights["encoder_weights"])
    inner = [sys.executable, "-m", "pytest", Path(__file__).with_name("on_cluster.py"), "-q", "-p", "no:cacheprovider"]
    result = subprocess.run(
        [*ISOLATED, *WITH_LOOPBACK, *inner, "--basetemp", tmp_path / "inner"],
        cwd=root,
        env=environment,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert result.returncode == 0, result.stdout + result.stderr

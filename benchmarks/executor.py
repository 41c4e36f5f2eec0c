"""Five folds on local processes, beside one after another on all cores: python -m benchmarks.executor [CASE...]

Each contender is a new process, so that it pays for its own imports. The cohorts are simulated.
"""

import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import psutil

from models_ml.cell_graphs import CellGraphs
from models_ml.execution.resources import cores
from models_ml.execution.tasks import Task, run_tasks
from models_ml.execution.workers import Worker
from models_ml.fold_work import needs_of
from models_ml.folds import FoldRunner
from models_ml.outside import PortableChoice
from models_ml.patients import Patients
from models_ml.registry import choose
from models_ml.study_data import StudyData

PATIENTS = 200
CASES: dict[str, tuple[str, dict[str, Any]]] = {
    "short": ("composition", {}),
    "search": ("tuned", {"model": {"name": "composition"}, "search": {"penalty": "log 1..100"}, "trials": 60}),
    "narrow": ("gin-topk", {"width": 32, "epochs": 40, "patience": 40, "batch_size": 32, "device": "cpu"}),
    "wide": ("gin-topk", {"width": 512, "epochs": 4, "device": "cpu"}),
}


def cohort(has_cells: bool) -> StudyData:
    rng = np.random.default_rng(0)
    ids = pd.Index([f"P{number:03}" for number in range(PATIENTS)], name="patient_id")
    outcomes = pd.DataFrame({"time_months": rng.uniform(1, 72, PATIENTS), "event": True}, ids)
    outcomes["binary"] = np.where(outcomes["time_months"] < 36, "short", "long")
    roles = np.array(["test", "validation", "train", "train", "train"])
    splits = pd.concat(
        pd.DataFrame({"repeat": 1, "fold": fold, "patient_id": ids, "role": roles[(np.arange(PATIENTS) + fold) % 5]})
        for fold in range(1, 6)
    )
    graphs = None
    if has_cells:
        from benchmarks.simulated_tiles import RADIUS_UM, simulated_tiles

        owners = pd.DataFrame({"patient_id": ids.repeat(3), "tile_id": list(map(str, range(3 * PATIENTS)))})
        graphs = CellGraphs(simulated_tiles([100] * len(owners), 35), owners, list(map(str, range(35))), RADIUS_UM)
    tables = {"features/composition": pd.DataFrame(rng.dirichlet(np.ones(30), PATIENTS), ids).add_prefix("type ")}
    return StudyData(Patients(ids, tables, graphs), outcomes, splits, ids[:0])


def fit(fold: int, model: PortableChoice, data: StudyData) -> None:
    FoldRunner(model.choice.predictor, data, 0).run(1, fold)


def cross_validate(case: str, way: str) -> None:
    choice = choose(*CASES[case])
    data, model = cohort("graphs" in choice.predictor.inputs), PortableChoice(choice)
    if way == "serial":
        for fold in range(1, 6):
            fit(fold, model, data)
        return

    def drive(fold: int, worker: Worker) -> None:
        worker.call(partial(fit, fold))

    needs = needs_of(choice, data)
    tasks = [Task(f"fold {fold}", partial(drive, fold), count) for fold, count in enumerate(needs.threads(5), start=1)]
    run_tasks(tasks, needs, {"model": model, "data": data})


def measure(case: str, way: str) -> tuple[float, float]:
    """Seconds, and the most megabytes that its processes held together."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([sys.executable, "-c", f"import benchmarks.executor as e; e.cross_validate{case, way}"])
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            workers = [child for child in process.children() if "serve_pipes" in "".join(child.cmdline())]
            peak = max(peak, sum(each.memory_info().rss for each in [process, *workers]))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, case)
    return time.perf_counter() - start, peak / 2**20


if __name__ == "__main__":
    print(f"Five folds on {cores()} cores: serial, then the executor")
    for name in sys.argv[1:] or CASES:
        (serial, serial_mb), (ours, our_mb) = (measure(name, way) for way in ("serial", "executor"))
        print(
            f"  {name:7} {serial:5.1f} s {serial_mb:5.0f} MB   {ours:5.1f} s {our_mb:5.0f} MB   {serial / ours:.2f}x",
            flush=True,
        )

"""Each command and plugin on studies of several shapes: python -m benchmarks.commands [PART OF A SHAPE'S NAME...]"""

import json
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.build import measure
from benchmarks.shapes import SHAPES, write_shape
from warehouse.study import Study

# The networks' own speed is in benchmarks.training. Here they show what is spent around the epochs.
_NETWORK = {"width": 32, "epochs": 1, "first_fold_only": True}
_MODELS: list[dict[str, object]] = [
    *({"name": name} for name in ("stage", "clinical", "composition", "signature")),
    {"name": "lasso-cox", "features": "table"},
    {"name": "gin-topk", "fewest_per_class": 3, **_NETWORK},
]
_MORE_MODELS: list[dict[str, object]] = [
    {"name": "contacts"},
    {"name": "nomogram", "scores": ["lasso-cox"]},
    {"name": "classical", "features": "table", "fewest_per_class": 3},
    {"name": "immunoscore", "features": "table"},
    {"name": "graph-cox", **_NETWORK},
]


def _steps(folder: Path, names: list[str], *, is_thorough: bool) -> Iterator[tuple[str, tuple[float, float]]]:
    def oncomart(*arguments: str) -> tuple[float, float]:
        return measure(*arguments, "--study", str(folder))

    yield "build", oncomart("build")
    yield "train", oncomart("train", *names)
    yield "report", oncomart("run")
    yield "unchanged run", oncomart("run")
    yield "sql", oncomart("sql", "from model_comparison")
    yield "dbt run", measure("run", program="dbt", folder=folder)
    if is_thorough:
        yield "predict", oncomart("predict", "--cells", str(folder / "new" / "*.csv"))
        yield "explain", oncomart("explain", "--patient", "SIM-001")
        yield "framelets", oncomart("framelets")
        yield "tune", oncomart("tune", "lasso-cox", "--trials", "5")
        yield "ablate", oncomart("ablate", "--seeds", "1")


def _training_seconds(folder: Path) -> dict[str, float]:
    """By MLflow's clock."""
    with Study(folder).connect() as connection:
        runs = dict(connection.sql("select run_id, model from runs where plugin != 'imported'").fetchall())
    times = sqlite3.connect(folder / "mlflow.db").execute("select run_uuid, (end_time - start_time) / 1e3 from runs")
    return {runs[run]: round(seconds, 1) for run, seconds in times if run in runs}


def main(wanted: list[str]) -> None:
    is_thorough = "--thorough" in wanted
    wanted = [each for each in wanted if each != "--thorough"]
    for name, shape in SHAPES.items():
        if wanted and not any(part in name for part in wanted):
            continue
        models = _MODELS + _MORE_MODELS * (is_thorough or name == "small")
        with tempfile.TemporaryDirectory() as scratch:
            write_shape(Path(scratch), shape, models)
            names = [str(model["name"]) for model in models]
            for step, (seconds, gigabytes) in _steps(Path(scratch), names, is_thorough=is_thorough or name == "small"):
                print(f"{name}, {step}: {seconds:.1f} s, {gigabytes:.1f} GB", flush=True)
            print(f"{name}, seconds within train: {json.dumps(_training_seconds(Path(scratch)))}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Each command and plugin on studies of several shapes: python -m benchmarks.commands [PART OF A SHAPE'S NAME...]"""

import shlex
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.build import measure
from benchmarks.shapes import SHAPES, Shape
from cli.demo.study import CLINICAL
from warehouse.study import Study


def _steps(shape: Shape, models: list[str]) -> dict[str, str]:
    own = {name: f"oncomart {name} {arguments}" for name, arguments in shape.commands.items()}
    return {
        "init": f"{own.pop('init')} --clinical {CLINICAL} --study drafted",
        "build": "oncomart build",
        "train": f"oncomart train {' '.join(models)}",
        "report": "oncomart run",
        "unchanged run": "oncomart run",
        "sql": "oncomart sql 'from model_comparison'",
        "tune": f"{own.pop('tune')} --trials 5 --first-fold",
        **own,
        "dbt run": "dbt run",
    }


def _training_seconds(folder: Path) -> dict[str, float]:
    """By MLflow's clock. Of a plugin's runs, the longest."""
    with Study(folder).connect() as connection:
        plugins = dict(connection.sql("select run_id, plugin from runs").fetchall())
    with closing(sqlite3.connect(folder / "mlflow.db")) as tracking:
        times = tracking.execute("select run_uuid, (end_time - start_time) / 1e3 from runs order by 2").fetchall()
    return {plugins[run]: seconds for run, seconds in times if run in plugins}


def time_shape(name: str, folder: Path) -> None:
    for step, command in _steps(SHAPES[name], SHAPES[name].write(folder)).items():
        program, *arguments = shlex.split(command)
        seconds, gigabytes = measure(*arguments, program=program, folder=folder)
        print(f"{name}, {step}: {seconds:.1f} s, {gigabytes:.1f} GB", flush=True)
    plugins = ", ".join(f"{plugin} {seconds:.1f}" for plugin, seconds in sorted(_training_seconds(folder).items()))
    print(f"{name}, seconds in each plugin: {plugins}", flush=True)


def main(wanted: list[str]) -> None:
    for name in SHAPES:
        if not wanted or any(part in name for part in wanted):
            with tempfile.TemporaryDirectory() as scratch:
                time_shape(name, Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])

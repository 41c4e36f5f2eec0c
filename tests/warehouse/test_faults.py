"""Kills, full disks and other programs, on real commands."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import duckdb
import numpy as np
import pandas as pd
import pytest

from tests.studies import BIN, cell_frame, edit_csv, oncomart, query, succeed, value, write_study
from warehouse.build import build
from warehouse.study import Study

NETWORK = ["gin-topk", "--set", "epochs=4"]


def start(*arguments):
    """In a process group of its own, so that its dbt can be killed with it."""
    command = [BIN / "oncomart", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    )


def kill_when(condition, *arguments):
    with start(*arguments) as process:
        try:
            while not condition():
                assert process.poll() is None, process.stdout.read()
                time.sleep(0.005)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -signal.SIGKILL


def is_writing_tables(folder):
    return lambda: any(folder.glob(".oncomart/building/*/*.wal"))


@contextmanager
def held(folder, read_only):
    program = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == 'True'); print(); input()"
    command = [sys.executable, "-u", "-c", program, folder / "warehouse.duckdb", str(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        try:
            yield
        finally:
            process.communicate(b"\n")


def limited(limit, size, *arguments):
    """Run a command under a limit of the system's."""
    program = f"import resource; resource.setrlimit({limit}, ({size}, {size})); from cli.main import main; main()"
    return subprocess.run([sys.executable, "-P", "-c", program, *map(str, arguments)], capture_output=True, text=True)


def test_a_killed_build_shows_nothing_and_the_next_works_only_on_the_new_image(moved):
    before = (moved / "warehouse.duckdb").read_bytes()
    cells = moved / "cells"
    edit_csv(cells / "X1.csv", lambda frame: frame[:150])
    kill_when(is_writing_tables(moved), "build", "--study", moved)
    assert (moved / "warehouse.duckdb").read_bytes() == before

    # Marks that would be gone if the other images' tiles and edges were computed again.
    with duckdb.connect(moved / "warehouse.duckdb") as connection:
        connection.execute("update intermediate.int_edges set distance_um = -1")
        connection.execute("update intermediate.int_tiles set x_um = -1")
    with held(moved, read_only=True):
        succeed("build", "--study", moved)
    assert value(moved, "select count(*) from cells where patient_id = 'X1'") == 150
    assert value(moved, "select list(distinct patient_id) from cells where x_um >= 0") == ["X1"]
    recomputed = "select list(distinct patient_id) from cell_edges join cells on src = cell_key where distance_um >= 0"
    assert value(moved, recomputed) == ["X1"]
    assert value(moved, "select is_stale from runs where model = 'gin-topk'")
    assert not list(moved.glob(".oncomart/building/*"))


def test_a_killed_training_resumes_and_outlives_a_held_warehouse_and_killed_marts(moved):
    runs = set(moved.glob("runs/*"))

    def folds():
        return {path: path.stat().st_mtime_ns for path in moved.glob(".oncomart/training/*/folds/repeat_*")}

    kill_when(folds, "train", *NETWORK, "--study", moved)
    finished = {path.name: written for path, written in folds().items()}
    assert set(moved.glob("runs/*")) == runs

    with start("train", *NETWORK, "--study", moved) as process:
        line = next(line for line in process.stdout if "resuming" in line)
        assert f"after {len(finished)} of 6 folds" in line
        os.kill(process.pid, signal.SIGSTOP)
        with held(moved, read_only=False):
            os.kill(process.pid, signal.SIGCONT)
            output = process.stdout.read()
    assert process.returncode == 1
    assert "Another program has it open" in output
    assert "The training is saved" in output
    (run,) = set(moved.glob("runs/*")) - runs
    assert {name: (run / "folds" / name).stat().st_mtime_ns for name in finished} == finished

    kill_when(is_writing_tables(moved), "build", "--study", moved)
    assert value(moved, "select count(*) from runs") == len(runs)
    build(Study(moved))
    current = query(moved, "select run_id, settings from runs where model = 'gin-topk' and is_current").iloc[0]
    assert (current["run_id"], json.loads(current["settings"])["epochs"]) == (run.name, 4)
    assert value(moved, f"select count(*) from patient_predictions where run_id = '{run.name}'") == 2 * 60 + 12


def test_two_trainings_at_once_both_land(moved):
    (moved / "mlflow.db").unlink()
    before = value(moved, "select count(*) from runs")
    with start("train", "stage", "--study", moved) as one, start("train", "clinical", "--study", moved) as other:
        outputs = [process.communicate()[0] for process in (one, other)]
    assert (one.returncode, other.returncode) == (0, 0), outputs
    assert value(moved, "select count(*) from runs") == before + 2


@pytest.mark.parametrize("step", ["reading", "dbt"])
def test_a_disk_that_fills_leaves_the_warehouse_as_it_was(moved, step):
    """A limit on the size of files stands in for the disk."""
    before = (moved / "warehouse.duckdb").read_bytes()
    if step == "reading":
        edit_csv(moved / "cells" / "X1.csv", lambda frame: frame[:150])
    else:
        (moved / "models" / "large.sql").write_text(f"select random() as r from range({len(before)})")
    result = limited(resource.RLIMIT_FSIZE, 10_000 if step == "reading" else 2 * len(before), "build", "--study", moved)
    assert result.returncode == 1
    assert "File too large" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert (moved / "warehouse.duckdb").read_bytes() == before
    assert not [*moved.rglob("*.partial"), *moved.glob(".oncomart/building/*")]


def test_a_disk_that_fills_during_training_gets_one_message(moved):
    runs = set(moved.glob("runs/*"))
    build(Study(moved))
    result = limited(resource.RLIMIT_FSIZE, 20_000, "train", "stage", "--study", moved)
    assert result.stderr.startswith("Error: mlflow.db cannot be written, as the disk is full")
    assert set(moved.glob("runs/*")) == runs


def test_a_refused_load_is_shown_in_the_report_until_it_is_mended(moved):
    before, table = (moved / "warehouse.duckdb").read_bytes(), (moved / "external.csv").read_bytes()
    edit_csv(moved / "external.csv", lambda frame: frame.assign(status=["<script>", *frame["status"][1:]]))
    result = oncomart("build", "--study", moved)
    assert (result.returncode, (moved / "warehouse.duckdb").read_bytes()) == (1, before)
    assert "data-quality.html" in result.stderr
    page = (moved / "report" / "data-quality.html").read_text()
    assert "external.csv, row 2, column &#39;Status&#39;: &#39;&lt;script&gt;&#39;" in page
    assert "1 failed" in page
    (moved / "external.csv").write_bytes(table)
    succeed("build", "--study", moved)
    assert not (moved / "report" / "data-quality.html").exists()


@pytest.mark.parametrize("case", ["columns", "neighbours"])
def test_input_past_a_limit_is_refused_under_a_memory_cap(tmp_path, case):
    write_study(tmp_path, patients=1, source={"check_spacing": False})
    if case == "columns":
        frame, message = pd.DataFrame(np.zeros((3, 30_001))).assign(x=1, y=1), "The limit is 30,000"
    else:  # Joined, these would be 45 billion pairs.
        frame, message = cell_frame(300_000).eval("x = x / 1000\ny = y / 1000"), "at most 1,000 neighbours"
    frame.to_csv(tmp_path / "cells" / "P1.csv", index=False)
    result = limited(resource.RLIMIT_DATA, 3 << 30, "build", "--study", tmp_path)
    assert message in result.stderr


@pytest.mark.parametrize("output_format", ["csv", "parquet"])
def test_sql_ends_quietly_when_its_reader_leaves(finished, output_format):
    command = [BIN / "oncomart", "sql", "from range(3000000)", "--format", output_format, "--study", finished]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
        assert process.stderr.read() == b""


def test_no_stored_model_is_a_pickle(finished):
    files = [path for path in finished.glob("runs/*/final/model/**/*") if path.is_file()]
    assert ".safetensors" in {path.suffix for path in files}
    assert {path.suffix for path in files} <= {".safetensors", ".json", ".parquet"}

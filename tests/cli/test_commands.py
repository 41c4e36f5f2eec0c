import io
import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pandas as pd
import pytest

from tests.studies import BIN, oncomart, succeed, value


def test_help_imports_nothing_heavy():
    code = "import sys, cli.main; print(sorted({'duckdb', 'numpy', 'pydantic', 'torch'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
    assert "train" in subprocess.run([BIN / "cli", "--help"], capture_output=True, text=True).stdout


def test_sql_formats(finished):
    query = "select '007' as id, 0.5 as share, '=1+1' as text, -2 as number, null as nothing"
    assert succeed("sql", query, "--format", "csv", "--study", finished).splitlines() == [
        "id,share,text,number,nothing",
        "007,0.5,'=1+1,-2,",
    ]
    expected = [{"id": "007", "share": 0.5, "text": "=1+1", "number": -2, "nothing": None}]
    assert json.loads(succeed("sql", query, "--format", "json", "--study", finished)) == expected
    assert "007" in succeed("sql", query, "--study", finished)
    command = [BIN / "oncomart", "sql", "from patients", "--format", "parquet"]
    assert len(pd.read_parquet(io.BytesIO(subprocess.run(command, cwd=finished, capture_output=True).stdout))) == 84


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sql", "drop table patients"], "read-only"),
        (["sql", "from patient"], "patients"),
        (["train", "gin-top"], "Did you mean 'gin-topk'"),
        (["train", "--set", "widht=3"], "Did you mean 'width'"),
        (["train", "--set", "ratio=2"], "ratio: should be less than or equal to 1"),
        (["train", "--set", "ratio"], "KEY=VALUE"),
        (["train", "--endpoint", "dfs"], "no endpoint 'dfs'"),
        (["demo", "cells"], "holds other files"),
        (["init", "--clinical", "external.csv"], "exists already"),
        (["build", "--study", "cells"], "no study.yml"),
    ],
)
def test_a_mistake_gets_one_message(finished, arguments, message):
    result = oncomart(*arguments, cwd=finished)
    assert result.returncode == 1
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_run_skips_what_is_up_to_date_and_can_rebuild_the_warehouse(moved):
    (moved / "warehouse.duckdb").unlink()
    assert "Training" not in succeed("run", "--study", moved)
    assert value(moved, "select count(*) from runs where is_current") == 5
    output = succeed("run", "--study", moved)
    assert "The warehouse is up to date" in output
    assert "The report is up to date" in output


def test_a_model_that_cannot_be_trained_does_not_stop_the_others(moved):
    result = oncomart("train", "gin-topk", "clinical", "--set", "fewest_per_class=29", "--study", moved)
    assert result.returncode == 1
    assert "gin-topk was not trained. The binary thresholds of 24 and 48 months" in result.stderr
    assert value(moved, "select count(*) from runs where model = 'clinical'") == 2


def test_models_lists_settings():
    assert "width=512" in succeed("models")


def test_ui_serves_the_studys_runs_on_loopback(moved):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    run_id = value(moved, "select run_id from runs where model = 'gin-topk'")
    url = f"http://127.0.0.1:{port}/api/2.0/mlflow/runs/get?run_id={run_id}"
    answer = None
    with subprocess.Popen([BIN / "oncomart", "ui", "--port", str(port)], cwd=moved) as server:
        try:
            for _ in range(240):
                with suppress(OSError), build_opener(ProxyHandler({})).open(url, timeout=30) as response:
                    answer = json.load(response)
                    break
                time.sleep(0.5)
        finally:
            server.terminate()
    assert answer["run"]["info"]["run_name"] == "gin-topk"

"""Run `dbt build` on a study, in a process of its own so that it lets go of the warehouse."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from warehouse.errors import StudyError
from warehouse.study import Study

# dbt keeps most of what it makes, so collecting garbage often only costs time.
_DBT = [sys.executable, "-P", "-c", "import gc; gc.set_threshold(100_000); from dbt.cli.main import cli; cli()"]
_PROBLEMS = ("RunResultError", "RunResultFailure", "MainEncounteredError")


def dbt_build(study: Study, database: Path, arguments: Sequence[str]) -> None:
    # The user's settings for other dbt projects, such as DBT_TARGET, do not apply here.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
    environment["ONCOMART_WAREHOUSE"] = database.relative_to(study.root).as_posix()
    options = ["--profiles-dir", ".", "--log-format", "json", "--no-use-colors", "--no-write-json"]
    options += ["--log-path", ".oncomart/logs", "--log-level-file", "info", "--target-path", ".oncomart/target"]
    problems, other_output = [], []
    with (
        subprocess.Popen(
            [*_DBT, "build", *options, *arguments],
            cwd=study.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
        tqdm(desc="Building tables", disable=None, leave=False) as bar,
    ):
        for line in process.stdout or []:
            if not line.startswith('{"'):
                other_output.append(line)
                continue
            event = json.loads(line)
            if event["info"]["name"] in _PROBLEMS:
                problems.append(event["info"]["msg"].strip())
            elif event["info"]["name"] == "LogStartLine":
                bar.total = event["data"]["total"]
                bar.update()
    if process.returncode:
        raise StudyError(_explain("\n".join(problems) or "".join(other_output[-20:]), process.returncode))


def _explain(output: str, status: int) -> str:
    if ours := re.search(r"StudyError: (.+)", output):
        return ours[1]
    if full := re.search(r"No space left on device|Disk quota exceeded|File too large|not enough space", output):
        return (
            f"The disk is full ({full[0]}), so the warehouse was left as it was. A build needs room for a second "
            "copy of it. Free some space and run the command again."
        )
    if "Out of Memory Error" in output:
        return (
            "The build ran out of memory, so the warehouse was left as it was. Allow it more by setting "
            "ONCOMART_MEMORY, such as to 8GB, and run the command again."
        )
    return (
        f"dbt failed (exit status {status}), so the warehouse was left as it was. "
        f"Its log is in .oncomart/logs/dbt.log.\n{output}"
    )

"""Run `dbt build` on a study, in a process of its own so that it lets go of the warehouse."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tqdm import tqdm

from warehouse.errors import StudyError
from warehouse.study import Study

_OPTIONS = [
    *("--profiles-dir", ".", "--log-format", "json", "--no-use-colors", "--no-write-json"),
    *("--log-path", ".oncomart/logs", "--log-level-file", "info", "--target-path", ".oncomart/target"),
]
_PROBLEMS = ("RunResultError", "RunResultFailure", "MainEncounteredError")


class Dbt:
    """dbt takes seconds to load and to parse, so it can be started while the files are still being read."""

    def __init__(self, study: Study, database: Path) -> None:
        self._root, self._database = study.root, database
        self._process: subprocess.Popen[str] | None = None

    def start(self) -> "subprocess.Popen[str]":
        """The study's dbt project must be written by now. The database is not opened yet."""
        # The user's settings for other dbt projects, such as DBT_TARGET, do not apply here.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("DBT_")}
        self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", "warehouse.dbt_process", *_OPTIONS],
            cwd=self._root,
            env=environment | {"ONCOMART_WAREHOUSE": self._database.relative_to(self._root).as_posix()},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        return self._process

    def build(self, arguments: Sequence[str]) -> None:
        process, problems, other_output = self.start(), [], []
        assert process.stdin
        with suppress(BrokenPipeError), process.stdin:  # If it has ended, its output says why.
            process.stdin.write(f"{json.dumps(arguments)}\n")
        with tqdm(desc="Building tables", disable=None, leave=False) as bar:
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
        if process.wait():
            raise StudyError(_explain("\n".join(problems) or "".join(other_output[-20:]), process.returncode))

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()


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

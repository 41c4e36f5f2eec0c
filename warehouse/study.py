"""A study folder: where things are in it, its lock, and read access to its warehouse."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from warehouse.errors import StudyError
from warehouse.storage import read_json, write_json

if TYPE_CHECKING:
    from warehouse.config.study import Config

FORMAT_VERSION = 1

log = logging.getLogger("oncomart")


class Study:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.config_file = self.root / "study.yml"
        self.warehouse = self.root / "warehouse.duckdb"
        self.runs = self.root / "runs"
        self.report = self.root / "report"
        self.internal = self.root / ".oncomart"
        self.raw = self.internal / "raw"
        if not self.config_file.is_file():
            raise StudyError(
                f"There is no study.yml in {self.root}. Name the study's folder with --study, "
                "or start one with `oncomart init`."
            )
        if "?" in str(self.root):
            raise StudyError(f"DuckDB cannot write under a folder with '?' in its name. Rename or move {self.root}.")
        require_known_format(read_json(self.internal / "format.json").get("format", FORMAT_VERSION), self.root)

    @classmethod
    def of(cls, session: duckdb.DuckDBPyConnection) -> "Study":
        """The study that dbt is working on, which its profile names."""
        return cls(Path(session.sql("select current_setting('file_search_path')").fetchall()[0][0]))

    @cached_property
    def config(self) -> "Config":
        # Imported here because a query needs no settings, and pydantic is slow to load.
        from warehouse.config_file import load_config

        return load_config(self.config_file)

    @contextmanager
    def lock(self, name: str = "study") -> Iterator[None]:
        """Wait until no other command holds the lock. The system frees it if its holder dies."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.internal / "locks" / name)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another oncomart command in this study.")
            lock.acquire()
        try:
            if not (self.internal / "format.json").exists():
                write_json(self.internal / "format.json", {"format": FORMAT_VERSION})
            yield
        finally:
            lock.release()

    def connect(self) -> duckdb.DuckDBPyConnection:
        """A read-only connection to the warehouse. Close it soon: it keeps plain dbt from writing."""
        if not self.warehouse.exists():
            raise StudyError(f"{self.root} has no warehouse yet. Run `oncomart build`.")
        try:
            connection = duckdb.connect(self.warehouse, read_only=True, config={"autoinstall_known_extensions": False})
        except duckdb.Error as error:
            advice = (
                "Another program has it open for writing. Close that, or open it read-only there"
                if "lock" in str(error).lower()
                else "Delete it: `oncomart build` makes it again from your files and runs"
            )
            raise StudyError(f"{self.warehouse} cannot be opened. {advice}, and try again.\n{error}") from None
        connection.execute(f"set enable_progress_bar = {sys.stdout.isatty()}")
        return connection


def require_known_format(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise StudyError(
            f"{path} was written by a newer oncomart (format {version}; this one reads up to "
            f"{FORMAT_VERSION}). Upgrade oncomart."
        )

"""Bring a study's warehouse up to date with its files, settings and runs."""

import shutil
import uuid
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Any

import duckdb

from warehouse import project
from warehouse.dbt_runner import Dbt
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.loading.refusal import LoadRefused
from warehouse.storage import digest, read_json, remove, sync, write_json
from warehouse.study import Study

_LAST_COPY = "last_copy.json"


def build(study: Study, inventory: Inventory | None = None) -> bool:
    """Do what is out of date, in a copy of the warehouse that then replaces it. False if nothing was."""
    with study.lock():
        inventory = inventory or Inventory(study)
        inventory.remember_digests()
        code = project.code_digest()
        is_upgrade = read_json(study.internal / "code.json").get("code") != code
        if is_upgrade:
            remove(study.raw)
            remove(study.internal / "target")
        project.write_project(study, is_upgrade=is_upgrade)
        if is_upgrade:
            write_json(study.internal / "code.json", {"code": code})
        state = {
            "code": code,
            "inputs": digest([inventory.digest, study.config.model_dump(exclude={"models"})]),
            "project": project.user_digest(study),
            "runs": sorted(path.name for path in study.runs.glob("[!.]*")),
        }
        copy = _place_of_copy(study)
        with closing(Dbt(study, copy)) as dbt:
            if not inventory.is_loaded():
                dbt.start()
                _load(study, inventory)
            built = read_json(study.internal / "built.json")
            now = state | _signature(study.warehouse)
            if not (changed := {key for key, value in now.items() if built.get(key) != value}):
                return False
            arguments = ["--full-refresh"] if built and "code" in changed else []
            if changed == {"runs"}:
                arguments = ["--select", *_readers_of({*built["runs"]} ^ {*state["runs"]})]
            _build_copy(study, dbt, copy, arguments)
        write_json(study.internal / "built.json", state | _signature(study.warehouse))
        return True


def _readers_of(folders: set[str]) -> list[str]:
    """The models that these folders of runs/ bear on. One that `add_record` made is named after its one table."""
    from warehouse.run_files import RECORDS

    kinds = {folder.partition("-")[0] for folder in folders}
    return [f"stg_{kind}+" for kind in sorted(kinds)] if kinds <= RECORDS.keys() else ["staging.run_files+"]


def _load(study: Study, inventory: Inventory) -> None:
    # Imported here because Great Expectations takes seconds to load.
    from warehouse.loading.raw_tables import load

    try:
        load(study, inventory)
    except StudyError as error:
        raise LoadRefused(str(error), getattr(error, "findings", ())) from None
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise StudyError(f"The cell tables could not be profiled, for want of disk space or memory: {error}") from None


def _signature(warehouse: Path) -> dict[str, Any]:
    """Changes if anything else, such as plain dbt, writes to the warehouse."""
    status = warehouse.stat() if warehouse.exists() else None
    return {"warehouse": status and [status.st_size, status.st_mtime_ns]}


def _place_of_copy(study: Study) -> Path:
    """dbt parses the whole project again if the database's path changes, so the last one is used again. But not after
    a build that did not finish, whose dbt may still be writing there."""
    folder = read_json(study.internal / _LAST_COPY).get("folder") or uuid.uuid4().hex
    return study.internal / "building" / folder / study.warehouse.name


def _build_copy(study: Study, dbt: Dbt, copy: Path, arguments: list[str]) -> None:
    dbt.start()
    scratch, record = copy.parents[1], study.internal / _LAST_COPY
    remove(record)
    shutil.rmtree(scratch, ignore_errors=True)
    copy.parent.mkdir(parents=True)
    try:
        if study.warehouse.exists():
            study.connect().close()  # Refuses if another program is writing to it.
            for source, target in ((study.warehouse, copy), (_log_of(study.warehouse), _log_of(copy))):
                if source.exists():
                    shutil.copyfile(source, target)
        with study.connect() if study.warehouse.exists() else nullcontext():
            # While we hold it as a reader, nobody can write what the swap would then lose.
            dbt.build(arguments)
        if _log_of(copy).exists():
            duckdb.connect(copy).close()  # Folds the write-ahead log into the file.
        sync(copy)
        # DuckDB would apply the old file's log to the new file, and then fail to open it.
        remove(_log_of(study.warehouse))
        copy.replace(study.warehouse)
        write_json(record, {"folder": copy.parent.name})
    finally:
        dbt.close()
        shutil.rmtree(scratch, ignore_errors=True)


def _log_of(database: Path) -> Path:
    return database.with_name(f"{database.name}.wal")

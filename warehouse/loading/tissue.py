"""Read new cell tables, and describe all of a study's images and measurements."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
import pyarrow.parquet as pq

from warehouse.config.tissue import NucleusTables
from warehouse.errors import StudyError, listing
from warehouse.loading.images import describe_images, microns_per_unit
from warehouse.loading.inventory import CellTable, Inventory
from warehouse.loading.profile import MAX_LEVELS, profile_file
from warehouse.loading.roster import Roster
from warehouse.progress import progress
from warehouse.readers.cells import POSITION_SCHEMA, read_cells
from warehouse.storage import read_json, replacing, write_json
from warehouse.study import Study

log = logging.getLogger("oncomart")

_THREADS, _SMALL_BYTES = 3, 8_000_000
_MEASUREMENT_COLUMNS = ["stored_as", "feature", "marker", "is_category", "position", "is_patient_level", "levels"]


@dataclass(frozen=True)
class ReadFile:
    table: CellTable
    parquet: Path
    columns: list[dict[str, Any]]


@dataclass(frozen=True)
class Tissue:
    images: pd.DataFrame
    measurements: pd.DataFrame
    files: list[ReadFile]


def load_tissue(study: Study, inventory: Inventory, roster: Roster) -> Tissue:
    tables = inventory.cell_tables
    folder = study.raw / "cells"
    # A pattern that matches no file is an error in DuckDB, so there is always this one.
    with replacing(folder / "none.parquet") as partial:
        pq.write_table(POSITION_SCHEMA.empty_table(), partial)
    unread = [table for table in tables if not (folder / f"{table.key}.json").exists()]
    with (
        duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(study.internal / "spill")}) as scratch,
        ThreadPoolExecutor(_THREADS) as pool,
    ):
        # A large file uses every core by itself. Small ones mostly wait for the disk, or for one core.
        small = {table.key: table for table in unread if table.path.stat().st_size < _SMALL_BYTES}
        results = pool.map(lambda table: _read(study, table, scratch), small.values())
        for _ in progress(small, "Reading small cell tables"):
            next(results)
        for table in progress([table for table in unread if table.key not in small], "Reading cell tables"):
            _read(study, table, scratch)
    if study.config.cell_tables:
        own, new = (sum(not isinstance(table.source, NucleusTables) for table in each) for each in (tables, unread))
        log.info("Cell tables: %d read, %d unchanged.", new, own - new)

    files = [read_json(folder / f"{table.key}.json") for table in tables]
    pairs = list(zip(tables, files, strict=True))
    for source in study.config.cells:
        _require_settings_met([(table, file) for table, file in pairs if table.source is source])
    images = describe_images(inventory, files, roster)
    read = [ReadFile(table, folder / f"{table.key}.parquet", file["columns"]) for table, file in pairs]
    in_graphs = images["excluded_because"].isna() & (images["is_slide"] != bool(study.config.cell_tables))
    return Tissue(images, _measurements(pairs, images[in_graphs]), read)


def prune(study: Study, inventory: Inventory) -> None:
    """Delete what was read from files that the study no longer has."""
    wanted = {"none", *(table.key for table in inventory.cell_tables)}
    for path in sorted((study.raw / "cells").iterdir()):
        if path.stem not in wanted:
            path.unlink()


def _read(study: Study, table: CellTable, scratch: duckdb.DuckDBPyConnection) -> None:
    target = study.raw / "cells" / f"{table.key}.parquet"
    with replacing(target) as partial:
        file = asdict(read_cells(table.path, table.label, table.source, table.key, partial))
        microns_per_unit(table, file)
    with scratch.cursor() as own:
        profiles, file["levels"] = profile_file(own, target)
    file["images"] = [image | profiles.get(image["raw_image_key"], {}) for image in file["images"]]
    write_json(target.with_suffix(".json"), file)


def _require_settings_met(entry: Sequence[tuple[CellTable, dict[str, Any]]]) -> None:
    """One file may lack a region or a marker's old name. If all of an entry's files do, it is misspelt."""
    table, first = next(((table, file) for table, file in entry if file["images"]), entry[0])
    for setting, instead in first["unmet"].items():
        if all(setting in file["unmet"] for _, file in entry):
            raise StudyError(f"study.yml, {setting} in {table.source.path!r}. {table.label} has {instead}.")


def _measurements(pairs: Sequence[tuple[CellTable, dict[str, Any]]], images: pd.DataFrame) -> pd.DataFrame:
    """Of the files that have any of `images`, the ones that are used."""
    used = set(images["source_file"])
    tables = [table for table, _ in pairs if table.label in used]
    files = [file for table, file in pairs if table.label in used]
    panels = {
        table.label: {column["stored_as"]: column for column in file["columns"]}
        for table, file in zip(tables, files, strict=True)
    }
    first_label, first = next(iter(panels.items()), ("", {}))
    for label, panel in panels.items():
        if panel.keys() != first.keys():
            differences = [
                f"  only in {name}: {listing((own[key]['feature'] for key in own if key not in other), most=20)}"
                for name, own, other in ((first_label, first, panel), (label, panel, first))
                if own.keys() - other.keys()
            ]
            raise StudyError(
                "\n".join(["The cell tables do not have the same measurements:", *differences])
                + "\nIn study.yml, give a marker one name with `markers:`, or list what they share under `features:` "
                "and `categories:`."
            )

    constants = images.loc[images["cell_count"] > 1, "constants"].tolist()
    chosen_by_us = {
        False: any(table.source.features is None for table in tables),
        True: any(table.source.categories is None for table in tables),
    }
    rows = [
        column
        | {
            "position": position,
            "is_patient_level": chosen_by_us[column["is_category"]]
            and column["feature"] not in tables[0].source.phenotypes
            and _is_patient_level(key, constants),
            "levels": _levels(column["feature"], [level for file in files for level in file["levels"].get(key, [])]),
        }
        for position, (key, column) in enumerate(first.items())
    ]
    return pd.DataFrame(rows, columns=_MEASUREMENT_COLUMNS)


def _levels(category: str, spellings: Sequence[str]) -> list[str]:
    """A category's levels in natural order, each once whatever its letter case."""
    levels = {level.lower(): level for level in sorted(spellings, reverse=True)}
    if len(levels) > MAX_LEVELS:
        raise StudyError(
            f"The cell tables' column {category!r} has more than {MAX_LEVELS} different values, which is too "
            "many for a category. State `categories:` in study.yml without it."
        )
    return [levels[key] for key in sorted(levels, key=lambda key: (key.zfill(20) if key.isdigit() else key, key))]


def _is_patient_level(column: str, constants: Sequence[dict[str, str | None]]) -> bool:
    """One value in each image, but not the same in all: a clinical column, perhaps the outcome itself."""
    return all(column in image for image in constants) and len({image[column] for image in constants}) > 1

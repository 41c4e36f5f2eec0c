"""Read new cell tables, and describe all of a study's images and measurements."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import duckdb
import pandas as pd
import pyarrow.parquet as pq

from warehouse.config import Samples
from warehouse.errors import StudyError, listing
from warehouse.loading.inventory import CellTable, Inventory
from warehouse.loading.profile import MAX_LEVELS, profile_file
from warehouse.progress import progress
from warehouse.readers.cells import POSITION_SCHEMA, read_cells
from warehouse.readers.files import bare_name, open_table
from warehouse.readers.names import fold
from warehouse.storage import read_json, replacing, write_json
from warehouse.study import Study

log = logging.getLogger("oncomart")

_IMAGE_COLUMNS = [
    "raw_image_key", "source_file", "source_path", "file_key", "image", "is_named", "patient_id",
    "microns_per_unit", "check_spacing", "cell_count", "unplaced_count", "last_row", "extent", "spacing",
    "crowding", "content", "constants",
]  # fmt: skip
_MEASUREMENT_COLUMNS = ["stored_as", "feature", "marker", "is_category", "position", "is_patient_level", "levels"]


@dataclass(frozen=True)
class Tissue:
    images: pd.DataFrame
    measurements: pd.DataFrame


def load_tissue(study: Study, inventory: Inventory) -> Tissue:
    tables = inventory.cell_tables
    folder = study.raw / "cells"
    # A pattern that matches no file is an error in DuckDB, so there is always this one.
    with replacing(folder / "none.parquet") as partial:
        pq.write_table(POSITION_SCHEMA.empty_table(), partial)
    unread = [table for table in tables if not (folder / f"{table.key}.json").exists()]
    with duckdb.connect(config={"memory_limit": "1GB", "temp_directory": str(study.internal / "spill")}) as scratch:
        for table in progress(unread, "Reading cell tables"):
            _read(study, table, scratch)
    if tables:
        log.info("Cell tables: %d read, %d unchanged.", len(unread), len(tables) - len(unread))

    files = [read_json(folder / f"{table.key}.json") for table in tables]
    samples = {
        source.samples: _sample_map(inventory, source.samples) for source in study.config.cells if source.samples
    }
    rows = [
        _image(study, table, file, image, samples[table.source.samples] if table.source.samples else None)
        for table, file in zip(tables, files, strict=True)
        for image in file["images"] or [_no_cells(table)]
    ]
    images = pd.DataFrame(rows, columns=_IMAGE_COLUMNS)
    images["image_id"] = _image_ids(images)
    return Tissue(images, _measurements(tables, files, images))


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
        _microns_per_unit(table, file)
    profiles, file["levels"] = profile_file(scratch, target)
    file["images"] = [image | profiles[image["raw_image_key"]] for image in file["images"]]
    write_json(target.with_suffix(".json"), file)


def _no_cells(table: CellTable) -> dict[str, Any]:
    """A file with only a header, as an empty core gives, is counted as an excluded image."""
    counts = dict.fromkeys(["cell_count", "unplaced_count", "last_row"], 0)
    return {"image": "", "patient": "", "constants": {}, "raw_image_key": 0, **counts}


def _microns_per_unit(table: CellTable, file: dict[str, Any]) -> float:
    if file["in_microns"]:
        return 1.0
    if table.source.microns_per_pixel is None:
        hint = "1 if they are microns already" if file["format"] == "generic" else "the scan's properties show it"
        raise StudyError(
            f"study.yml: state `microns_per_pixel` for the coordinates in {table.source.path!r} ({hint}). "
            "It decides which cells are neighbours, so it is never guessed."
        )
    return table.source.microns_per_pixel


def _image(
    study: Study, table: CellTable, file: dict[str, Any], image: dict[str, Any], samples: dict[str, str] | None
) -> dict[str, Any]:
    file_name = bare_name(table.label)
    # Vendors write the image's whole path.
    is_path = not table.source.image and image["image"]
    name = bare_name(image["image"]) if is_path else image["image"] or file_name
    if table.source.patient:
        patient = image["patient"]
    elif samples is not None:
        spellings = [image["image"], name, table.label, file_name]
        patient = next((samples[fold(each)] for each in spellings if fold(each) in samples), None)
    else:
        patient = file_name
    return image | {
        "source_file": table.label,
        "source_path": table.source.path,
        "file_key": table.key,
        "image": name,
        "is_named": bool(image["image"]),
        "patient_id": study.config.id_prefix(table.source.cohort) + patient if patient else None,
        "microns_per_unit": _microns_per_unit(table, file),
        "check_spacing": table.source.check_spacing,
    }


def _sample_map(inventory: Inventory, samples: Samples) -> dict[str, str]:
    names = [samples.image, samples.patient]
    with open_table(inventory.path(samples.path), samples.path, samples, names) as table:
        image_column, patient_column = map(table.column, names)
        rows = table.read([image_column, patient_column])
    patients: dict[str, str] = {}
    pairs = zip(rows.text(image_column).to_pylist(), rows.text(patient_column).to_pylist(), strict=True)
    for index, (image, patient) in enumerate(pairs):
        if image and patient and fold(patients.setdefault(fold(image), patient)) != fold(patient):
            raise StudyError(
                f"{rows.place(index, patient_column)}: image {image!r} belongs to both "
                f"{patients[fold(image)]!r} and {patient!r}. Keep one."
            )
    # The map may give `core1.tif` for the image `core1`, as long as that is clear.
    bare = pd.Series(patients, dtype=object).groupby(bare_name).unique()
    return {name: owners[0] for name, owners in bare.items() if len(owners) == 1} | patients


def _image_ids(images: pd.DataFrame) -> pd.Series:
    """An image's own name, with its patient or its file in front where that is needed to be unique."""
    ids = images["image"]
    by_patient = images["patient_id"].fillna("") + "/" + ids
    for longer in (by_patient, images["source_file"] + "/" + by_patient):
        ids = ids.mask(ids.duplicated(keep=False), longer)
    return ids + ids.groupby(ids).cumcount().map(lambda repeat: f" ({repeat + 1})" if repeat else "").astype(str)


def _measurements(tables: Sequence[CellTable], files: Sequence[dict[str, Any]], images: pd.DataFrame) -> pd.DataFrame:
    panels = {
        table.label: {column["stored_as"]: column for column in file["columns"]}
        for table, file in zip(tables, files, strict=True)
        if file["images"]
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
                + "\nList those that they share under `features:` and `categories:` in study.yml."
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
            "is_patient_level": chosen_by_us[column["is_category"]] and _is_patient_level(key, constants),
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

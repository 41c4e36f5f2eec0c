"""Read new cell tables, and describe all of a study's images and measurements."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from warehouse.config.tissue import NucleusTables
from warehouse.errors import StudyError, listing
from warehouse.loading.bundles import Bundles
from warehouse.loading.images import describe_images
from warehouse.loading.inventory import CellTable, Inventory
from warehouse.loading.roster import Roster
from warehouse.readers.cells import MAX_LEVELS
from warehouse.readers.names import status_form
from warehouse.study import Study

log = logging.getLogger("oncomart")

_MEASUREMENT_COLUMNS = ["stored_as", "feature", "marker", "is_category", "position", "is_patient_level", "levels"]


@dataclass(frozen=True)
class Tissue:
    images: pd.DataFrame
    measurements: pd.DataFrame
    bundles: Bundles


def load_tissue(study: Study, inventory: Inventory, roster: Roster) -> Tissue:
    tables = inventory.cell_tables
    bundles = Bundles(study)
    unread = [table for table in tables if table.key not in bundles.stored]
    bundles.add(unread)
    if study.config.cell_tables:
        own, new = (sum(not isinstance(table.source, NucleusTables) for table in each) for each in (tables, unread))
        log.info("Cell tables: %d read, %d unchanged.", new, own - new)

    files = [bundles.stored[table.key].file for table in tables]
    pairs = list(zip(tables, files, strict=True))
    for source in study.config.cells:
        _require_settings_met([(table, file) for table, file in pairs if table.source is source])
    images = describe_images(inventory, files, roster)
    in_graphs = images["excluded_because"].isna() & (images["is_slide"] != bool(study.config.cell_tables))
    return Tissue(images, _measurements(pairs, images[in_graphs]), bundles)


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
    if respelt := next((level for key, level in sorted(levels.items()) if _is_respelt(key, levels)), None):
        raise StudyError(
            f"The cell tables' column {category!r} has both {listing([status_form(respelt), respelt])}, which would be "
            "two classes. Write each class in one way in all the files."
        )
    return [levels[key] for key in sorted(levels, key=lambda key: (key.zfill(20) if key.isdigit() else key, key))]


def _is_respelt(level: str, levels: Collection[str]) -> bool:
    """pandas writes the code 1 as 1.0 in a file that has a missing one."""
    code = status_form(level)
    return code.isdigit() and code != level and code in levels


def _is_patient_level(column: str, constants: Sequence[dict[str, str | None]]) -> bool:
    """One value in each image, but not the same in all: a clinical column, perhaps the outcome itself."""
    return all(column in image for image in constants) and len({image[column] for image in constants}) > 1

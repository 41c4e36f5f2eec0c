"""A study's `features` and `scores` as one long raw table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from warehouse.config import Config, PatientTable
from warehouse.errors import StudyError, listing
from warehouse.loading.inventory import Inventory
from warehouse.readers.patient_values import PatientValues, read_features, read_scores


@dataclass(frozen=True)
class LoadedTable:
    kind: str
    source: PatientTable
    read: PatientValues
    patients: pd.DataFrame
    """As read, but with the cohort's prefix on each ID."""


def load_patient_tables(config: Config, inventory: Inventory) -> list[LoadedTable]:
    clinical = [column for cohort in config.clinical for column in cohort.columns]
    found: list[tuple[str, PatientTable, PatientValues]] = [
        ("features", source, read_features(inventory.path(source.path), source, clinical)) for source in config.features
    ]
    found += [("scores", source, read_scores(inventory.path(source.path), source)) for source in config.scores]
    tables = [
        LoadedTable(
            kind,
            source,
            read,
            read.patients.assign(patient_id=config.id_prefix(source.cohort) + read.patients["patient_id"]),
        )
        for kind, source, read in found
    ]
    first: dict[tuple[str, str], LoadedTable] = {}
    for table in tables:
        other = first.setdefault((table.kind, table.source.name), table)
        if differing := sorted({*table.read.values} ^ {*other.read.values}):
            raise StudyError(
                f"{other.source.path} and {table.source.path} are both {table.source.name!r}, but only one has "
                f"{listing(differing)}. List the columns that they share under `columns:` in study.yml."
            )
    return tables


def raw_frames(tables: list[LoadedTable]) -> dict[str, pd.DataFrame]:
    values = [
        pd.DataFrame(
            {
                "kind": table.kind,
                "name": table.source.name,
                "patient_id": table.patients["patient_id"].to_numpy().repeat(table.read.values.shape[1]),
                "feature": np.tile(table.read.values.columns, len(table.patients)),
                "value": table.read.values.to_numpy().ravel(),
            }
        )
        for table in tables
    ]
    unused = [
        {"name": table.source.name, "header": column, "reason": reason}
        for table in tables
        for column, reason in table.read.unused.items()
    ]
    return {"patient_values": pd.concat(values) if values else pd.DataFrame(), "unused_columns": pd.DataFrame(unused)}

"""A study's `features` and `scores` as one long raw table."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from warehouse.config.study import Config
from warehouse.config.tables import IMMUNE, FeatureSource, PatientTable
from warehouse.errors import StudyError, listing
from warehouse.loading.inventory import Inventory
from warehouse.loading.roster import NOT_INCLUDED, Roster
from warehouse.readers.cell_types import cell_key
from warehouse.readers.fractions import read_fractions
from warehouse.readers.names import fold
from warehouse.readers.patient_values import PatientValues, read_features, read_scores
from warehouse.tables import TEXT

_MATCH_COLUMNS = ["patient_id", "is_known", "excluded_because"]


@dataclass(frozen=True)
class LoadedTable:
    kind: str
    source: PatientTable
    read: PatientValues
    patients: pd.DataFrame
    """As read, with the `patient_id` that each ID means, whether it `is_known`, and `excluded_because`."""

    @property
    def used(self) -> pd.DataFrame:
        return self.patients[self.patients["excluded_because"].isna()]


def load_patient_tables(config: Config, inventory: Inventory, roster: Roster) -> list[LoadedTable]:
    clinical = [column for cohort in config.clinical for column in cohort.columns]
    spellings: dict[str, str] = {}

    def features(source: FeatureSource) -> PatientValues:
        path = inventory.path(source.path)
        if source.name != IMMUNE:
            return read_features(path, source, clinical)
        read = read_fractions(path, source, clinical, lambda name: roster.match(name, source.cohort).is_known)
        # A cell type is spelt as in the first file that has it.
        return replace(read, values=read.values.rename(columns=lambda name: spellings.setdefault(cell_key(name), name)))

    found: list[tuple[str, PatientTable, PatientValues]] = [
        ("features", source, features(source)) for source in config.features
    ]
    found += [("scores", source, read_scores(inventory.path(source.path), source)) for source in config.scores]
    tables = [
        LoadedTable(kind, source, read, match_samples(read.patients, roster, source.cohort))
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
        if _differ_in_total(table, other):
            raise StudyError(
                f"A patient's fractions sum to 1 in only one of {other.source.path} and {table.source.path}, so they "
                "cannot be one feature set. Estimate both in the same way: relative or absolute."
            )
    return tables


def _differ_in_total(*tables: LoadedTable) -> bool:
    """Whether one has fractions that sum to 1, and another clearly does not, even allowing for rounding."""
    errors = [(table.read.totals - 1).abs() for table in tables]
    return any(each.max() < 0.01 for each in errors) and any(each.median() > 0.05 for each in errors)


def match_samples(patients: pd.DataFrame, roster: Roster, cohort: str | None) -> pd.DataFrame:
    typed = patients["patient_id"].dropna()
    matches = pd.DataFrame([asdict(roster.match(each, cohort)) for each in typed], typed.index, _MATCH_COLUMNS)
    # Of a patient's primary samples, the one with their very ID is used, or else the first barcode.
    ids = matches.assign(typed=typed.map(fold))[matches["excluded_because"].isna()]
    ids = ids.assign(is_other=ids["typed"] != ids["patient_id"].map(fold)).sort_values(["is_other", "typed"])
    is_spare = ids["typed"] != ids.groupby(ids["patient_id"].map(fold))["typed"].transform("first")
    matches.loc[ids.index[is_spare], "excluded_because"] = "another sample of the patient's tumour is used"
    return patients.rename(columns={"patient_id": "typed"}).join(matches)


def left_out(tables: list[LoadedTable]) -> list[pd.DataFrame]:
    """The samples that are not used, unless their patients are counted already."""
    return [
        rows.assign(
            unit="sample", excluded_from=table.source.name, reason=rows["excluded_because"], detail=rows["typed"]
        )
        for table in tables
        for rows in [table.patients[table.patients["excluded_because"].fillna(NOT_INCLUDED) != NOT_INCLUDED]]
    ]


def _long(table: LoadedTable) -> pd.DataFrame:
    values = table.read.values.loc[table.used.index]
    rows, columns = np.indices(values.shape).reshape(2, -1)
    texts = {
        "kind": ([table.kind], 0 * rows),
        "name": ([table.source.name], 0 * rows),
        "patient_id": (table.used["patient_id"], rows),
        "feature": (values.columns, columns),
    }
    # Millions of Python strings would be slow to write.
    long = {name: pd.array(list(few), pd.ArrowDtype(TEXT)).take(places) for name, (few, places) in texts.items()}
    return pd.DataFrame(long | {"value": values.to_numpy().ravel()})


def raw_frames(tables: list[LoadedTable]) -> dict[str, pd.DataFrame]:
    values = list(map(_long, tables))
    unused = [
        {"name": table.source.name, "header": column, "reason": reason}
        for table in tables
        for column, reason in table.read.unused.items()
    ]
    fits = [table.used[["patient_id"]].join(table.read.fits) for table in tables if not table.read.fits.empty]
    return {
        "patient_values": pd.concat(values) if values else pd.DataFrame(),
        "unused_columns": pd.DataFrame(unused),
        "immune_fits": pd.DataFrame([row for frame in fits for row in frame.to_dict("records")]),
    }

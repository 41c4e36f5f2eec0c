"""A table with a row for each patient and a column for each feature or score."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from warehouse.config.tables import FeatureSource, ScoreSource
from warehouse.errors import StudyError
from warehouse.readers.files import open_table
from warehouse.readers.layout import Measurement, select
from warehouse.readers.names import skeleton, words
from warehouse.readers.table import Table

_OUTCOME = re.compile(
    r"\b(os|dfs|rfs|pfs|dss|pfi|dfi|ttp|surv\w*|status|events?|dead\w*|death|died|alive|censor\w*|time|days|months"
    r"|follow ?up|relapse|recurrence|progression|outcome)\b|^(os|dfs|rfs|pfs|dss|fu)(time|month|day|stat|event)"
)
_NOT_A_FEATURE = re.compile(r"\b(id|ids|index|unnamed|p ?value|rmse)\b|^(x|pearson correlation|correlation)$")


@dataclass(frozen=True)
class PatientValues:
    patients: pd.DataFrame
    """`patient_id` and `place`, with the index of `values`."""
    values: pd.DataFrame
    unused: dict[str, str]
    """Why each column that the default choice passed over is not used."""
    fits: pd.DataFrame = field(default_factory=pd.DataFrame)
    """For immune fractions, how well each row was fitted."""
    totals: pd.Series = field(default_factory=lambda: pd.Series(dtype=float))
    """For immune fractions, the sum of each complete row."""


def read_features(path: Path, source: FeatureSource, clinical_columns: Collection[str]) -> PatientValues:
    with open_table(path, source.path, source, [source.patient]) as table:
        patient = table.column(source.patient)
        others = [column for column in table.columns if column != patient]
        unused: dict[str, str] = {}
        if source.columns is None:
            clinical = set(map(skeleton, clinical_columns))
            unused = {column: reason for column in others if (reason := why_unused(table, column, clinical))}
            columns = [column for column in others if column not in unused]
        else:
            columns = [each.column for each in select(table, [Measurement(c, c) for c in others], source.columns)]
        if not columns:
            raise StudyError(f"{source.path} has no column that looks like a feature. State `columns:` in study.yml.")
        return read_values(table, patient, columns, unused)


def read_scores(path: Path, source: ScoreSource) -> PatientValues:
    """One column, in which higher is worse."""
    with open_table(path, source.path, source, [source.patient, source.risk]) as table:
        read = read_values(table, table.column(source.patient), [table.column(source.risk)], {})
    values = read.values if source.higher_is == "worse" else -read.values
    return PatientValues(read.patients, values.set_axis(["risk"], axis="columns"), {})


def why_unused(table: Table, column: str, clinical: Collection[str]) -> str | None:
    if reason := why_not_by_name(column, clinical):
        return reason
    return None if table.is_numeric(column) else "is not numeric"


def why_not_by_name(column: str, clinical: Collection[str]) -> str | None:
    """Feature tables often carry the clinical columns too, and an outcome among the features is a leak."""
    header = " ".join(words(column))
    if skeleton(column) in clinical:
        return "is a column of the clinical table"
    if _OUTCOME.search(header):
        return "is named like an outcome"
    return "is named like an ID or a measure of fit" if _NOT_A_FEATURE.search(header) else None


def read_values(table: Table, patient: str, columns: list[str], unused: dict[str, str]) -> PatientValues:
    rows = table.read([patient, *columns])
    values = pd.DataFrame({column: rows.numbers(column).to_numpy(zero_copy_only=False) for column in columns})
    patients = pd.DataFrame(
        {"patient_id": rows.text(patient).to_pylist(), "place": [f"{table.label}, row {n}" for n in rows.row_numbers]}
    )
    content = pd.util.hash_pandas_object(values, index=False)
    kept = ~patients[["patient_id"]].assign(content=content).duplicated()
    return PatientValues(patients[kept], values[kept], unused)

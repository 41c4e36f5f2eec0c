"""Which rows meet a condition of study.yml."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.config.section import Condition
from warehouse.readers.names import status_form
from warehouse.readers.table import Rows


def meets(rows: Rows, column: str, condition: Condition) -> np.ndarray:
    """A missing value meets only a condition that says what it must not be."""
    met = np.ones(len(rows.row_numbers), dtype=bool)
    if condition.values is not None:
        met &= is_among(rows.text(column), condition.values)
    if condition.excluded:
        met &= ~is_among(rows.text(column), condition.excluded)
    if condition.min is not None or condition.max is not None:
        numbers = np.full(len(met), np.nan)
        numbers[met] = rows.where(met).numbers(column).to_numpy(zero_copy_only=False)
        met &= numbers >= (-np.inf if condition.min is None else condition.min)
        met &= numbers <= (np.inf if condition.max is None else condition.max)
    return met


def is_among(text: pa.Array, listed: list[str]) -> np.ndarray:
    forms = set(map(status_form, listed))
    present = [value for value in text.unique().drop_null().to_pylist() if status_form(value) in forms]
    return pc.is_in(text, pa.array(present, pa.string())).to_numpy(zero_copy_only=False)


def absent_values(condition: Condition, found: set[str]) -> list[str]:
    """The values that a condition lists but no row has: most likely misspelt."""
    forms = set(map(status_form, found))
    return [value for value in [*(condition.values or []), *condition.excluded] if status_form(value) not in forms]

"""The columns of a table of patients, by the names that study.yml gives them, as series."""

from collections import Counter

import pandas as pd

from warehouse.readers.names import fold
from warehouse.readers.numbers import count_numbers
from warehouse.readers.table import Rows


def text(rows: Rows, name: str) -> pd.Series:
    return pd.Series(rows.text(rows.table.column(name)).to_pylist(), dtype=object)


def numbers(rows: Rows, name: str) -> pd.Series:
    return rows.numbers(rows.table.column(name)).to_pandas()


def as_found(rows: Rows, name: str) -> pd.Series:
    """Floats or text. Mostly numbers with a stray word is an error, not a category for every number."""
    values = text(rows, name)
    numeric, others = count_numbers(values.dropna().unique().tolist())
    return numbers(rows, name) if not others or numeric > max(10, 2 * others) else one_spelling(values)


def one_spelling(values: pd.Series) -> pd.Series:
    """Values that differ only in letter case all get the commonest of their spellings."""
    counts = Counter(values.dropna())
    spelling = {fold(value): value for value in sorted(counts, key=lambda value: (counts[value], value))}
    return values.map(lambda value: spelling[fold(value)], na_action="ignore")

"""Any table with a row for each cell, and the coordinate columns that the user names."""

import re
from collections.abc import Sequence

from warehouse.config.tissue import CellSource
from warehouse.errors import StudyError, listing
from warehouse.readers.layout import Layout, Measurement
from warehouse.readers.names import words
from warehouse.readers.numbers import count_numbers
from warehouse.readers.table import Table

_BOOKKEEPING = re.compile(
    r"\b(id|ids|idx|index|key|uuid|number|no|nr|unnamed|patient|pid|image|slide|sample|core|roi|fov|tma|batch"
    r"|centroid\w*|position|coord\w*|bbox|[xyz]|[xyz]?(min|max)[xyz]|[xyz](min|max|pos|loc|c|um|px))\b"
    r"|^(cell|object|label|row|col|column|case|spot|region|cellid|objectid|imageid|\w*mask label|cell label)$"
)
_CLASS = re.compile(r"\b(\w*type|class\w*|\w*cluster|category|lineage|annotation|leiden|louvain|compartment)\b")
_NOT_A_CLASS = re.compile(
    r"\b(hla|mhc|collagen|tubulin|class ?(i+|[12])|score|prob\w*|confidence|intensity|mean|count|size|area|dist\w*)\b"
)
_MOST_CLASS_CODES = 60


def layout(table: Table, source: CellSource) -> Layout:
    if not (source.x and source.y):
        raise StudyError(
            f"{table.label} is not an export that oncomart recognises. If it has a row for each cell, state "
            f"its coordinate columns as `x:` and `y:` in study.yml. It has {listing(table.columns, most=12)}."
        )
    x, y = table.column(source.x), table.column(source.y)
    features, categories = measurements(table)
    return Layout(x=(x, x), y=(y, y), features=features, categories=categories)


def measurements(table: Table, columns: Sequence[str] | None = None) -> tuple[list[Measurement], list[Measurement]]:
    """The numeric columns, and those whose header says that they are classes. Never IDs or coordinates."""
    features, categories = [], []
    for column in table.columns if columns is None else columns:
        header = " ".join(words(column))
        if _CLASS.search(header) and not _is_measured(header, table.sample(column)):
            categories.append(Measurement(column, column))
        elif not _BOOKKEEPING.search(header) and table.is_numeric(column):
            features.append(Measurement(column, column))
    return features, categories


def _is_measured(header: str, sample: Sequence[str]) -> bool:
    """Whether a column that is named like a class has numbers that are not codes."""
    looks_measured = (
        _NOT_A_CLASS.search(header)
        or len(set(sample)) > _MOST_CLASS_CODES
        or any(re.search(r"[.,]\d*[1-9]", value) for value in set(sample))
    )
    return bool(looks_measured) and not count_numbers(sample)[1]

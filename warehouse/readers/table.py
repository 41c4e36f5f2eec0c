"""A table in any file format: its columns by name, and its rows in batches."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from warehouse.errors import StudyError, listing, suggestion
from warehouse.readers import numbers
from warehouse.readers.margins import is_note, is_total
from warehouse.readers.names import fold, skeleton

MAX_COLUMNS = 30_000
HEAD_ROWS = 200

# "none" and "unknown" are left out: as categories they mean something.
MISSING = ["", "na", "n/a", "#n/a", "#na", "n.a.", "nan", "null", "<na>", "--", "'--", "-", "."]
_PLACEHOLDER = r"^\[(not [a-z]+|unknown|discrepancy|completed|pending)\]$|^#(null|div/0|value|ref|num)!$"
_TIDY = re.compile(r"-?[0-9A-Za-z][!-~]*( [!-~]+)*")
_FEW = 50


class Source(Protocol):
    """What a file format has to give."""

    header: list[str]
    usual_decimal: str | None
    """The decimal mark of such files, for when the values themselves do not show it."""

    @property
    def head(self) -> list[list[str]]:
        """The first rows under the header, as text."""

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        """Row numbers as a spreadsheet would show them, and the columns at `positions`."""


class Table:
    def __init__(self, label: str, source: Source, decimal: str | None) -> None:
        if len(source.header) > MAX_COLUMNS:
            raise StudyError(f"{label} has {len(source.header):,} columns. The limit is {MAX_COLUMNS:,}.")
        self.label = label
        self.source = source
        self._stated_decimal = decimal
        names = [" ".join(name.split()) for name in source.header]
        self._positions = {name: position for position, name in enumerate(names) if name}
        self._repeats = Counter(names)
        self.columns = list(self._positions)

    @cached_property
    def decimal(self) -> str | None:
        return self._stated_decimal or numbers.decimal_mark(self.source.head, self.source.usual_decimal)

    @cached_property
    def _forms(self) -> dict[Callable[[str], str], dict[str, list[str]]]:
        forms: dict[Callable[[str], str], dict[str, list[str]]] = {fold: {}, skeleton: {}}
        for form, columns in forms.items():
            for column in self.columns:
                columns.setdefault(form(column), []).append(column)
        return forms

    def find(self, name: str) -> str | None:
        """The column that `name` means: the same text, else the same but for case and punctuation."""
        if name in self._positions:
            return name
        for form, columns in self._forms.items():
            matches = columns.get(form(name), [])
            if len(matches) > 1:
                raise StudyError(f"{self.label}: {name!r} could mean {listing(matches)}. Spell it exactly.")
            if matches and form(name):
                return matches[0]
        return None

    def first(self, *names: str) -> str | None:
        """The first of these columns that the table has."""
        return next(filter(None, map(self.find, names)), None)

    def column(self, name: str) -> str:
        if found := self.find(name):
            return found
        raise StudyError(f"{self.label} has no column {name!r}. {suggestion(name, self.columns)}")

    def is_repeated(self, column: str) -> bool:
        return self._repeats[column] > 1

    def sample(self, column: str) -> list[str]:
        """The values, other than missing ones, in a column's first rows."""
        values = self._head_of(column)
        return values if _are_tidy(values) else tidy_text(pa.array(values, pa.string())).drop_null().to_pylist()

    def is_numeric(self, column: str) -> bool:
        """Whether at least half of the values in a column's first rows are numbers."""
        if numbers.are_plain(self._head_of(column)):
            return True
        numeric, others = numbers.count_numbers(self.sample(column))
        return numeric >= others

    def _head_of(self, column: str) -> list[str]:
        position = self._positions[column]
        return [row[position] for row in self.source.head if position < len(row)]

    def batches(self, columns: Sequence[str]) -> Iterator["Rows"]:
        """The rows that have a value in any of `columns`."""
        columns = list(dict.fromkeys(columns))
        for column in columns:
            if self.is_repeated(column):
                raise StudyError(f"{self.label} has more than one column {column!r}. Rename the others.")
        for row_numbers, arrays in self.source.batches([self._positions[column] for column in columns]):
            filled = _filled(arrays)
            if not filled.all():
                row_numbers, arrays = row_numbers[filled], [array.filter(filled) for array in arrays]
            if len(row_numbers):
                yield Rows(self, row_numbers, dict(zip(columns, arrays, strict=True)))

    def read(self, columns: Sequence[str]) -> "Rows":
        """The whole table, without the notes or totals under it. The first of `columns` is its key."""
        batches = list(self.batches(columns))
        if not batches:
            raise StudyError(f"{self.label} has no rows under its header.")
        rows = Rows(
            self,
            np.concatenate([batch.row_numbers for batch in batches]),
            {column: pa.concat_arrays([batch.arrays[column] for batch in batches]) for column in columns},
        )
        return rows.without_footer(columns[0])


@dataclass(frozen=True)
class Rows:
    table: Table
    row_numbers: np.ndarray
    arrays: dict[str, pa.Array]

    def place(self, index: int, column: str) -> str:
        return f"{self.table.label}, row {self.row_numbers[index]}, column {column!r}"

    def where(self, kept: np.ndarray) -> "Rows":
        if kept.all():
            return self
        return Rows(self.table, self.row_numbers[kept], {key: each.filter(kept) for key, each in self.arrays.items()})

    def without_footer(self, key: str) -> "Rows":
        """Without the last rows, while `key` names a total, or holds a remark and nothing else is filled in."""
        end = len(self.row_numbers)
        while end > 1 and isinstance(text := self.arrays[key][end - 1].as_py(), str):
            others = (array[end - 1 : end] for column, array in self.arrays.items() if column != key)
            if not (is_total(text) or (is_note(text) and not any(_filled([each])[0] for each in others))):
                break
            end -= 1
        return self.where(np.arange(len(self.row_numbers)) < end)

    def text(self, column: str) -> pa.Array:
        encoded = self.arrays[column].cast(pa.string()).dictionary_encode()
        return tidy_text(encoded.dictionary).take(encoded.indices)

    def numbers(self, column: str) -> pa.Array:
        """A column as doubles, null where the value is missing."""
        values = self.arrays[column]
        decimal = self.table.decimal if pa.types.is_string(values.type) else "."
        try:
            parsed = numbers.parse_plain(values, decimal) if decimal else None
            return numbers.parse(self.text(column), decimal) if parsed is None else parsed
        except numbers.NotANumber as problem:
            value = values[problem.index].as_py()
            raise StudyError(f"{self.place(problem.index, column)}: {value!r} {problem}") from None


def tidy_text(values: pa.Array) -> pa.Array:
    """Single-spaced and trimmed, and null for each spelling of a missing value."""
    if len(values) <= _FEW and not values.null_count and _are_tidy(values.to_pylist()):
        return values
    spaced = pc.replace_substring_regex(pc.utf8_normalize(values, "NFC"), r"[\s\x{a0}\x{0}\x{200b}\x{feff}]+", " ")
    trimmed = pc.utf8_trim_whitespace(spaced)
    lower = pc.utf8_lower(trimmed)
    missing = pc.or_(pc.is_in(lower, pa.array(MISSING)), pc.match_substring_regex(lower, _PLACEHOLDER))
    return pc.if_else(missing, None, trimmed)


def _are_tidy(values: Sequence[str]) -> bool:
    """Whether `tidy_text` plainly has nothing to do. For a few values this is far quicker than Arrow."""
    return all(_TIDY.fullmatch(value) and value.lower() not in MISSING for value in set(values))


def _filled(arrays: Sequence[pa.Array]) -> np.ndarray:
    filled = np.zeros(len(arrays[0]), dtype=bool)
    for array in arrays:
        if pa.types.is_string(array.type):
            present = pc.not_equal(pc.utf8_trim_whitespace(array), "").fill_null(False)
        else:
            present = array.is_valid()
        filled |= present.to_numpy(zero_copy_only=False)
        if filled.all():
            break
    return filled

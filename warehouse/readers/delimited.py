"""CSV and TSV, plain or gzipped."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from warehouse.errors import StudyError
from warehouse.readers.decoding import decode
from warehouse.readers.margins import find_header, is_note
from warehouse.readers.table import HEAD_ROWS

HEAD_BYTES = 4 << 20
BLOCK_BYTES = 8 << 20

# Under a delimiter that is only being tried, a wide table's whole line is one field.
csv.field_size_limit(2 * HEAD_BYTES)


class Delimited:
    def __init__(self, path: Path, label: str, encoding: str | None, expected: Sequence[str]) -> None:
        self._path, self._label = path, label
        with pa.input_stream(path) as stream:
            start = io.BytesIO(stream.read(2 * HEAD_BYTES))
        data = start.read(HEAD_BYTES) + start.readline()
        if not data:
            raise StudyError(f"{label} is empty.")
        self._is_large = is_cut = bool(start.read(1))
        # A cut after a line feed leaves half of a UTF-16 character; a zero byte completes it.
        text, self._encoding = decode(data + b"\0" * (is_cut and len(data) % 2), encoding)
        if "\0" in text[:1000]:
            raise StudyError(f"{label} is not a text table. If it is one, state its `encoding:` in study.yml.")
        lines = list(islice(io.StringIO(text.rstrip("\0"), newline=""), 2 * HEAD_ROWS))
        self._delimiter = max("\t;,|", key=lambda delimiter: _fit(lines[:40], delimiter))
        self.usual_decimal = None if self._delimiter == ";" else "."

        reader = csv.reader(lines, delimiter=self._delimiter)
        records = [(row, reader.line_num) for row in islice(reader, HEAD_ROWS)]
        found = find_header([row for row, _ in records], expected)
        if not found:
            raise StudyError(f"{label} is empty.")
        self._rows_above = found[1]
        self._lines_above = records[found[1] - 1][1]
        self.head = [row for row, _ in records[found[1] :]]
        self.header = _aligned(records[found[0]][0], self.head)

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        blank: list[int] = []
        ragged: list[arrow_csv.InvalidRow] = []
        notes: list[arrow_csv.InvalidRow] = []

        def on_ragged(row: arrow_csv.InvalidRow) -> str:
            if row.actual_columns < row.expected_columns and is_note(row.text, self._delimiter):
                notes.append(row)
            elif row.text.strip(self._delimiter + ' \t"\x1a'):
                ragged.append(row)
                return "error"
            blank.append(self._row_number(row.number))
            return "skip"

        done = last_filled = self._rows_above
        try:
            for batch in self._open(positions, on_ragged) if self.head else []:
                numbers = np.arange(done + 1, done + 1 + len(batch) + len(blank))
                numbers = numbers[~np.isin(numbers, blank)][: len(batch)] if blank else numbers
                done = numbers.max(initial=done)
                if notes:
                    last_filled = numbers[batch[0].is_valid().to_numpy(zero_copy_only=False)].max(initial=last_filled)
                yield numbers, batch.columns
        except (pa.ArrowInvalid, UnicodeError) as error:
            raise StudyError(self._explain(error, ragged)) from None
        if notes and self._row_number(notes[0].number) < last_filled:
            raise StudyError(self._explain(None, notes))

    def _open(
        self, positions: Sequence[int], on_ragged: Callable[[arrow_csv.InvalidRow], str]
    ) -> Iterable[pa.RecordBatch]:
        wanted = [str(position) for position in positions]
        options = (
            arrow_csv.ReadOptions(
                use_threads=False,  # Arrow knows a bad row's number only then.
                block_size=BLOCK_BYTES,
                skip_rows=self._lines_above,
                column_names=[str(position) for position in range(len(self.header))],
                encoding=self._encoding,
            ),
            arrow_csv.ParseOptions(
                delimiter=self._delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            # Everything is read as text: a type guessed from the first rows can spoil later ones.
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(wanted, pa.string()),
                include_columns=wanted,
                null_values=["", "NA", "#N/A", "NaN"],
                strings_can_be_null=True,
            ),
        )
        # After an error, a stream's thread may still hold `on_ragged` as Python exits, which aborts it.
        if self._is_large:
            return arrow_csv.open_csv(self._path, *options)
        return arrow_csv.read_csv(self._path, *options).to_batches()

    def _row_number(self, arrow_number: int) -> int:
        return arrow_number - self._lines_above + self._rows_above

    def _explain(self, error: Exception | None, ragged: Sequence[arrow_csv.InvalidRow]) -> str:
        if ragged:
            row = ragged[0]
            return (
                f"{self._label}, row {self._row_number(row.number)} has {row.actual_columns} values where the "
                f"header has {row.expected_columns}: {row.text[:60]!r}. Check whether the file was cut short, "
                f"a value was left out without its {self._delimiter!r}, or a value holds an unquoted one."
            )
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            return f"{self._label} is not all {self._encoding}. State its `encoding:` in study.yml, such as cp1252."
        return f"{self._label} cannot be read as a table: {error}"


def _fit(lines: Sequence[str], delimiter: str) -> tuple[int, int]:
    """How many rows share the commonest number of values under this delimiter, and that number."""
    rows = csv.reader(lines if delimiter in "".join(lines) else [], delimiter=delimiter)
    widths = Counter(len(row) for row in rows if len(row) > 1 and not row[0].startswith("#"))
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _aligned(header: list[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """The header at the width of the rows, which a trailing delimiter or R's row names can change."""
    filled = [row for row in rows if any(row)]
    widths = {len(row) for row in filled}
    if len(widths) != 1 or widths == {len(header)}:
        return header
    width = widths.pop()
    if not any(header[width:]) and not any(any(row[len(header) :]) for row in filled):
        return (header + [""] * width)[:width]
    is_row_names = width == len(header) + 1 and all(row[0] == str(n) for n, row in enumerate(filled, 1))
    return ["", *header] if is_row_names else header

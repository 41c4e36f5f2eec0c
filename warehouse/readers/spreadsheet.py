"""Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from warehouse.config.section import TableFile
from warehouse.errors import StudyError, listing, suggestion
from warehouse.readers.margins import find_header
from warehouse.readers.names import fold, skeleton
from warehouse.readers.numbers import AMBIGUOUS, decimal_mark
from warehouse.readers.table import HEAD_ROWS

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


class Spreadsheet:
    usual_decimal: str | None = "."

    def __init__(self, path: Path, label: str, options: TableFile, expected: Sequence[str]) -> None:
        sheet = options.sheet
        try:
            with CalamineWorkbook.from_path(path) as workbook:
                names = [name for name in workbook.sheet_names if not sheet or fold(name) == fold(sheet)]
                if sheet and not names:
                    raise StudyError(f"{label} has no sheet {sheet!r}. {suggestion(sheet, workbook.sheet_names)}")
                sheets = {
                    name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                    for name in names
                }
        except CalamineError as error:
            raise StudyError(f"{label} cannot be opened as a workbook ({error}). Save it again.") from None

        tables = {}
        for name, cells in sheets.items():
            rows = [[_as_text(cell) for cell in row] for row in cells]
            if found := find_header(rows[:HEAD_ROWS], expected):
                tables[name] = (rows[found[0]], rows[found[1] :], found[1])
        if not tables:
            raise StudyError(f"{label} is empty.")
        wanted = set(map(skeleton, expected))
        matching = [name for name, table in tables.items() if wanted and wanted <= set(map(skeleton, table[0]))]
        if len(matching) > 1:
            raise StudyError(f"{label}: the sheets {listing(matching)} all fit. State the `sheet:` in study.yml.")
        chosen = matching[0] if matching else max(tables, key=lambda name: len(tables[name][1]))
        self.header, self._rows, self._rows_above = tables[chosen]
        if (options.decimal or decimal_mark(self._rows[:HEAD_ROWS], self.usual_decimal)) == ",":
            self._rows = [list(map(_with_comma, row)) for row in sheets[chosen][self._rows_above :]]
        self.head = self._rows[:HEAD_ROWS]

    def batches(self, positions: Sequence[int]) -> Iterator[tuple[np.ndarray, list[pa.Array]]]:
        columns = [pa.array([row[position] for row in self._rows], pa.string()) for position in positions]
        yield np.arange(len(self._rows)) + self._rows_above + 1, columns


def _with_comma(cell: object) -> str:
    """Where numbers typed as text have decimal commas, a true 1.234 must not pass for a thousand and more."""
    text = _as_text(cell)
    return text.replace(".", ",") if isinstance(cell, float) and re.match(AMBIGUOUS, text) else text


def _as_text(cell: object) -> str:
    """As the sheet shows it: a workbook stores patient 7 as the number 7.0."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)

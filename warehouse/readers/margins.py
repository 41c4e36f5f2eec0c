"""What stands above and below a table's rows: titles, the header, totals and remarks."""

import re
from collections.abc import Sequence

from warehouse.readers.names import skeleton

_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|median|average", re.IGNORECASE)
_NOTE = re.compile(r"[#*†]|(notes?|source|abbreviations?|legend|totals?|exported|generated|end of)\b", re.IGNORECASE)
_PROSE = re.compile(r"([^\s\\/,;]+[,;]? ){3}")


def find_header(rows: Sequence[Sequence[str]], expected: Sequence[str]) -> tuple[int, int] | None:
    """The index of the header among a file's first rows, and of the first row of data.

    The header is the first row with all the `expected` names, or else the first that is nearly as
    full as any. Titles and cBioPortal's `#` rows above it, and Biotab's two more below, are passed over.
    """
    wanted = {skeleton(name) for name in expected}
    named = (index for index, row in enumerate(rows) if wanted and wanted <= set(map(skeleton, row)))
    if (header := next(named, None)) is None:
        header = _first_full(rows)
    if header is None:
        return None
    for below in (1, 2):
        if header + below < len(rows) and any(cell.startswith("CDE_ID:") for cell in rows[header + below]):
            return header, header + below + 1
    return header, header + 1


def _first_full(rows: Sequence[Sequence[str]]) -> int | None:
    widths = [sum(map(bool, map(str.strip, row))) for row in rows]
    # A column of row names has no header, which matters in a narrow table.
    widths = [
        width + (len(row) == width + 1 > 2 and not row[0].strip()) for width, row in zip(widths, rows, strict=True)
    ]
    least = 0.75 * max(widths, default=0)
    full = [index for index, width in enumerate(widths) if width and width >= least]
    return next((index for index in full if not re.match(r"#.", rows[index][0])), full[0] if full else None)


def is_note(text: str, delimiter: str | None = None) -> bool:
    """Whether this cell, or line with a `delimiter`, reads like a remark under a table rather than a row of it."""
    text = text.lstrip('"')
    # A row that was cut short may start with an image's name of several words.
    has_values = delimiter and any(re.fullmatch(r"-?\d+([.,]\d+)?", cell) for cell in text.split(delimiter)[1:])
    return bool(_NOTE.match(text) or (_PROSE.match(text) and not has_values))


def is_total(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text.strip()))

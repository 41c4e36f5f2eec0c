"""What stands above and below a table's rows: titles, the header, totals and remarks."""

import re
from collections.abc import Sequence

from warehouse.readers.names import skeleton

_TOTAL = re.compile(r"(grand )?totals?:?|sum|mean|median|average", re.IGNORECASE)
_NOTE = re.compile(
    r"[#*†]|(notes?|source|abbreviations?|legend|totals?|exported|generated|end of)\b|([^\s\\/,;]+[,;]? ){3}",
    re.IGNORECASE,
)


def find_header(rows: Sequence[Sequence[str]], expected: Sequence[str]) -> tuple[int, int] | None:
    """The index of the header among a file's first rows, and of the first row of data.

    The header is the first row with all the `expected` names, or else the first that is nearly as
    full as any. Titles and cBioPortal's `#` rows above it, and Biotab's two more below, are passed over.
    """
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    # A column of row names has no header, which matters in a narrow table.
    widths = [
        width + (len(row) == width + 1 > 2 and not row[0].strip()) for width, row in zip(widths, rows, strict=True)
    ]
    full = [index for index, width in enumerate(widths) if width and width >= 0.75 * max(widths)]
    wanted = {skeleton(name) for name in expected}
    named = (index for index, row in enumerate(rows) if wanted and wanted <= set(map(skeleton, row)))
    uncommented = (index for index in full if not re.match(r"#.", rows[index][0]))
    header = next(named, next(uncommented, full[0] if full else None))
    if header is None:
        return None
    for below in (1, 2):
        if header + below < len(rows) and any(cell.startswith("CDE_ID:") for cell in rows[header + below]):
            return header, header + below + 1
    return header, header + 1


def is_note(text: str) -> bool:
    """Whether this reads like a remark under a table, rather than a row of it."""
    return bool(_NOTE.match(text.lstrip('"')))


def is_total(text: str) -> bool:
    return bool(_TOTAL.fullmatch(text.strip()))

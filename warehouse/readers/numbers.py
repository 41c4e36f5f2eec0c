"""Numbers as people and their software spell them."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

_UNKNOWN = pa.array(["unknown", "unk", "none", "missing", "?", "nd", "not available", "not collected"])
AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# For each mark, the numbers in which it can only be a decimal one.
_SHOWING = {
    mark: rf"^ *[+-]?(?:\d*[{mark}](?:\d{{1,2}}|\d{{4,}})|(?:0|\d{{4,}}|\d+[{other}]\d{{3}})[{mark}]\d+) *%? *$"
    for mark, other in ((".", ","), (",", "."))
}
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$"
_PLAIN = re.compile(_NUMBER, re.ASCII | re.IGNORECASE)


class NotANumber(ValueError):
    def __init__(self, index: int, reason: str) -> None:
        super().__init__(reason)
        self.index = index


def decimal_mark(rows: Sequence[Sequence[str]], usual: str | None) -> str | None:
    """The mark that a file's unambiguous numbers use, `usual` if it has none, or None if they differ."""
    cells = "\n".join(map("\n".join, rows))
    if "," not in cells and usual == ".":
        return "."
    dots, commas = (len(re.findall(pattern, cells, re.MULTILINE)) for pattern in _SHOWING.values())
    if dots + commas == 0:
        return None if re.search(r"^ *[+-]?\d+,\d{3} *$", cells, re.MULTILINE) else usual
    return "." if dots > 9 * commas else "," if commas > 9 * dots else None


def parse_plain(values: pa.Array, decimal: str) -> pa.Array | None:
    """The quick path: finite numbers with no thousands separators or words among them. None if there are others."""
    if decimal == ",":
        if pc.match_substring(values, ".").true_count:
            return None
        values = pc.replace_substring(values, ",", ".")
    try:
        parsed = values.cast(pa.float64(), safe=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
    return parsed if pc.all(pc.is_finite(parsed), min_count=0).as_py() else None


def parse(text: pa.Array, decimal: str | None) -> pa.Array:
    """Doubles from tidy text. `decimal` decides only values such as 1,234, which read either way."""
    plain, bare = _normalise(text, decimal), pc.utf8_rtrim(text, "% ")
    if decimal is None:
        _refuse(
            pc.match_substring_regex(bare, AMBIGUOUS),
            "could have a decimal mark or a thousands separator. "
            "State `decimal: ','` or `decimal: '.'` for this file in study.yml.",
        )
    elif pc.match_substring_regex(text, _SHOWING[other := "," if decimal == "." else "."]).true_count:
        _refuse(
            pc.and_(pc.match_substring_regex(bare, AMBIGUOUS), pc.match_substring(text, other)),
            f"can be read in two ways: its column has {other!r} as a decimal mark, and the rest of the file "
            f"{decimal!r}. Write all the file's numbers in one way.",
        )
    _refuse(pc.invert(pc.match_substring_regex(plain, _NUMBER)), "is not a number. Correct it or empty it.")
    parsed = plain.cast(pa.float64())
    _refuse(pc.is_inf(parsed), "is too large a number. Correct it or empty it.")
    return parsed


def are_plain(text: Sequence[str]) -> bool:
    """Whether all are numbers that need no tidying. For a few values this is far quicker than a call to Arrow."""
    return all(map(_PLAIN.fullmatch, text))


def count_numbers(text: Sequence[str]) -> tuple[int, int]:
    """How many of these tidy values are numbers, and how many are other text."""
    if are_plain(text):
        return len(text), 0
    is_number = pc.match_substring_regex(_normalise(pa.array(text, pa.string()), "."), _NUMBER).drop_null()
    return is_number.true_count, is_number.false_count


def _normalise(text: pa.Array, decimal: str | None) -> pa.Array:
    text = pc.utf8_lower(text)
    text = pc.if_else(pc.is_in(text, _UNKNOWN), None, text)
    for pattern, replacement in ((r" ?%$", ""), ("^−", "-"), ("^true$", "1"), ("^false$", "0")):
        text = pc.replace_substring_regex(text, pattern, replacement)
    for separator, mark in ((",", "."), (".", ","), (" '\u202f", ".,")):
        grouped = pc.match_substring_regex(text, rf"^[+-]?[1-9]\d{{0,2}}([{separator}]\d{{3}})+([{mark}]\d*)?$")
        if separator == decimal:
            grouped = pc.and_not(grouped, pc.match_substring_regex(text, AMBIGUOUS))
        if grouped.true_count:
            text = pc.if_else(grouped, pc.replace_substring_regex(text, f"[{separator}]", ""), text)
    return pc.replace_substring(text, ",", ".")


def _refuse(wrong: pa.Array, reason: str) -> None:
    if wrong.true_count:
        raise NotANumber(pc.index(wrong, True).as_py(), reason)

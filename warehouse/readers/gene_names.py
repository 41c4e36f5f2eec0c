"""Gene symbols as files spell them, and as spreadsheets spoil them."""

import re
from collections.abc import Sequence
from datetime import date, timedelta

# The month that a spreadsheet sees in a symbol, and the numbers of the genes. MARC1 and MARC2 become the same dates as
# MARCH1 and MARCH2, so those two cannot be restored.
_FAMILIES = {3: ("MARCH", range(3, 12)), 9: ("SEPT", range(1, 15)), 12: ("DEC", range(1, 2))}
_MONTHS = {"feb": 2, "mar": 3, "mär": 3, "mrz": 3, "apr": 4, "sep": 9, "oct": 10, "okt": 10, "nov": 11, "dec": 12}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})(?:ch|z|t|tember|ember)?\.?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<day>\d\d?)\.?[-/ ]?{_MONTH}(?:[-/ ](?P<year>\d\d|\d{{4}}))?",
        rf"{_MONTH}[-/ ](?P<day>\d\d?)",
        r"(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?:[ T]0?0:00.*)?",
        r"(?P<month>\d\d?)(?P<either_order>[-/.])(?P<day>\d\d?)[-/.](?P<year>\d\d|\d{4})(?: 0?0:00.*)?",
    )
]
_MAYBE_DATE = re.compile(rf"\d|{_MONTH}[-/ ]", re.IGNORECASE)  # A quick first test.
_SERIAL_START, _SERIALS = date(1899, 12, 30), range(36_526, 55_000)
_OTHER_NAME = re.compile(r"(SEPT|MARCH)(?:IN|F)(\d+)|(ENS[A-Z]*G\d+)\.\d+")


def symbol(name: str | None) -> str | None:
    """`TP53|7157` is TP53, and `2-Sep` is SEPT2. None for the ways of saying that there is no gene."""
    name = (name or "").partition("|")[0].strip()
    return None if name in ("", "?", "Unknown") else _restored(name) or name


def symbols(names: Sequence[str | None]) -> list[str | None]:
    """The same for a whole list, where a few numbers among symbols are dates that lost their format."""
    if sum(name.isdigit() for name in names if name) < len(names) / 10:
        names = [_from_serial(name) if name and name.isdecimal() else name for name in names]
    return list(map(symbol, names))


def is_date(name: str) -> bool:
    return bool(_as_date(name))


def gene_key(name: str) -> str:
    """The form in which two files' genes are compared.

    It ignores letter case, R's dots for hyphens, an Ensembl ID's version, and the new names (SEPTIN2, MARCHF3) of the
    genes that were renamed because of spreadsheets.
    """
    name = name.upper()
    if found := _OTHER_NAME.fullmatch(name):
        name = "".join(filter(None, found.groups()))
    return name.replace(".", "-")


def _from_serial(name: str) -> str:
    return str(_SERIAL_START + timedelta(int(name))) if int(name) in _SERIALS else name


def _as_date(name: str) -> re.Match[str] | None:
    return _MAYBE_DATE.match(name) and next(filter(None, (pattern.fullmatch(name) for pattern in _DATES)), None)


def _restored(name: str) -> str | None:
    """The one gene that a spreadsheet would have turned into this date, if there is only one."""
    found = _as_date(name)
    if not found:
        return None
    parts = found.groupdict()
    month, day = _MONTHS.get(parts["month"].lower()) or int(parts["month"]), int(parts["day"])
    readings = {(month, day), (day, month)} if "either_order" in parts else {(month, day)}
    # In some countries SEPT2 becomes the first of September 2002.
    if parts.get("year") and (year := int(parts["year"]) % 100) <= 15:
        readings |= {(month, year) for month, day in readings if day == 1}
    readings = {(month, day) for month, day in readings if month in _FAMILIES}
    if len(readings) != 1:
        return None
    month, day = readings.pop()
    family, numbers = _FAMILIES[month]
    return "SEP15" if (month, day) == (9, 15) else f"{family}{day}" if day in numbers else None

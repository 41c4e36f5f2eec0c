"""Dates as people spell them. Day and month are never swapped on a guess."""

import re
from collections.abc import Sequence
from datetime import date, datetime

from dateutil import parser

from warehouse.errors import StudyError
from warehouse.readers.table import Rows

_ORDERS = {"dmy": "day first", "mdy": "month first", "ymd": "year first"}
_NUMERIC = re.compile(r"(\d{1,4})[-/.年] ?(\d{1,2})[-/.月] ?(\d{4}|\d{1,2})日?(?:[ T]\d{1,2}:\d\d.*)?")


def read_dates(rows: Rows, columns: Sequence[str], order: str | None) -> list[list[date | None]]:
    """Each column's dates. Unless `order` is stated, it is the only one under which all are dates."""
    texts = {column: rows.text(column).to_pylist() for column in columns}
    cells = [(column, index, text) for column in columns for index, text in enumerate(texts[column]) if text]
    orders = [order] if order else list(_ORDERS)
    for column, index, text in cells:
        orders = [order for order in orders if _parse(text, order)]
        if not orders:
            raise StudyError(
                f"{rows.place(index, column)}: {text!r} is not a full date in the same order as the others. "
                "Write it as 2019-03-31, or empty it."
            )
    for column, index, text in cells:
        if len({_parse(text, order) for order in orders}) > 1:
            choices = " or ".join(f"`date_order: {order}` ({_ORDERS[order]})" for order in orders)
            raise StudyError(
                f"{rows.place(index, column)}: {text!r} can be read in more than one way, and no other "
                f"date settles it. State {choices} for this file in study.yml."
            )
    return [[_parse(text, orders[0]) if text else None for text in texts[column]] for column in columns]


def _parse(text: str, order: str) -> date | None:
    try:
        if re.fullmatch(r"(19|20)\d{6}", text):
            return date.fromisoformat(text)
        if match := _NUMERIC.fullmatch(text):
            parts = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=True))
            year = "%Y" if len(parts["y"]) == 4 else "%y"
            return _not_future(datetime.strptime("{y} {m} {d}".format(**parts), f"{year} %m %d"), text)
        if not re.search("[A-Za-z]{3}", text):
            return None
        # A part that the text leaves out would be taken from the default, so try two defaults.
        one, other = (parser.parse(text, default=datetime(2000 + n, n, n), dayfirst=True) for n in (1, 3))
    except (ValueError, OverflowError):
        return None
    return _not_future(one, text) if one == other else None


def _not_future(moment: datetime, text: str) -> date:
    """A two-digit year means the latest such year that has begun."""
    if str(moment.year) not in text and moment.year > date.today().year:
        moment = moment.replace(year=moment.year - 100)
    return moment.date()

"""Text that stays text when a spreadsheet opens it."""

import re
from typing import Any

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def inert(value: Any) -> Any:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value

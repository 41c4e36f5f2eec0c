"""Text that stays text when a spreadsheet opens it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.]*$)")


def inert(value: Any) -> Any:
    """With an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_csv(frame: "pd.DataFrame", path: Path, *, is_simulated: bool) -> None:
    frame = frame.rename(columns=inert)
    text = {
        name: values.map(inert)
        for name, values in frame.select_dtypes(["object", "string", "category"]).items()
        if any(map(_FORMULA.match, set(map(str, values.to_numpy()))))
    }
    frame = frame.assign(**text, **({"data": "simulated"} if is_simulated else {}))
    # The byte-order mark makes Excel read the file as UTF-8.
    frame.to_csv(path, index=False, encoding="utf-8-sig")

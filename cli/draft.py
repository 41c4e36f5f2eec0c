"""A study.yml in the making, with what its user still has to state."""

import re
from collections.abc import Mapping, Sequence


class Draft:
    def __init__(self) -> None:
        self.lines = ["# An oncomart study. Paths are absolute, or relative to this file."]
        self.to_state: list[str] = []

    def add(self, start: str, value: str | Sequence[str | Mapping[str, str]] | None, comment: str = "") -> None:
        """A line such as `start: value  # comment`. Without a value, the comment becomes a request."""
        if value is None:
            self.to_state.append(f"line {len(self.lines) + 1}, {start.strip(' -')}: {comment}")
            text, comment = "", f"STATE {comment}"
        else:
            text = f" {_scalar(value)}" if isinstance(value, str) else f" [{', '.join(map(_item, value))}]"
        self.lines.append(f"{start}:{text}" + (f"  # {comment}" if comment else ""))

    @property
    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


def _item(item: str | Mapping[str, str]) -> str:
    if isinstance(item, str):
        return _scalar(item)
    return "{" + ", ".join(f"{key}: {_scalar(value)}" for key, value in item.items()) + "}"


def _scalar(text: str) -> str:
    return text if re.fullmatch(r"\w[\w ./()*+-]*(?<! )", text) else "'" + text.replace("'", "''") + "'"

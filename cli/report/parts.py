"""The parts of the page, as page.html shows them."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: str = "paragraph"


@dataclass(frozen=True)
class Picture:
    caption: str
    files: dict[str, str]
    kind: str = "picture"


@dataclass(frozen=True)
class Grid:
    caption: str
    header: list[str]
    rows: list[list[str]]
    files: dict[str, str]
    kind: str = "grid"


@dataclass(frozen=True)
class Calculator:
    """Holds the JSON that calculator.js builds a form from."""

    nomogram: str
    kind: str = "calculator"


@dataclass(frozen=True)
class Group:
    """Parts under a heading, which the reader can fold away."""

    title: str
    parts: list["Part"]
    is_open: bool = True
    kind: str = "group"


Part = Paragraph | Picture | Grid | Calculator | Group


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]

    @property
    def anchor(self) -> str:
        return slug(self.title)


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")

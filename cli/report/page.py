"""The parts of the page. A figure or table is written to its own file as it is made."""

import base64
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from matplotlib.figure import Figure

from cli import wording
from cli.spreadsheet_text import inert
from warehouse.study import Study


@dataclass(frozen=True)
class Paragraph:
    text: str
    kind: str = "paragraph"


@dataclass(frozen=True)
class Picture:
    caption: str
    source: str
    width_px: int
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
class Group:
    """Parts under a heading, which the reader can fold away."""

    title: str
    parts: list["Part"]
    is_open: bool = True
    kind: str = "group"


Part = Paragraph | Picture | Grid | Group


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]

    @property
    def anchor(self) -> str:
        return slug(self.title)


@dataclass
class Sources:
    """What a section is made from, and where its files go."""

    study: Study
    connection: duckdb.DuckDBPyConnection
    results: list[dict[str, Any]]
    folder: Path
    _names: set[str] = field(default_factory=set)

    def query(self, sql: str, *values: object) -> pd.DataFrame:
        return self.connection.execute(sql, list(values)).df()

    def mart(self, name: str, result: dict[str, Any], order: str = "all") -> pd.DataFrame:
        """The rows of a mart that belong to one row of model_comparison."""
        sql = f"select * from {name} where run_id = ? and endpoint = ? and cohort = ? order by {order}"
        return self.query(sql, result["run_id"], result["endpoint"], result["cohort"])

    def picture(self, name: str, caption: str, figure: Figure) -> Picture:
        if self.study.config.simulated:
            figure.text(1, 0, "Simulated data", ha="right", va="top", size="x-small", color="#777777")
        files = self._files("figures", name, "svg", "png")
        figure.savefig(self.folder / files["png"], dpi=200)
        figure.savefig(self.folder / files["svg"], dpi=200, metadata={"Date": None})
        # As an image, so that nothing in it can act on the page.
        source = "data:image/svg+xml;base64," + base64.b64encode((self.folder / files["svg"]).read_bytes()).decode()
        return Picture(caption, source, round(figure.get_figwidth() * 100), files)

    def grid(self, name: str, caption: str, data: pd.DataFrame, shown: pd.DataFrame | None = None) -> Grid:
        """`data` goes to a CSV file in full precision, and `shown` to the page."""
        files = self._files("tables", name, "csv")
        data = data.assign(data="simulated") if self.study.config.simulated and shown is not None else data
        exported = data.astype(object).map(inert).rename(columns=inert)
        # The byte-order mark makes Excel read the file as UTF-8.
        exported.to_csv(self.folder / files["csv"], index=False, encoding="utf-8-sig")
        shown = data if shown is None else shown
        rows = [["" if pd.isna(value) else str(value) for value in row] for row in shown.astype(object).to_numpy()]
        return Grid(caption, list(shown.columns), rows, files)

    def _files(self, folder: str, name: str, *extensions: str) -> dict[str, str]:
        (self.folder / folder).mkdir(exist_ok=True)
        stem = ("simulated-" if self.study.config.simulated else "") + slug(name)[:150]
        while f"{folder}/{stem}" in self._names:
            stem += "-2"
        self._names.add(f"{folder}/{stem}")
        return {extension: f"{folder}/{stem}.{extension}" for extension in extensions}


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def label(result: dict[str, Any]) -> str:
    return f"{result['model']}, {result['endpoint']}, {result['cohort']}"


def intervals(frame: pd.DataFrame, value: str, low: str, high: str, digits: int = 2) -> list[str]:
    return [
        wording.interval(a, b, c, digits) for a, b, c in frame[[value, low, high]].astype(float).to_numpy().tolist()
    ]


def numbers(values: pd.Series, digits: int = 2) -> list[str]:
    return [wording.number(value, digits) for value in values.astype(float)]


def p_values(values: pd.Series) -> list[str]:
    return [wording.p_value(value) for value in values.astype(float)]

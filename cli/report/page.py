"""The parts of the page. Each figure and table also goes to a file of its own."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from matplotlib.figure import Figure

from cli import wording
from cli.report.figures import FORMATS, Drawing, save
from cli.spreadsheet_text import write_csv
from warehouse.study import Study

Result = dict[str, Any]
"""A row of model_comparison."""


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


@dataclass
class Sources:
    """What a section is made from, and where its files go."""

    study: Study
    connection: duckdb.DuckDBPyConnection
    results: list[Result]
    folder: Path
    drawings: list[Drawing] = field(default_factory=list)
    _names: set[str] = field(default_factory=set)

    def query(self, sql: str, *values: object) -> pd.DataFrame:
        return self.connection.execute(sql, list(values)).df()

    def mart(self, name: str, result: Result, order: str = "all") -> pd.DataFrame:
        """The rows of a mart that belong to one row of model_comparison."""
        sql = f"select * from {name} where run_id = ? and endpoint = ? and cohort = ? order by {order}"
        return self.query(sql, result["run_id"], result["endpoint"], result["cohort"])

    def marts(self, name: str, results: list[Result], order: str = "all") -> pd.DataFrame:
        """The same for several, each under its name in the report."""
        sql = f"select * from {name} where endpoint = ? and cohort = ? order by {order}"
        rows = self.query(sql, results[0]["endpoint"], results[0]["cohort"]).drop(columns="model")
        return pd.DataFrame(results)[["run_id", "model"]].merge(rows, on="run_id")

    def picture(self, name: str, caption: str, figure: Figure) -> Picture:
        files = self._files("figures", name, *FORMATS)
        save(figure, self.folder / files["svg"], is_simulated=self.study.config.simulated)
        return Picture(caption, files)

    def drawing(self, name: str, caption: str, draw: Callable[..., Figure], *arguments: object) -> Picture:
        """A picture that is drawn later, and only if `draw` has not had these arguments before."""
        files = self._files("figures", name, *FORMATS)
        self.drawings.append(Drawing(draw, arguments, self.folder / files["svg"]))
        return Picture(caption, files)

    def grid(self, name: str, caption: str, data: pd.DataFrame, shown: pd.DataFrame | None = None) -> Grid:
        """`data` goes to a CSV file in full precision, and `shown` to the page."""
        shown = data if shown is None else shown.drop(columns="Note") if _has_no_notes(shown) else shown
        rows = [["" if pd.isna(value) else str(value) for value in row] for row in shown.astype(object).to_numpy()]
        return Grid(caption, list(shown.columns), rows, self.table_file(name, data))

    def with_data(self, picture: Picture, data: pd.DataFrame) -> Picture:
        return Picture(picture.caption, picture.files | self.table_file(Path(picture.files["svg"]).stem, data))

    def table_file(self, name: str, data: pd.DataFrame) -> dict[str, str]:
        files = self._files("tables", name, "csv")
        data = data.drop(columns="evaluation_key", errors="ignore")
        write_csv(data, self.folder / files["csv"], is_simulated=self.study.config.simulated)
        return files

    def by_cohort(self, make: Callable[[list[Result]], Iterable[Part]]) -> list[Part]:
        """The parts for each endpoint and cohort, in a group of their own if there are several."""
        groups = [
            (cohort_label(results[0]), parts)
            for _, same in groupby(self.results, cohort_label)
            if (parts := list(make(results := list(same))))
        ]
        if len({cohort_label(result) for result in self.results}) == 1:
            return [part for _, parts in groups for part in parts]
        return [Group(title, parts, is_open=place == 0) for place, (title, parts) in enumerate(groups)]

    def by_model(self, make: Callable[[Result], Iterable[Part]]) -> list[Part]:
        return self.by_cohort(lambda results: model_groups(results, make))

    def _files(self, folder: str, name: str, *extensions: str) -> dict[str, str]:
        (self.folder / folder).mkdir(exist_ok=True)
        stem = slug(name)[:150]
        stem = f"simulated-{stem.removeprefix('simulated-')}" if self.study.config.simulated else stem
        while f"{folder}/{stem}" in self._names:
            stem += "-2"
        self._names.add(f"{folder}/{stem}")
        return {extension: f"{folder}/{stem}.{extension}" for extension in extensions}


def model_groups(results: list[Result], make: Callable[[Result], Iterable[Part]]) -> list[Part]:
    """A group for each model. Only the last trained is open, so that many models stay readable."""
    groups = [(result["model"], parts) for result in results if (parts := list(make(result)))]
    return [Group(title, parts, is_open=place == len(groups)) for place, (title, parts) in enumerate(groups, start=1)]


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def cohort_label(result: Result) -> str:
    return f"Endpoint {result['endpoint']}, cohort {result['cohort']}"


def place(result: Result) -> str:
    return f"{result['endpoint']}, {result['cohort']}"


def label(result: Result) -> str:
    return f"{result['model']}, {place(result)}"


def spelt(names: pd.Series) -> pd.Series:
    """Stage groupings as readers know them."""
    return names.astype("string").str.replace(r"\btnm(?=[236]\b)", "TNM-", regex=True)


def intervals(frame: pd.DataFrame, value: str, low: str = "", high: str = "", digits: int = 2) -> list[str]:
    columns = [value, low or f"{value}_low", high or f"{value}_high"]
    return [wording.interval(a, b, c, digits) for a, b, c in frame[columns].astype(float).to_numpy().tolist()]


def hazard_ratios(frame: pd.DataFrame) -> list[str]:
    return intervals(frame, "hazard_ratio", "hr_low", "hr_high")


def numbers(values: pd.Series, digits: int = 2) -> list[str]:
    return [wording.number(value, digits) for value in values.astype(float)]


def p_values(values: pd.Series) -> list[str]:
    return [wording.p_value(value) for value in values.astype(float)]


def once(values: pd.Series | list[str], keys: pd.Series) -> pd.Series:
    """A value only in the first row that has each key."""
    return pd.Series(values, keys.index, dtype=object).where(~keys.duplicated())


def _has_no_notes(shown: pd.DataFrame) -> bool:
    return "Note" in shown and bool(shown["Note"].isna().all())

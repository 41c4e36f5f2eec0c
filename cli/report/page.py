"""Make the page's parts from the warehouse. Each figure and table also goes to a file of its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

import duckdb
import pandas as pd
from matplotlib.figure import Figure

from cli.report.figures import FORMATS, Drawing
from cli.report.parts import Grid, Group, Part, Picture, slug
from cli.spreadsheet_text import write_csv
from warehouse.study import Study

Result = dict[str, Any]
"""A row of model_comparison."""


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

    def rows(self, table: str, order: str = "all", **equal: object) -> pd.DataFrame:
        """Those whose columns have the values in `equal`."""
        condition = " and ".join(f'"{column}" = ?' for column in equal)
        return self.query(f"select * from {table} where {condition} order by {order}", *equal.values())

    def mart(self, name: str, result: Result, order: str = "all") -> pd.DataFrame:
        """The rows of a mart that belong to one row of model_comparison."""
        return self.rows(name, order, run_id=result["run_id"], endpoint=result["endpoint"], cohort=result["cohort"])

    def marts(self, name: str, results: list[Result], order: str = "all") -> pd.DataFrame:
        """The same for several, each under its name in the report."""
        rows = self.rows(name, order, endpoint=results[0]["endpoint"], cohort=results[0]["cohort"])
        return pd.DataFrame(results)[["run_id", "model"]].merge(rows.drop(columns="model"), on="run_id")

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


def cohort_label(result: Result) -> str:
    return f"Endpoint {result['endpoint']}, cohort {result['cohort']}"


def place(result: Result) -> str:
    return f"{result['endpoint']}, {result['cohort']}"


def label(result: Result) -> str:
    return f"{result['model']}, {place(result)}"


def _has_no_notes(shown: pd.DataFrame) -> bool:
    return "Note" in shown and bool(shown["Note"].isna().all())

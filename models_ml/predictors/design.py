"""A patient table as a standardised matrix, with everything learnt from the training patients."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Column:
    """A number, or an indicator for one `level` of a category. A missing value becomes `fill`."""

    name: str
    level: str | None
    fill: float
    mean: float
    deviation: float

    @property
    def label(self) -> str:
        return self.name if self.level is None else f"{self.name}={self.level}"


@dataclass(frozen=True)
class Design:
    columns: list[Column]

    @classmethod
    def learn(cls, table: pd.DataFrame) -> Self:
        """Missing numbers get the median, and missing categories the levels' shares. Constants are dropped."""
        numbers = table.select_dtypes("number").dropna(axis="columns", how="all")
        candidates: list[tuple[str, str | None]] = [(name, None) for name in numbers]
        for name in table.columns.difference(table.select_dtypes("number").columns, sort=False):
            counts = table[name].str.casefold().value_counts().sort_index()
            candidates += [(name, level) for level in counts.index if level != counts.idxmax()]
        values = _values(table, candidates)
        is_number = [level is None for _, level in candidates]
        fills = np.where(is_number, np.nanmedian(values, axis=0), np.nanmean(values, axis=0)) if candidates else []
        values = np.where(np.isnan(values), fills, values)
        statistics = zip(candidates, fills, values.mean(axis=0), values.std(axis=0), strict=True)
        return cls(
            [
                Column(name, level, float(fill), float(mean), float(deviation))
                for (name, level), fill, mean, deviation in statistics
                if deviation > 1e-10 * abs(mean)
            ]
        )

    def matrix(self, table: pd.DataFrame) -> np.ndarray:
        values = _values(table, [(column.name, column.level) for column in self.columns])
        fill, mean, deviation = np.array([(c.fill, c.mean, c.deviation) for c in self.columns]).reshape(-1, 3).T
        return (np.where(np.isnan(values), fill, values) - mean) / deviation


def _values(table: pd.DataFrame, columns: list[tuple[str, str | None]]) -> np.ndarray:
    values = np.empty((len(table), len(columns)))
    numeric = [place for place, (_, level) in enumerate(columns) if level is None]
    values[:, numeric] = table[[columns[place][0] for place in numeric]].to_numpy(float)
    for place, (name, level) in enumerate(columns):
        if level is not None:
            text = table[name].astype("string").str.casefold()
            values[:, place] = (text == level).to_numpy(float, na_value=np.nan)
    return values

"""A patient table as a standardised matrix, with everything learnt from the training patients."""

from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Design:
    """A column for each number, and one for each level of a category but its first.

    An ordered category's column says "this level or higher", so its coefficient is a step up. A missing number
    becomes the training median. A missing category, or a level that training never saw, becomes the levels' shares.
    """

    variables: np.ndarray
    column_levels: np.ndarray
    """None for a number."""
    is_step: np.ndarray
    fill: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    low: np.ndarray
    high: np.ndarray
    levels: dict[str, list[str]]
    """All of each category's levels."""

    @classmethod
    def learn(cls, table: pd.DataFrame) -> Self:
        """Columns that do not vary are dropped."""
        table = table.dropna(axis="columns", how="all")
        numeric = table.select_dtypes("number").columns
        levels = {name: _levels(table[name]) for name in table.columns.difference(numeric, sort=False)}
        columns: list[tuple[str, str | None, bool]] = [(name, None, False) for name in numeric]
        columns += [(name, level, _is_ordered(table[name])) for name in levels for level in levels[name][1:]]
        variables, column_levels, is_step = np.array(columns, object).reshape(-1, 3).T
        values = _values(table, variables, column_levels, levels)
        medians = np.nanmedian if np.isnan(values).any() else np.median
        fill = np.where(pd.isna(column_levels), medians(values, axis=0), np.nanmean(values, axis=0)) if columns else []
        values = np.where(np.isnan(values), fill, values)
        mean, deviation = values.mean(axis=0), values.std(axis=0)
        ranges = values.min(axis=0), values.max(axis=0)
        design = cls(variables, column_levels, is_step.astype(bool), np.array(fill), mean, deviation, *ranges, levels)
        return design.only(deviation > 1e-10 * np.abs(mean))

    def __len__(self) -> int:
        return len(self.variables)

    def only(self, chosen: np.ndarray) -> Self:
        return replace(self, **{name: values[chosen] for name, values in self._arrays().items()})

    def matrix(self, table: pd.DataFrame) -> np.ndarray:
        values = _values(table, self.variables, self.column_levels, self.levels)
        return (np.where(np.isnan(values), self.fill, values) - self.mean) / self.deviation

    def terms(self, coefficients: np.ndarray) -> pd.DataFrame:
        """In the variables' own units: a row for each number, and for each level against the first.

        A score is the sum over variables of their contribution less their `centre`.
        """
        raw = coefficients / self.deviation
        rows = []
        for name in dict.fromkeys(self.variables):
            own = np.flatnonzero(self.variables == name)
            about = {"variable": name, "centre": raw[own] @ self.mean[own]}
            if name not in self.levels:
                limits = {"low": self.low[own[0]], "high": self.high[own[0]]}
                rows.append(about | limits | {"coefficient": raw[own[0]], "standardised": coefficients[own[0]]})
                continue
            effects = pd.Series(raw[own], self.column_levels[own]).reindex(self.levels[name], fill_value=0)
            effects = effects.cumsum() if self.is_step[own[0]] else effects
            rows += [about | {"level": level, "coefficient": effect} for level, effect in effects.items()]
        return pd.DataFrame(rows).assign(term_order=range(1, len(rows) + 1))

    def to_json(self) -> dict[str, Any]:
        return {name: values.tolist() for name, values in self._arrays().items()} | {"levels": self.levels}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        kinds = {"variables": object, "column_levels": object, "is_step": bool}
        arrays: dict[str, np.ndarray] = {
            name: np.array(values, kinds.get(name, float)) for name, values in saved.items() if name != "levels"
        }
        return cls(levels=saved["levels"], **arrays)

    def _arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "levels"}


def _is_ordered(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered


def _levels(values: pd.Series) -> list[str]:
    if _is_ordered(values):
        return list(values.cat.remove_unused_categories().cat.categories)
    # The commonest first: a ridge penalty pulls the others towards it.
    counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    return list(counts.index[counts > 0])


def _values(
    table: pd.DataFrame, variables: np.ndarray, column_levels: np.ndarray, levels: dict[str, list[str]]
) -> np.ndarray:
    values = np.empty((len(table), len(variables)))
    is_number = pd.isna(column_levels)
    values[:, is_number] = table[list(variables[is_number])].to_numpy(float)
    for place in np.flatnonzero(~is_number):
        column, level = table[variables[place]], column_levels[place]
        if _is_ordered(column):
            values[:, place] = np.where(column.isna(), np.nan, column >= level)
        else:
            values[:, place] = np.where(column.isin(levels[variables[place]]), column == level, np.nan)
    return values

"""Columns of the marts as the text of a table."""

import pandas as pd

from cli import wording


def spelt(names: pd.Series) -> pd.Series:
    """Stage groupings as readers know them."""
    return names.astype("string").str.replace(r"\btnm(?=[236]\b)", "TNM-", regex=True)


def intervals(frame: pd.DataFrame, value: str, low: str = "", high: str = "", digits: int = 2) -> list[str]:
    columns = [value, low or f"{value}_low", high or f"{value}_high"]
    return [wording.interval(a, b, c, digits) for a, b, c in frame[columns].astype(float).to_numpy().tolist()]


def hazard_ratios(frame: pd.DataFrame) -> list[str]:
    return intervals(frame, "hazard_ratio", "hr_low", "hr_high")


def medians(frame: pd.DataFrame) -> list[str]:
    return intervals(frame, "median_months", "median_low", "median_high", 1)


def numbers(values: pd.Series, digits: int = 2) -> list[str]:
    return [wording.number(value, digits) for value in values.astype(float)]


def p_values(values: pd.Series) -> list[str]:
    return [wording.p_value(value) for value in values.astype(float)]


def once(values: pd.Series | list[str], keys: pd.Series) -> pd.Series:
    """A value only in the first row that has each key."""
    return pd.Series(values, keys.index, dtype=object).where(~keys.duplicated())

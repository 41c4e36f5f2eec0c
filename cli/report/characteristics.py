"""A table of patients' characteristics by group, as journals print it."""

import pandas as pd

from cli import wording
from cli.report.columns import once, p_values


def characteristics(rows: pd.DataFrame) -> pd.DataFrame:
    """From the rows of cohort_table or risk_group_table, in the order of their groups."""
    lines = rows.groupby("row_number").first()
    is_number = lines["median"].notna()

    def cell(row: pd.Series) -> str:
        if is_number[row["row_number"]]:
            median, low, high = (wording.figures(row[x], 4) for x in ("median", "lower_quartile", "upper_quartile"))
            return f"{median} ({low} to {high})" if row["n"] else median
        return f"{row['n']:,}" + (f" ({row['n'] / row['total']:.0%})" if pd.notna(row["level"]) else "")

    cells = rows.assign(cell=rows.apply(cell, axis="columns")).pivot(
        index="row_number", columns="patient_group", values="cell"
    )
    shown = pd.DataFrame(
        {"": once(lines["variable"], lines["variable"]), " ": lines["level"].mask(is_number, "median (IQR)")}
    )
    shown = shown.join(cells[rows["patient_group"].unique()], rsuffix=" ")
    if lines["p"].notna().any():
        shown["p "] = once(p_values(lines["p"]), lines["variable"]).where(lines["p"].notna())
    return shown

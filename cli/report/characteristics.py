"""A table of patients' characteristics by group, as journals print it."""

import pandas as pd

from cli.report.page import once, p_values


def characteristics(rows: pd.DataFrame) -> pd.DataFrame:
    """From the rows of cohort_table or risk_group_table, in the order of their groups."""

    def cell(row: pd.Series) -> str:
        if pd.notna(row["median"]):
            return f"{row['median']:.4g} ({row['lower_quartile']:.4g} to {row['upper_quartile']:.4g})"
        return f"{row['n']:,}" + (f" ({row['n'] / row['total']:.0%})" if pd.notna(row["level"]) else "")

    cells = rows.assign(cell=rows.apply(cell, axis="columns")).pivot(
        index="row_number", columns="patient_group", values="cell"
    )
    lines = rows.groupby("row_number").first()
    is_number = lines["median"].notna()
    shown = pd.DataFrame(
        {"": once(lines["variable"], lines["variable"]), " ": lines["level"].mask(is_number, "median (IQR)")}
    )
    shown = shown.join(cells[rows["patient_group"].unique()], rsuffix=" ")
    if lines["p"].notna().any():
        shown["p "] = once(p_values(lines["p"]), lines["variable"]).where(lines["p"].notna())
    return shown

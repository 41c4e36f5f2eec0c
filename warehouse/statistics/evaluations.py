"""Apply a statistic to each run, endpoint and cohort, and the groupings that statistics share."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.tables import TEXT, Schema, typed

COHORT_KEYS = ("evaluation_key", "endpoint", "cohort")
KEYS = ("evaluation_key", "run_id", "model", "endpoint", "cohort")
STAGE_GROUPINGS = ("tnm2", "tnm3", "tnm6")
FEWEST_EVENTS = 10
"""With fewer, a result is flagged and gets no verdict."""

_COVARIATE = "covariate: "
# The variables that share tables with the covariates.
_OUR_NAMES = {"stage", *STAGE_GROUPINGS, "T", "N", "M", "treatment", "batch", "cohort", "risk"}
_MOST_NUMERIC_LEVELS = 4

Row = dict[str, Any]


def tabulate(
    patients: pd.DataFrame,
    statistic: Callable[[pd.DataFrame], Iterable[Row]],
    schema: Schema,
    keys: Iterable[str] = KEYS,
) -> pa.Table:
    """The rows that `statistic` gives for each group, behind the group's keys."""
    keys = list(keys)
    rows = (
        dict(zip(keys, values, strict=True)) | row
        for values, group in patients.sort_values("patient_id", kind="stable").groupby(keys)
        for row in statistic(group.reset_index(drop=True))
    )
    return typed(pd.DataFrame(rows), {**dict.fromkeys(keys, TEXT), **schema})


def few_events(events: int) -> str | None:
    return f"too few events to rely on ({events})" if events < FEWEST_EVENTS else None


def with_covariates(patients: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
    """A column for each covariate: numbers, or categories with the reference first. None takes a name of ours."""
    columns = {}
    for name, rows in covariates.set_index("patient_id").groupby("covariate"):
        levels = rows.sort_values(["level_order", "value_text"])[["level_order", "value_text"]].dropna()
        names = levels.groupby("level_order")["value_text"].first()
        values = pd.Categorical(rows["level_order"].map(names), names) if len(names) else rows["value_number"]
        columns[_COVARIATE + (f"{name} (covariate)" if name in _OUR_NAMES else name)] = pd.Series(values, rows.index)
    return patients.join(pd.DataFrame(columns), on="patient_id") if columns else patients


def covariates_of(patients: pd.DataFrame) -> pd.DataFrame:
    """Those that these patients have at all."""
    own = [column for column in patients if column.startswith(_COVARIATE) and patients[column].notna().any()]
    return patients[own].rename(columns=lambda column: column.removeprefix(_COVARIATE))


def stage_covariates(patients: pd.DataFrame) -> pd.DataFrame:
    """Stage as finely as it is known: each group a level, or else T, N and M as ordered numbers."""
    if patients["stage_basis"].eq("group").any():
        stage = ordered_stages(patients, "stage_group").to_frame("stage")
    else:
        stage = pd.DataFrame({part: patients[f"{part.lower()}_order"].astype(float) for part in "TNM"})
    return stage.dropna(axis="columns", how="all")


def in_order(values: pd.Series, levels: Iterable[Any]) -> pd.Series:
    """As categories: those of `levels` that occur."""
    present = set(values.dropna().unique())
    categories = pd.Categorical(values.to_numpy(object), [level for level in levels if level in present])
    return pd.Series(categories, values.index, name=values.name)


def ordered_grades(patients: pd.DataFrame, column: str = "grade") -> pd.Series:
    """From best to worst, so that hazard ratios are against the best."""
    return in_order(patients[column], ["long", "low", "medium", "high", "short"])


def ordered_stages(patients: pd.DataFrame, grouping: str) -> pd.Series:
    order = np.argsort(patients["stage_order"].to_numpy(float, na_value=np.nan))
    return in_order(patients[grouping], pd.unique(patients[grouping].to_numpy()[order]))


def treatment_arms(patients: pd.DataFrame) -> pd.Series:
    return in_order(patients["is_treated"].map({False: "untreated", True: "treated"}), ["untreated", "treated"])


def batches(patients: pd.DataFrame) -> pd.Series:
    return in_order(patients["batch"], sorted(patients["batch"].dropna().unique()))


def subgroupings(patients: pd.DataFrame) -> dict[str, pd.Series]:
    """Stage and each covariate as categories, wherever that divides the patients. A number is cut at its median."""
    stage = stage_covariates(patients)
    variables = {name: ordered_stages(patients, name) for name in ("tnm3", "tnm2")} if "stage" in stage else {**stage}
    variables |= {**covariates_of(patients)}
    groupings = {name: _as_levels(values) for name, values in variables.items()}
    return {name: groups for name, groups in groupings.items() if groups.nunique() > 1}


def _as_levels(values: pd.Series) -> pd.Series:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return values.cat.remove_unused_categories()
    if values.nunique() <= _MOST_NUMERIC_LEVELS:
        return values.astype("category").cat.rename_categories("{:g}".format)
    cut = min(values.median(), values[values < values.max()].max())
    return pd.cut(values, [-float("inf"), cut, float("inf")], labels=[f"≤ {cut:g}", f"> {cut:g}"])

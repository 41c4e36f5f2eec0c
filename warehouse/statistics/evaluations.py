"""Apply a statistic to each run, endpoint and cohort."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from warehouse.tables import TEXT

KEYS = {"run_id": TEXT, "model": TEXT, "endpoint": TEXT, "cohort": TEXT}
FEWEST_EVENTS = 10
"""With fewer, a result is flagged and gets no verdict."""

Row = dict[str, Any]


def each_evaluation(
    patients: pd.DataFrame, statistic: Callable[[pd.DataFrame], Iterable[Row]], keys: Mapping[str, Any] = KEYS
) -> pd.DataFrame:
    """The rows that `statistic` gives for each group, behind the group's keys."""
    return pd.DataFrame(
        dict(zip(keys, values, strict=True)) | row
        for values, group in patients.sort_values("patient_id").groupby(list(keys))
        for row in statistic(group.reset_index(drop=True))
    )


def ordered_grades(patients: pd.DataFrame) -> pd.Categorical:
    """From best to worst, so that hazard ratios are against the best."""
    grades = pd.Categorical(patients["grade"], ["long", "low", "medium", "high", "short"], ordered=True)
    return grades.remove_unused_categories()


def ordered_stages(patients: pd.DataFrame, grouping: str) -> pd.Categorical:
    levels = patients.sort_values("stage_order")[grouping].dropna().unique()
    return pd.Categorical(patients[grouping], levels, ordered=True)

"""Kaplan-Meier curves with log-log intervals, and the log-rank test."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from lifelines import KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test

from warehouse.statistics.evaluations import KEYS, Row, each_evaluation, ordered_grades, ordered_stages
from warehouse.tables import INTEGER, NUMBER, TEXT, typed

_SCHEMA = (
    KEYS
    | {"grouping": TEXT, "level": TEXT, "level_order": INTEGER, "time_months": NUMBER}
    | dict.fromkeys(["at_risk", "events", "censored"], INTEGER)
    | dict.fromkeys(["survival", "survival_low", "survival_high", "logrank_p"], NUMBER)
)


def km_curves(patients: pd.DataFrame) -> pa.Table:
    return typed(each_evaluation(patients, _curves), _SCHEMA)


def logrank_p(patients: pd.DataFrame, groups: pd.Categorical) -> float:
    """NaN unless two groups are still at risk at the first event."""
    patients = patients.assign(group=groups.codes)[groups.codes >= 0]
    # A group that is censored before any event carries no information, and so no degree of freedom.
    patients = patients[patients["time_months"] >= patients.loc[patients["event"], "time_months"].min()]
    if patients["group"].nunique() < 2:
        return np.nan
    return float(multivariate_logrank_test(patients["time_months"], patients["group"], patients["event"]).p_value)


def curve(time: pd.Series, event: pd.Series) -> pd.DataFrame:
    """A row for time 0 and for each time at which a patient has an event or is censored."""
    fit = KaplanMeierFitter().fit(time, event)
    low, high = fit.confidence_interval_.to_numpy().T
    survival = fit.survival_function_.to_numpy()[:, 0]
    return pd.DataFrame(
        {
            "time_months": fit.timeline,
            "at_risk": fit.event_table["at_risk"].to_numpy(),
            "events": fit.event_table["observed"].to_numpy(),
            "censored": fit.event_table["censored"].to_numpy(),
            "survival": survival,
            # The variance is undefined once the curve reaches zero.
            "survival_low": np.where(survival > 0, low, np.nan),
            "survival_high": np.where(survival > 0, high, np.nan),
        }
    )


def _curves(patients: pd.DataFrame) -> Iterator[Row]:
    for grouping, groups in _groupings(patients).items():
        p = logrank_p(patients, groups)
        for order, (level, members) in enumerate(patients.groupby(groups, observed=True), start=1):
            about = {"grouping": grouping, "level": level, "level_order": order, "logrank_p": p}
            for step in curve(members["time_months"], members["event"]).to_dict("records"):
                yield about | step


def _groupings(patients: pd.DataFrame) -> dict[str, pd.Categorical]:
    grades = ordered_grades(patients)
    if patients["plugin"][0] == "stage":
        return {"grade": grades} | {name: ordered_stages(patients, name) for name in ("tnm2", "tnm3", "tnm6")}
    stages = ordered_stages(patients, "tnm2")
    levels = [f"{grade}, {stage}" for stage in stages.categories for grade in grades.categories]
    return {
        "grade": grades,
        "grade + tnm2": pd.Categorical(patients["grade"] + ", " + patients["tnm2"].astype("string"), levels),
    }

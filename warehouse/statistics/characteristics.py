"""The tables that describe patients, by cohort and by risk group."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import stats

from warehouse.statistics.evaluations import (
    Row,
    covariates_of,
    in_order,
    ordered_grades,
    stage_covariates,
    tabulate,
    treatment_arms,
)
from warehouse.tables import INTEGER, NUMBER, TEXT

QUARTILES = ["lower_quartile", "median", "upper_quartile"]
_SCHEMA = (
    {"row_number": INTEGER}
    | dict.fromkeys(["variable", "level", "patient_group"], TEXT)
    | {"n": INTEGER, "total": INTEGER}
    | dict.fromkeys(["median", "lower_quartile", "upper_quartile", "mean", "deviation", "p"], NUMBER)
    | {"test": TEXT}
)


def cohort_table(patients: pd.DataFrame) -> pa.Table:
    cohorts = patients.sort_values("cohort_order")["cohort"].unique()
    table = tabulate(
        patients.assign(study=""),
        lambda group: _describe(group, in_order(group["cohort"], cohorts)),
        _SCHEMA,
        ["study"],
    )
    return table.drop_columns("study")


def risk_group_table(patients: pd.DataFrame) -> pa.Table:
    return tabulate(patients, lambda group: _describe(group, ordered_grades(group, "risk_group")), _SCHEMA)


def kruskal_p(values: pd.Series, groups: pd.Series) -> float:
    samples = [sample for _, sample in values.dropna().groupby(groups, observed=True)]
    return float(stats.kruskal(*samples).pvalue) if len(samples) > 1 and pd.concat(samples).nunique() > 1 else np.nan


def quartiles(values: pd.Series) -> Row:
    return dict(zip(QUARTILES, values.quantile([0.25, 0.5, 0.75]), strict=True))


def _describe(patients: pd.DataFrame, groups: pd.Series) -> Iterator[Row]:
    stage = stage_covariates(patients)
    variables = {name: stage[name].astype("category") for name in stage} | {**covariates_of(patients)}
    if patients["is_treated"].notna().any():
        variables["treatment"] = treatment_arms(patients)
    lines: list[tuple[Row, pd.Series]] = [({"variable": "patients"}, pd.Series(True, patients.index))]
    for name, values in variables.items():
        if isinstance(values.dtype, pd.CategoricalDtype):
            about = {"variable": name} | _association(values, groups)
            for level in values.cat.remove_unused_categories().cat.categories:
                lines.append((about | {"level": level if isinstance(level, str) else f"{level:g}"}, values == level))
        else:
            lines.append(({"variable": name, "p": kruskal_p(values, groups), "test": "Kruskal-Wallis"}, values))
        if values.isna().any():
            lines.append(({"variable": name, "level": "missing"}, values.isna()))
    for number, (about, values) in enumerate(lines, start=1):
        for group, own in values.groupby(groups, observed=True):
            yield about | {"row_number": number, "patient_group": group, "total": len(own)} | _summary(own)


def _summary(values: pd.Series) -> Row:
    if values.dtype == bool:
        return {"n": values.sum()}
    known = values.dropna()
    return {"n": len(known), "mean": known.mean(), "deviation": known.std()} | quartiles(known)


def _association(values: pd.Series, groups: pd.Series) -> Row:
    counts = values.groupby([values, groups], observed=True).size().unstack(fill_value=0).to_numpy()
    if min(counts.shape) < 2:
        return {}
    result = stats.chi2_contingency(counts, correction=False)
    if result.expected_freq.min() >= 5:
        return {"p": result.pvalue, "test": "chi-squared"}
    if counts.shape == (2, 2):
        return {"p": stats.fisher_exact(counts).pvalue, "test": "Fisher's exact"}
    tables = stats.random_table(counts.sum(axis=1), counts.sum(axis=0)).rvs(9999, random_state=np.random.default_rng(0))
    statistics = ((tables - result.expected_freq) ** 2 / result.expected_freq).sum(axis=(1, 2))
    return {"p": (1 + (statistics >= result.statistic - 1e-9).sum()) / 10_000, "test": "chi-squared, by simulation"}

"""Which Kaplan-Meier curves are drawn: for each model, and for each cohort whatever the model."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from warehouse.statistics.cox import contrast
from warehouse.statistics.evaluations import (
    COHORT_KEYS,
    KEYS,
    STAGE_GROUPINGS,
    Row,
    batches,
    few_events,
    in_order,
    ordered_grades,
    ordered_stages,
    subgroupings,
    tabulate,
    treatment_arms,
)
from warehouse.statistics.kaplan_meier import curve, median
from warehouse.statistics.log_rank import logrank_p
from warehouse.statistics.resampling import bounds
from warehouse.statistics.treatment import treatment_strata
from warehouse.tables import INTEGER, NUMBER, TEXT

_MEDIAN = ["median_months", "median_low", "median_high"]
_STEPS = pa.struct(
    {"time_months": pa.list_(NUMBER)}
    | dict.fromkeys(["at_risk", "events", "censored"], pa.list_(INTEGER))
    | dict.fromkeys(bounds("survival"), pa.list_(NUMBER))
)
_SCHEMA = (
    dict.fromkeys(["grouping", "stratified_by", "stratum", "level", "reference"], TEXT)
    | dict.fromkeys(["curve_number", "level_order", "n", "events"], INTEGER)
    | dict.fromkeys(_MEDIAN, NUMBER)
    | dict.fromkeys(["hazard_ratio", "hr_low", "hr_high", "logrank_p"], NUMBER)
    | {"note": TEXT, "steps": _STEPS}
)

Comparison = tuple[Row, pd.Series]
"""What is compared, and each patient's group; missing for those outside the stratum."""


def model_curves(patients: pd.DataFrame, treatment_stages: Sequence[Sequence[str]]) -> pa.Table:
    return tabulate(patients, lambda group: _curves(group, _of_model(group, treatment_stages)), _SCHEMA, KEYS)


def cohort_curves(patients: pd.DataFrame) -> pa.Table:
    return tabulate(patients, lambda group: _curves(group, _of_cohort(group)), _SCHEMA, COHORT_KEYS)


def follow_up(patients: pd.DataFrame) -> pa.Table:
    """By reverse Kaplan-Meier: censoring is the event."""

    def rows(group: pd.DataFrame) -> Iterator[Row]:
        months = dict(zip(_MEDIAN, median(curve(group["time_months"], ~group["event"])), strict=True))
        note = "too few patients are censored to estimate it" if np.isnan(months["median_months"]) else None
        yield (
            {"n": len(group), "events": group["event"].sum(), "longest_months": group["time_months"].max()}
            | months
            | {"note": note}
        )

    schema = {"n": INTEGER, "events": INTEGER} | dict.fromkeys([*_MEDIAN, "longest_months"], NUMBER) | {"note": TEXT}
    return tabulate(patients, rows, schema, COHORT_KEYS)


def _of_model(patients: pd.DataFrame, treatment_stages: Sequence[Sequence[str]]) -> Iterator[Comparison]:
    grades = ordered_grades(patients)
    yield {"grouping": "grade"}, grades
    if not patients["grade"].equals(patients["risk_group"]):
        yield {"grouping": "risk group"}, ordered_grades(patients, "risk_group")
    if patients["plugin"][0] == "stage":
        yield from (({"grouping": name}, ordered_stages(patients, name)) for name in STAGE_GROUPINGS)
        return
    stages = ordered_stages(patients, "tnm2")
    levels = [f"{grade}, {stage}" for stage in stages.cat.categories for grade in grades.cat.categories]
    yield {"grouping": "grade + tnm2"}, in_order(patients["grade"] + ", " + patients["tnm2"].astype("string"), levels)
    for name, strata in subgroupings(patients).items():
        for stratum in strata.cat.categories:
            yield {"grouping": "grade", "stratified_by": name, "stratum": stratum}, grades.where(strata == stratum)
    for stage_set, is_member in treatment_strata(patients, treatment_stages).items():
        for group in ("low", "high"):
            about = {"grouping": "treatment", "stratified_by": stage_set, "stratum": f"{group} risk"}
            yield about, treatment_arms(patients).where(is_member & (patients["risk_group"] == group))


def _of_cohort(patients: pd.DataFrame) -> Iterator[Comparison]:
    groupings = {"cohort": in_order(patients["cohort"], patients["cohort"][:1])}
    groupings |= {name: ordered_stages(patients, name) for name in STAGE_GROUPINGS} | subgroupings(patients)
    groupings |= {"treatment": treatment_arms(patients), "batch": batches(patients)}
    return (({"grouping": name}, groups) for name, groups in groupings.items())


def _curves(patients: pd.DataFrame, comparisons: Iterator[Comparison]) -> Iterator[Row]:
    outcomes, number = patients[["time_months", "event"]], 0
    time, event = outcomes["time_months"].to_numpy(float), outcomes["event"].to_numpy(bool)
    for about, groups in comparisons:
        p, codes = logrank_p(outcomes, groups), groups.cat.codes.to_numpy()
        present = np.unique(codes[codes >= 0])
        levels = groups.cat.categories[present]
        for order, (code, level) in enumerate(zip(present, levels, strict=True), start=1):
            is_member = codes == code
            steps = curve(time[is_member], event[is_member])
            number += 1
            row = about | {"level": level, "level_order": order, "curve_number": number, "logrank_p": p}
            row |= zip(_MEDIAN, median(steps), strict=True)
            if order > 1:
                pair = is_member | (codes == present[0])
                row |= {"reference": levels[0]} | contrast(outcomes[pair], pd.Series(is_member[pair]))
                if row["note"] and row["note"] == few_events(row["events"]):
                    row["note"] = f"with {levels[0]}, {row['note']}"
            elif len(levels) == 1 and about["grouping"] != "cohort":
                row["note"] = "all patients are in one group"
            row |= {"n": is_member.sum(), "events": steps.events.sum(), "steps": steps._asdict()}
            yield row | {"note": row.get("note") or few_events(row["events"])}

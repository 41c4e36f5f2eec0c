"""One cohort's clinical table to raw frames of patients, outcomes and covariates."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from warehouse.config.clinical import Cohort, Endpoint
from warehouse.errors import StudyError, listing
from warehouse.readers.columns import as_found, numbers, one_spelling, text
from warehouse.readers.conditions import absent_values, meets
from warehouse.readers.covariates import read_covariate
from warehouse.readers.dates import read_dates
from warehouse.readers.files import open_table
from warehouse.readers.names import fold, status_form
from warehouse.readers.table import Rows


@dataclass(frozen=True)
class Clinical:
    """Frames that share an index. `place` is the file and row, for messages."""

    patients: pd.DataFrame
    outcomes: dict[str, list[pd.DataFrame]]
    """For each endpoint, a frame for each of its parts."""
    covariates: dict[str, pd.DataFrame]
    checked: pd.DataFrame
    """The columns that the user's own expectations are about."""
    left_out: pd.DataFrame
    """The patients who do not meet `include`, and why."""


def read_clinical(path: Path, cohort: Cohort) -> Clinical:
    expected = [cohort.patient, *(part.event for endpoint in cohort.endpoints.values() for part in endpoint.parts)]
    checked = [expectation.column for expectation in cohort.expectations]
    with open_table(path, cohort.path, cohort, expected) as table:
        rows = table.read([table.column(name) for name in [*cohort.columns, *cohort.include, *checked]])
    rows, left_out = _included(rows, cohort)

    patients = pd.DataFrame({"patient_id": one_spelling(text(rows, cohort.patient))})
    stage = cohort.stage.columns
    for part in ("group", "t", "n", "m"):
        patients[f"{part}_text"] = text(rows, stage[part]) if part in stage else None
    patients["edition"] = text(rows, stage["edition"]) if "edition" in stage else cohort.stage.edition
    patients["batch"] = one_spelling(text(rows, cohort.batch)) if cohort.batch else None
    if treatment := cohort.treatment:
        patients["treatment"], patients["is_treated"] = _yes_or_no(
            text(rows, treatment.column), treatment.treated_values, treatment.untreated_values, [], "the treatment"
        )
    outcomes = {
        name: [_outcomes(rows, name, part, cohort) for part in endpoint.parts]
        for name, endpoint in cohort.endpoints.items()
    }
    covariates = {each.name or each.column: read_covariate(rows, each) for each in cohort.covariates}

    # Exports such as the GDC's repeat a patient's row for each treatment. Identical repeats say nothing new.
    frames = [patients, *(part for parts in outcomes.values() for part in parts), *covariates.values()]
    kept = ~pd.concat(frames, axis=1, ignore_index=True).duplicated()
    place = [f"{cohort.path}, row {number}" for number in rows.row_numbers]
    return Clinical(
        patients.assign(place=place)[kept],
        {name: [part.assign(place=place)[kept] for part in parts] for name, parts in outcomes.items()},
        {name: frame[kept] for name, frame in covariates.items()},
        pd.DataFrame({name: as_found(rows, name) for name in checked} | {"place": place})[kept],
        left_out,
    )


def _included(rows: Rows, cohort: Cohort) -> tuple[Rows, pd.DataFrame]:
    """A patient is left out if none of their rows meets every condition, and is counted under the first it fails."""
    kept = np.ones(len(rows.row_numbers), dtype=bool)
    ids = text(rows, cohort.patient)
    failures = pd.DataFrame({"patient_id": ids, "reason": None, "detail": None})
    for name, condition in cohort.include.items():
        values = text(rows, name)
        if absent := absent_values(condition, set(values.dropna())):
            raise StudyError(
                f"study.yml, include > {name}: no row of {cohort.path} has {listing(absent)}. "
                f"It has {listing(values.dropna().unique(), most=12)}."
            )
        failed = kept & ~meets(rows, rows.table.column(name), condition)
        failures.loc[failed, "reason"] = f"does not meet `include` for {name}"
        failures.loc[failed, "detail"] = values[failed].fillna("missing")
        kept &= ~failed
    if not kept.any():
        raise StudyError(f"study.yml: no row of {cohort.path} meets all the conditions under `include`.")
    folded = ids.map(fold, na_action="ignore")
    return rows.where(kept), failures[ids.notna() & ~folded.isin(folded[kept]) & ~folded.duplicated()]


def _yes_or_no(
    values: pd.Series, yes: list[str], no: list[str], unknown: list[str], subject: str
) -> tuple[pd.Series, pd.Series]:
    """The values in the form that is compared, and which list each is in, if either."""
    answers: dict[str, bool | None] = {}
    for answer, listed in ((True, yes), (False, no), (None, unknown)):
        if both := [value for value in listed if status_form(value) in answers]:
            raise StudyError(f"study.yml: {subject} has {listing(both)} in both of its lists of values.")
        answers |= dict.fromkeys(map(status_form, listed), answer)
    forms = values.map(status_form, na_action="ignore")
    return forms, forms.map(answers).astype("boolean")


def _outcomes(rows: Rows, name: str, endpoint: Endpoint, cohort: Cohort) -> pd.DataFrame:
    lists = endpoint.event_values, endpoint.censored_values, endpoint.unknown_values
    status, event = _yes_or_no(text(rows, endpoint.event), *lists, f"endpoint {name!r}")
    if endpoint.time:
        times = [numbers(rows, column) for column in (endpoint.time, endpoint.censored_time) if column]
    else:
        columns = [rows.table.column(each) for each in (endpoint.start, endpoint.end, endpoint.censored_end) if each]
        start, *ends = read_dates(rows, columns, cohort.date_order)
        times = [
            pd.Series([(b - a).days if a and b else None for a, b in zip(start, end, strict=True)], dtype=float)
            for end in ends
        ]
    time, censored_time = times[0], pd.Series(float("nan"), status.index)
    if len(times) > 1:
        # Each patient has one of the two times that counts; the other is often a stale or filler value.
        is_censored = ~event.fillna(True).astype(bool)
        time, censored_time = time.mask(is_censored), times[1].where(is_censored)
    return pd.DataFrame({"time": time, "censored_time": censored_time, "status": status, "event": event})

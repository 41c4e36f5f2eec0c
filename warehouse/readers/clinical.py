"""One cohort's clinical table to raw frames of patients, outcomes and covariates."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from warehouse.config import Cohort, Endpoint
from warehouse.errors import StudyError, listing
from warehouse.readers.dates import read_dates
from warehouse.readers.files import open_table
from warehouse.readers.names import fold
from warehouse.readers.numbers import count_numbers
from warehouse.readers.table import Rows

STAGE_PARTS = ("group", "t", "n", "m")


@dataclass(frozen=True)
class Clinical:
    """Frames that share an index. Each has `place`, the file and row, for messages."""

    patients: pd.DataFrame
    outcomes: dict[str, pd.DataFrame]
    covariates: dict[str, pd.Series]


def read_clinical(path: Path, cohort: Cohort) -> Clinical:
    stage = {part: name for part in STAGE_PARTS if (name := getattr(cohort.stage, part))}
    expected = [cohort.patient, *(endpoint.event for endpoint in cohort.endpoints.values())]
    with open_table(path, cohort.path, cohort, expected) as table:
        rows = table.read([table.column(name) for name in cohort.columns])

    patients = pd.DataFrame({"patient_id": _one_spelling(_text(rows, cohort.patient))})
    for part in STAGE_PARTS:
        patients[f"{part}_text"] = _text(rows, stage[part]) if part in stage else None
    patients["batch"] = _one_spelling(_text(rows, cohort.batch)) if cohort.batch else None
    if treatment := cohort.treatment:
        patients["treatment"], patients["is_treated"] = _yes_or_no(
            _text(rows, treatment.column), treatment.treated_values, treatment.untreated_values, "the treatment"
        )
    outcomes = {name: _outcomes(rows, name, endpoint, cohort) for name, endpoint in cohort.endpoints.items()}
    covariates = {name: _covariate(rows, name) for name in cohort.covariates}

    # Exports such as the GDC's repeat a patient's row for each treatment. Identical repeats say nothing new.
    kept = ~pd.concat([patients, *outcomes.values(), *covariates.values()], axis=1, ignore_index=True).duplicated()
    place = [f"{cohort.path}, row {number}" for number in rows.row_numbers]
    return Clinical(
        patients.assign(place=place)[kept],
        {name: frame.assign(place=place)[kept] for name, frame in outcomes.items()},
        {name: values[kept] for name, values in covariates.items()},
    )


def status_form(text: str) -> str:
    """The form in which statuses are compared: `1.0` is `1`, and `Dead` is `dead`."""
    whole, _, fraction = fold(text).replace(",", ".").partition(".")
    return whole if whole.isdigit() and not fraction.strip("0") else fold(text)


def _text(rows: Rows, name: str) -> pd.Series:
    return pd.Series(rows.text(rows.table.column(name)).to_pylist(), dtype=object)


def _numbers(rows: Rows, name: str) -> pd.Series:
    return rows.numbers(rows.table.column(name)).to_pandas()


def _one_spelling(values: pd.Series) -> pd.Series:
    """Values that differ only in letter case all get the commonest of their spellings."""
    counts = Counter(values.dropna())
    spelling = {fold(value): value for value in sorted(counts, key=lambda value: (counts[value], value))}
    return values.map(lambda value: spelling[fold(value)], na_action="ignore")


def _yes_or_no(text: pd.Series, yes: list[str], no: list[str], subject: str) -> tuple[pd.Series, pd.Series]:
    """The values in the form that is compared, and which list each is in, if either."""
    answers = {status_form(value): True for value in yes}
    if both := [value for value in no if status_form(value) in answers]:
        raise StudyError(f"study.yml: {subject} has {listing(both)} in both of its lists of values.")
    forms = text.map(status_form, na_action="ignore")
    return forms, forms.map(answers | {status_form(value): False for value in no}).astype("boolean")


def _outcomes(rows: Rows, name: str, endpoint: Endpoint, cohort: Cohort) -> pd.DataFrame:
    status, event = _yes_or_no(
        _text(rows, endpoint.event), endpoint.event_values, endpoint.censored_values, f"endpoint {name!r}"
    )
    if endpoint.time:
        time = _numbers(rows, endpoint.time)
    else:
        columns = [rows.table.column(str(stated)) for stated in (endpoint.start, endpoint.end)]
        start, end = read_dates(rows, columns, cohort.date_order)
        time = pd.Series([(b - a).days if a and b else None for a, b in zip(start, end, strict=True)], dtype=float)
    censored_time = pd.Series(float("nan"), time.index)
    if endpoint.censored_time:
        # Each patient has one of the two times that counts; the other is often a stale or filler value.
        is_censored = ~event.fillna(True).astype(bool)
        time, censored_time = (time.mask(is_censored), _numbers(rows, endpoint.censored_time).where(is_censored))
    return pd.DataFrame({"time": time, "censored_time": censored_time, "status": status, "event": event})


def _covariate(rows: Rows, name: str) -> pd.Series:
    """Floats or text. Mostly numbers with a stray word is an error, not a category for every number."""
    text = _text(rows, name)
    numbers, others = count_numbers(text.dropna().unique().tolist())
    is_numeric = not others or numbers > max(10, 2 * others)
    return _numbers(rows, name) if is_numeric else _one_spelling(text)

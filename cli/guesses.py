"""What the columns of someone's tables probably are. `init` writes these down for them to check."""

import re
from collections import Counter
from dataclasses import dataclass, field

from warehouse.readers.clinical import status_form
from warehouse.readers.names import words
from warehouse.readers.numbers import count_numbers
from warehouse.readers.table import Table

_PATIENT = (r"^(bcr )?(patient|case|subject|participant) ?(id|barcode|identifier)$", r"^(pid|patient|case|subject)$")
_PATIENT_WEAK = (
    r"submitter id$",
    r"^id$",
    r"\b(patient|case|subject) (id|no|number|code)\b",
    r"\b(id|accession|barcode)$",
)
_IMAGE = (r"\bimage\b", r"\b(core|roi|fov|spot|field|sample|slide)\b")
_RELAPSE = r"\b(dfs|rfs|pfs|dss|pfi|dfi|ttp|relapse|recurrence|progression|disease free|disease specific)"
_TIME = (
    r"^(os|overall survival) ?(time|months?|days?|years?|m)?\b(?!.*(status|event|censor))",
    r"survival.*(time|days|months|years)|^survival$",
    r"^days to death$|^death days to$",
    r"\b(follow ?up|fu)\b.*(time|days|months|years)|^time\b|^futime$",
)
_STATUS = (
    r"^(os|overall survival|survival|vital|patient|dead|death) ?(status|event|state)",
    r"^(status|event|death|dead|died|deceased|outcome|fustat)$",
    r"^(fu|follow ?up) status|\bcensor",
)
_STAGE = {
    "group": (
        r"^(ajcc |p|pathologic(al)? |tnm |tumou?r |overall |ajcc pathologic (tumor )?)?stage( group)?$",
        r"stage code$",
    )
} | {
    part: (rf"^(p ?|p?tnm |ajcc pathologic |path(ologic(al)?)? |clinical )?{part}( stage| category)?$",)
    for part in "tnm"
}
_COVARIATES = ((r"^age$", r"^age (at|in|years)\b|^diagnosis age$"), (r"^(sex|gender)$",), (r"^(tumou?r )?grade$",))
_EVENT_WORDS = re.compile(r"dead|death|died|deceased|expired|^(1|yes|y|true|event|dod)$")
_CENSORED_WORDS = re.compile(r"alive|living|censored|^(0|no|n|false|ned|awd)$")


@dataclass
class EndpointGuess:
    time: str | None = None
    censored_time: str | None = None
    unit: str | None = None
    event: str | None = None
    statuses: Counter[str] = field(default_factory=Counter)
    event_values: list[str] = field(default_factory=list)
    censored_values: list[str] = field(default_factory=list)


def first_match(columns: list[str], patterns: tuple[str, ...]) -> str | None:
    headers = {column: " ".join(words(column)) for column in columns}
    return next((column for pattern in patterns for column in columns if re.search(pattern, headers[column])), None)


def patient_column(table: Table, *, is_clinical: bool) -> str | None:
    return first_match(table.columns, _PATIENT + (_PATIENT_WEAK if is_clinical else ()))


def image_column(table: Table, patient: str | None) -> str | None:
    """One that names an image: in the first rows, its values repeat."""
    repeated = [c for c in table.columns if c != patient and 2 * len(set(table.sample(c))) < len(table.sample(c))]
    return first_match(repeated, _IMAGE)


def coordinate_column(table: Table, axis: str) -> str | None:
    around = r"(cell|centroid|center|centre|pos|position|location|coord|global|um|μm|px|pixels?)"
    return first_match(table.columns, (rf"^({around} )*{axis}( {around})*$",))


def stage_columns(table: Table) -> dict[str, str]:
    return {part: column for part, patterns in _STAGE.items() if (column := first_match(table.columns, patterns))}


def covariate_columns(table: Table) -> list[str]:
    return [column for patterns in _COVARIATES if (column := first_match(table.columns, patterns))]


def overall_survival(table: Table) -> EndpointGuess:
    columns = [column for column in table.columns if not re.search(_RELAPSE, " ".join(words(column)))]
    numeric = [
        column for column in columns if count_numbers(table.sample(column))[0] and len(set(table.sample(column))) > 2
    ]
    guess = EndpointGuess(time=first_match(numeric, _TIME), event=first_match(columns, _STATUS))
    if guess.time:
        header = " ".join(words(guess.time))
        units = (unit for unit in ("days", "weeks", "months", "years") if unit[:-1] in header)
        guess.unit = next(units, None)
        if "death" in header:
            guess.censored_time = first_match(numeric, (r"last (follow ?up|contact)",))
    if guess.event:
        guess.statuses = Counter(table.read([guess.event]).text(guess.event).drop_null().to_pylist())
        forms = {status_form(value): value for value in guess.statuses}
        # Codes are left to the user unless they are plainly "1 is the event": 1/2 and "censored = 1" also occur.
        is_unclear = "censor" in guess.event.lower() or any(form.isdigit() and int(form) > 1 for form in forms)
        for form, value in sorted(forms.items()) if not is_unclear else []:
            is_event, is_censored = bool(_EVENT_WORDS.search(form)), bool(_CENSORED_WORDS.search(form))
            if is_event != is_censored:
                (guess.event_values if is_event else guess.censored_values).append(value)
    return guess

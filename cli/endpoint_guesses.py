"""Which endpoints a clinical table probably has. `init` writes these down for the user to check."""

import re
from collections import Counter
from dataclasses import dataclass, field

from cli.guesses import first_match
from warehouse.readers.names import status_form, words
from warehouse.readers.numbers import count_numbers
from warehouse.readers.table import Table

_OTHERS = {
    "dfs": "dfs|disease free",
    "rfs": "rfs|(relapse|recurrence) free",
    "pfs": "pfs|progress(ion)? free",
    "dss": "dss|disease specific",
    "pfi": "pfi",
    "dfi": "dfi",
}
_RELAPSE = (
    r"^(?!.*\b(dead|alive)\b).*\b(dfs|rfs|pfs|dss|pfi|dfi|ttp|relapse|recurrence|progress|disease (free|specific))"
)
_TIME = (
    r"^(os|overall survival) ?(time|months?|days?|years?|m)?\b(?!.*(status|event|censor))",
    r"survival.*(time|days|months|years)|^survival$",
    r"\bdays to death$|^death days to$|^time to death",
    r"\b(follow ?up|fu)\b.*(time|days|months|years)|^time\b|^futime$|^(days|months|years)$",
    r"^days to last known alive$",
)
_STATUS = (
    r"^(demographic )?(os|overall survival|survival|vital|patient|dead|death) ?(status|event|state)",
    r"^(status|event|death|dead|died|deceased|outcome|fustat)($| \d )",
    r"^(fu|follow ?up) status|\bcensor",
    r"^os$",
)
_START = (r"\b(surgery|operation|op|resection)\b", r"\bdiagnosis\b")
_LAST_SEEN = (r"\blast\b", r"\b(follow ?up|fu|censor\w*)\b")
_DATE = re.compile(r"\d{1,4}[-/. ]+\w{1,9}[-/., ]+\d{1,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}")
_EVENT_WORDS = re.compile(r"dead|death|died|deceased|expired|recurre|relapse|progress|^(1|yes|y|true|event|dod)$")
_CENSORED_WORDS = re.compile(r"alive|living|censored|free|\b(no|not|without)\b|^(0|n|false|ned|awd)$")
_REVERSED = re.compile(r"censor|1 ?[=:] ?(alive|living|no)\b|(alive|living|no) ?[=:] ?1|0 ?[=:] ?(dead|death|yes)")
_UNKNOWN_WORDS = re.compile(r"^(unknown|unk|not (reported|collected|available|known|recorded))$")


@dataclass
class EndpointGuess:
    clock: dict[str, str | None] = field(default_factory=lambda: {"time": None, "unit": None})
    """The keys of study.yml that give its time. None where the user has to state one."""
    event: str | None = None
    statuses: Counter[str] = field(default_factory=Counter)
    event_values: list[str] = field(default_factory=list)
    censored_values: list[str] = field(default_factory=list)
    unknown_values: list[str] = field(default_factory=list)

    @property
    def unlisted(self) -> list[str]:
        listed = set(map(status_form, [*self.event_values, *self.censored_values, *self.unknown_values]))
        return [value for value in self.statuses if status_form(value) not in listed]


def endpoints(table: Table) -> dict[str, EndpointGuess]:
    """Overall survival, and each other endpoint for which both a time and a status are found."""
    values = _values(table)
    times = [column for column, found in values.items() if _is_time(column, found)]
    statuses = [column for column, found in values.items() if 0 < len(found) <= 12 and column not in times]
    found = {}
    for name, pattern in _OTHERS.items():
        named = (rf"^(months of |days of )?({pattern})(\b|time|stat|event|month)",)
        relapse = (r"^(documented )?(recurrence|relapse)($| status| \d| no \d)",) if name == "rfs" else ()
        time, event = first_match(times, named), first_match(statuses, named + relapse)
        if time and event:
            found[name] = _with_statuses(EndpointGuess({"time": time, "unit": _unit(time)}, event), values)
    times, statuses = (
        [column for column in columns if not re.search(_RELAPSE, " ".join(words(column)))]
        for columns in (times, statuses)
    )
    dates = [column for column, each in values.items() if 2 * sum(bool(_DATE.match(text)) for text in each) > len(each)]
    overall = _with_statuses(EndpointGuess(_overall_clock(times, dates), first_match(statuses, _STATUS)), values)
    return ({"os": overall} if overall.event or not found else {}) | found


def _values(table: Table) -> dict[str, Counter[str]]:
    """Of all rows, as deaths may all come late in the file."""
    columns = [column for column in table.columns[:2000] if not table.is_repeated(column)]
    rows = table.read(columns)
    return {column: Counter(rows.text(column).drop_null().to_pylist()) for column in columns}


def _is_time(column: str, values: Counter[str]) -> bool:
    numbers, others = count_numbers(list(values))
    is_code = len(values) <= 6 and all(re.fullmatch(r"\d(\.0)?", value) for value in values)
    return numbers > others and (not is_code or (_unit(column) is not None and not values.keys() <= {"0", "1"}))


def _unit(column: str) -> str | None:
    header = " ".join(words(column))
    return next((unit for unit in ("days", "weeks", "months", "years") if unit[:-1] in header), None)


def _overall_clock(times: list[str], dates: list[str]) -> dict[str, str | None]:
    time = first_match(times, _TIME)
    death, last_seen = first_match(dates, (r"\b(death|died|dod)\b",)), first_match(dates, _LAST_SEEN)
    if time and "death" not in words(time):
        return {"time": time, "unit": _unit(time)}
    # A time to death alone would leave out everyone who is alive.
    if time and ((censored := first_match(times, (r"last (follow ?up|contact)",))) or not last_seen):
        return {"time": time, "censored_time": censored, "unit": _unit(time)}
    if death or last_seen:
        clock = {"start": first_match(dates, _START), "end": death or last_seen}
        return clock | ({"censored_end": last_seen} if death and death != last_seen else {})
    return {"time": None, "unit": None}


def _with_statuses(guess: EndpointGuess, values: dict[str, Counter[str]]) -> EndpointGuess:
    if not guess.event:
        return guess
    guess.statuses = values[guess.event]
    forms = {status_form(value): value for value in guess.statuses}
    # Codes are left to the user unless they are plainly "1 is the event": 1/2 and "censored = 1" also occur.
    is_reversed = _REVERSED.search(guess.event.lower())
    if any(form.isdigit() and (is_reversed or int(form) > 1) for form in forms):
        return guess
    # Under "Disease free", yes means that there was no event.
    if "free" in words(guess.event) and "event" not in words(guess.event) and forms.keys() & {"yes", "y", "true"}:
        return guess
    for form, value in sorted(forms.items()):
        if _UNKNOWN_WORDS.match(form):
            guess.unknown_values.append(value)
        elif re.match(r"[01] ?:", form):  # cBioPortal's own coding, such as "0:ALIVE OR DEAD TUMOR FREE".
            (guess.event_values if form[0] == "1" else guess.censored_values).append(value)
        elif re.match(r"(no|not|never) (recur|relaps|progress|dead|death)", form):
            guess.censored_values.append(value)
        elif bool(_EVENT_WORDS.search(form)) != bool(_CENSORED_WORDS.search(form)) and not is_reversed:
            (guess.event_values if _EVENT_WORDS.search(form) else guess.censored_values).append(value)
    return guess

"""The classes of each labelling scheme, and whether a study's thresholds fill them."""

from collections.abc import Collection, Sequence
from itertools import combinations
from statistics import harmonic_mean

import duckdb

from warehouse.errors import StudyError

CLASSES = {"binary": ["short", "long"], "ternary": ["short", "medium", "long"], "horizon": ["short", "long"]}

_ROUND_MONTHS = (1, 3, 6, 9, 12, 18, *range(24, 241, 12))
_DEVELOPMENT = """
    select time_months, event, label, lower_months, upper_months, patient_id
    from outcomes join labels using (patient_id, endpoint)
    where endpoint = $endpoint and scheme = $scheme and patient_id in (select patient_id from splits)
"""


def require_enough_labels(
    connection: duckdb.DuckDBPyConnection, endpoint: str, scheme: str, fewest: int, eligible: Collection[str]
) -> None:
    """Refuse thresholds that leave a class with under `fewest` eligible development patients, and suggest others."""
    rows = connection.execute(_DEVELOPMENT, {"endpoint": endpoint, "scheme": scheme}).fetchall()
    rows = [row for row in rows if row[5] in eligible]
    counts = [sum(row[2] == name for row in rows) for name in CLASSES[scheme]]
    if not rows or min(counts) >= fewest:
        return
    lower, upper = rows[0][3:5]
    is_single = scheme == "horizon"
    stated = (
        f"horizon of {upper:g} months leaves"
        if is_single
        else f"{scheme} thresholds of {lower:g} and {upper:g} months leave"
    )
    problem = "too few early events" if counts[0] < fewest else "too few patients in a class"
    message = (
        f"The {stated} {problem} for endpoint {endpoint!r}: {_worded(scheme, counts)}, where each class needs {fewest}."
    )
    outcomes = [row[:2] for row in rows]
    pairs = [(months, months) for months in _ROUND_MONTHS] if is_single else combinations(_ROUND_MONTHS, 2)
    options = {pair: _counts(outcomes, scheme, *pair) for pair in pairs}
    enough = [pair for pair, sizes in options.items() if min(sizes) >= fewest]
    if not enough:
        simple = "lasso-cox" if is_single else "composition"
        raise StudyError(f"{message} No thresholds give that many. Use a model without labels, such as {simple}.")
    # A contrast between classes is most precise when the harmonic mean of their sizes is largest.
    best = max(enough, key=lambda pair: harmonic_mean(options[pair]))
    raise StudyError(
        f"{message} In study.yml, `labels: {{{scheme}: {best[0] if is_single else list(best)}}}` would give "
        f"{_worded(scheme, options[best])}."
    )


def _counts(outcomes: Sequence[tuple[float, bool]], scheme: str, lower: float, upper: float) -> list[int]:
    counts = {
        "short": sum(event and time < lower for time, event in outcomes),
        "medium": sum(event and lower <= time <= upper for time, event in outcomes),
        "long": sum(time > upper for time, _ in outcomes),
    }
    for time, event in outcomes if scheme == "horizon" else []:
        counts["short" if event else "long"] += time == upper
    return [counts[name] for name in CLASSES[scheme]]


def _worded(scheme: str, counts: Sequence[int]) -> str:
    return ", ".join(f"{count} {name}" for name, count in zip(CLASSES[scheme], counts, strict=True))

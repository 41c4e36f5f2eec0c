"""Cell types defined from markers' calls, such as `Treg: CD3+ FOXP3+ CD8-`."""

import re
from collections.abc import Mapping
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from warehouse.errors import StudyError, listing
from warehouse.readers.layout import Layout
from warehouse.readers.names import compact, skeleton, status_form
from warehouse.readers.table import Rows, Table, tidy_text

# A hyphen is a sign only at the end of a name: PD-L1+ is one marker.
_TERM = re.compile(r"[\s,/&:]*(?P<marker>[^+−]+?) ?(?P<sign>[+−]|-(?![^\s,/&:]))")
_CALLS = dict.fromkeys(["1", "true", "yes", "pos", "positive"], True)
_CALLS |= dict.fromkeys(["0", "false", "no", "neg", "negative", "other"], False)


class Phenotypes:
    """A marker's call is a column of its own, or else its name within a class such as `CD3: FOXP3`."""

    def __init__(self, definitions: Mapping[str, str], offered: Layout, table: Table) -> None:
        self._terms = {name: _terms(name, text) for name, text in definitions.items()}
        names = {compact(each.name): each.column for each in [*offered.features, *offered.categories]}
        self._own: dict[str, str] = {}
        self._classes = [each.column for each in offered.categories]
        self.unseen: set[str] = set()
        """The markers for which no call has been seen so far."""
        for marker in (marker for terms in self._terms.values() for marker, _ in terms):
            forms = ("{}_positive", "{}_pos", "{}_call", "phenotype_{}", "{}+", "{}")
            found = (names.get(compact(form.format(marker.replace(" ", "_")))) for form in forms)
            if column := next(filter(None, found), None):
                self._own[marker] = column
            elif self._classes:
                self.unseen.add(marker)
            else:
                raise StudyError(f"{table.label} has no calls of {marker!r}, which `phenotypes` in study.yml needs.")
        self.columns = [*self._own.values(), *(self._classes if self.unseen else [])]

    def values(self, rows: Rows) -> list[pa.Array]:
        """For each phenotype: 1, 0, or null where a call that would decide it is missing."""
        markers = {marker for terms in self._terms.values() for marker, _ in terms}
        calls = {marker: self._call(rows, marker) for marker in markers}
        return [
            reduce(pc.and_kleene, (pc.equal(calls[marker], sign) for marker, sign in terms)).cast(pa.float64())
            for terms in self._terms.values()
        ]

    def _call(self, rows: Rows, marker: str) -> pa.Array:
        if marker in self._own:
            return _own_call(rows, self._own[marker])
        named = []
        for text in map(rows.text, self._classes):
            signs = {label: _sign_in(label, marker) for label in text.unique().drop_null().to_pylist()}
            if any(sign is not None for sign in signs.values()):
                self.unseen.discard(marker)
            named.append(pc.is_in(text, pa.array([label for label, sign in signs.items() if sign], pa.string())))
        return reduce(pc.or_, named)


def _signed(text: str) -> list[tuple[str, bool]]:
    return [(match["marker"], match["sign"] == "+") for match in _TERM.finditer(text)]


def _terms(name: str, definition: str) -> list[tuple[str, bool]]:
    terms = _signed(definition)
    if not terms or _TERM.sub("", definition).strip():
        raise StudyError(f"study.yml, phenotypes > {name}: write each marker with its sign, such as CD3+ CD8-.")
    return terms


def _sign_in(label: str, marker: str) -> bool | None:
    for part in label.split(":"):
        worded = re.fullmatch(r"(?i)\s*(.+?)(?:[ _](?:pos(?:itive)?|(neg(?:ative)?)))?\s*", part)
        for name, sign in _signed(part) or ([(worded[1], not worded[2])] if worded else []):
            if skeleton(name) == skeleton(marker):
                return sign
    return None


def _own_call(rows: Rows, column: str) -> pa.Array:
    encoded = rows.arrays[column].cast(pa.string()).dictionary_encode()
    calls: list[bool | None] = []
    for typed, tidy in zip(encoded.dictionary.to_pylist(), tidy_text(encoded.dictionary).to_pylist(), strict=True):
        # Elsewhere a lone dash is a missing value.
        text = "-" if typed.strip() == "-" else tidy
        if text is None:
            calls.append(None)
        elif text.endswith(("+", "-", "−")):
            calls.append(text.endswith("+"))
        elif status_form(text) in _CALLS:
            calls.append(_CALLS[status_form(text)])
        else:
            index = pc.index(encoded.dictionary_decode(), typed).as_py()
            raise StudyError(
                f"{rows.place(index, column)}: {listing([text])} is not a call. `phenotypes` needs positive and "
                "negative calls, such as 1 and 0, not intensities."
            )
    return pa.array(calls, pa.bool_()).take(encoded.indices)

"""What the columns of someone's tables probably are. `init` writes these down for them to check."""

import re
from collections.abc import Iterable

from warehouse.loading.roster import participant
from warehouse.readers.names import fold, words
from warehouse.readers.table import Table

# The GDC's `case_id` is a UUID, which no other file has.
_BARCODE = (r"^cases? submitter id$|^tcga participant barcode$",)
_PATIENT = (r"^(bcr )?(patient|case|subject|participant) ?(id|barcode|identifier)$", r"^(pid|patient|case|subject)$")
_PATIENT_WEAK = (
    r"submitter id$",
    r"^id$",
    r"\b(patient|case|subject) (id|no|number|code)\b",
    r"\b(id|accession|barcode)$",
)
_IMAGE = (r"\bimage\b", r"\b(core|roi|fov|spot|field|sample|slide)\b")
_AJCC = r"(diagnoses )?ajcc (tumor |nodes |metastasis )?pathologic"
_STAGE = {
    "group": (
        rf"^(ajcc |p ?|pathologic(al)? |tumou?r |overall |{_AJCC} (tumor )?)?stage( group)?$",
        r"^neoplasm disease stage|^tnm stage$|^ajcc stage\b",
    )
} | {
    part: (
        rf"^(p ?|p?tnm |{_AJCC} p?|path(ologic(al)?)? )?{part}( stage| category)?$",
        rf"^clinical {part}( stage)?$|\b{named} stage (american joint committee on cancer )?code$",
    )
    for part, named in zip("tnm", ("tumor", "lymph node", "metastasis"), strict=True)
}
_EDITION = (r"\b(ajcc|staging|tnm)\b.*\bedition$|cancer publication version",)
_COVARIATES = (
    (r"^age$", r"^(demographic )?age (at|in|years)\b|^diagnosis age$"),
    (r"^(demographic )?(sex|gender)$",),
    (r"^(tumou?r )?grade$",),
    (r"^msi( status)?$",),
)


def first_match(columns: list[str], patterns: tuple[str, ...]) -> str | None:
    headers = {column: " ".join(words(column)) for column in columns}
    return next((column for pattern in patterns for column in columns if re.search(pattern, headers[column])), None)


def patient_column(table: Table, *, is_clinical: bool) -> str | None:
    return first_match(table.columns, _BARCODE + _PATIENT + _PATIENT_WEAK if is_clinical else _PATIENT)


def column_of_patients(table: Table, patients: set[str]) -> str | None:
    """A cell table's column whose first values are all patients' IDs. Small numbers could be so by chance."""
    for column in table.columns:
        values = set(map(fold, table.sample(column)))
        if values and values <= patients and not any(re.fullmatch(r"[\d.]{1,4}", value) for value in values):
            return column
    return None


def names_a_patient(names: Iterable[str], patients: set[str]) -> bool:
    return any((participant(name) or fold(name)) in patients for name in names)


def image_column(table: Table, patient: str | None) -> str | None:
    """One that names an image: in the first rows, its values repeat."""
    repeated = [c for c in table.columns if c != patient and 2 * len(set(table.sample(c))) < len(table.sample(c))]
    return first_match(repeated, _IMAGE)


def coordinate_column(table: Table, axis: str) -> str | None:
    around = r"(cell|centroid|center|centre|pos|position|location|coord|global|um|μm|px|pixels?)"
    return first_match(table.columns, (rf"^({around} )*{axis}( {around})*$",))


def stage_columns(table: Table) -> dict[str, str]:
    found = {part: column for part, patterns in _STAGE.items() if (column := first_match(table.columns, patterns))}
    edition = first_match(table.columns, _EDITION)
    return found | ({"edition": edition} if found and edition else {})


def covariate_columns(table: Table) -> list[str]:
    return [column for patterns in _COVARIATES if (column := first_match(table.columns, patterns))]

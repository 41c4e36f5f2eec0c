"""The patients of the clinical tables, and which of them an ID in another file means."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from warehouse.config.study import Config
from warehouse.readers.clinical import Clinical, read_clinical
from warehouse.readers.names import fold

NOT_INCLUDED = "patient does not meet `include`"

# R turns a barcode's hyphens into dots. Slides' names go on after the sample's code.
_BARCODE = re.compile(r"tcga[-._](\w\w)[-._]([^\W_]{4})(?:[-._](\d\d)(?!\d)|$)")
_PRIMARY = ("01", "03", "09")  # A primary solid tumour, and primary cancers of the blood and the marrow.


@dataclass(frozen=True)
class Match:
    patient_id: str
    """As the clinical table spells it, or as it was typed if it is not there."""
    is_known: bool
    excluded_because: str | None = None


class Roster:
    def __init__(self, config: Config, clinical: Mapping[str, Clinical]) -> None:
        self._config = config
        self._exact: dict[tuple[str, str], Match] = {}
        self._participants: dict[tuple[str, str], Match] = {}
        for cohort in config.clinical:
            read = clinical[cohort.cohort]
            for frame, reason in ((read.left_out, NOT_INCLUDED), (read.patients, None)):
                for typed in frame["patient_id"].dropna():
                    match = Match(cohort.id_prefix + typed, True, reason)
                    self._exact[cohort.id_prefix, fold(typed)] = match
                    if person := participant(typed):
                        self._participants[cohort.id_prefix, person] = match

    def match(self, typed: str, cohort: str | None) -> Match:
        """The same ID in any letter case; or else, for a TCGA barcode, the participant whose sample it is."""
        prefix = self._config.id_prefix(cohort)
        if found := self._exact.get((prefix, fold(typed))):
            return found
        if found := self._participants.get((prefix, participant(typed) or "")):
            code = next(_BARCODE.finditer(fold(typed)))[3]
            return found if code in (None, *_PRIMARY) else Match(found.patient_id, True, "not a primary tumour")
        return Match(prefix + typed, False)


def read_roster(config: Config, locate: Callable[[str], Path]) -> Roster:
    """For an extractor, which runs before the clinical tables are loaded."""
    return Roster(config, {cohort.cohort: read_clinical(locate(cohort.path), cohort) for cohort in config.clinical})


def participant(typed: str) -> str | None:
    """The part of a TCGA barcode that names the patient."""
    barcode = _BARCODE.match(fold(typed))
    return barcode and f"tcga-{barcode[1]}-{barcode[2]}"

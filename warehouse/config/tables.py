"""`features` and `scores`: tables with a row for each patient."""

from typing import Annotated, Literal, Self
from urllib.parse import quote

from pydantic import model_validator

from warehouse.config.section import AnyCase, Many, TableFile

EXTRACTED = ".oncomart/extracted/"
IMMUNE = "immune"
"""The feature set of immune fractions."""


class PatientTable(TableFile):
    """Entries with one name are parts of one table, such as one for each cohort."""

    name: str
    patient: str
    cohort: str | None = None


class FeatureSource(PatientTable):
    patient: str = ""
    columns: Many[str] | None = None
    method: str | None = None

    @model_validator(mode="after")
    def _only_fractions_have_a_known_layout(self) -> Self:
        if self.name != IMMUNE and not self.patient:
            raise ValueError("state `patient`, the column of patient IDs.")
        if self.name != IMMUNE and self.method:
            raise ValueError(f"only the feature set `{IMMUNE}` has a `method`.")
        return self


class ScoreSource(PatientTable):
    risk: str
    higher_is: Annotated[Literal["worse", "better"], AnyCase] = "worse"


def extracted_table(feature_set: str) -> str:
    """Where in a study an extractor writes a feature set: a column `patient_id`, and one for each feature."""
    return f"{EXTRACTED}{quote(feature_set, safe='')}.parquet"

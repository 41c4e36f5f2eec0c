"""`features` and `scores`: tables with a row for each patient."""

from typing import Annotated, Literal
from urllib.parse import quote

from warehouse.config.section import AnyCase, Many, TableFile

EXTRACTED = ".oncomart/extracted/"


class PatientTable(TableFile):
    """Entries with one name are parts of one table, such as one for each cohort."""

    name: str
    patient: str
    cohort: str | None = None


class FeatureSource(PatientTable):
    columns: Many[str] | None = None


class ScoreSource(PatientTable):
    risk: str
    higher_is: Annotated[Literal["worse", "better"], AnyCase] = "worse"


def extracted_table(feature_set: str) -> str:
    """Where in a study an extractor writes a feature set: a column `patient_id`, and one for each feature."""
    return f"{EXTRACTED}{quote(feature_set, safe='')}.parquet"

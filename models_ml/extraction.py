"""The interface of an extractor plugin, and running a study's extractors before its build."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from models_ml.extractors.immune.extraction import extract_fractions
from models_ml.extractors.nuclei.extraction import extract_nuclei
from models_ml.extractors.scan_extraction import extract_scans
from warehouse.config.analysis import ExtractorRequest
from warehouse.config.section import Section
from warehouse.config.tables import extracted_table
from warehouse.config_file import parse_settings
from warehouse.errors import StudyError, suggestion
from warehouse.loading.patterns import match_files
from warehouse.progress import progress
from warehouse.readers.files import bare_name
from warehouse.storage import digest, file_digest, read_json, replacing, write_json
from warehouse.study import Study


class Extractor(ABC):
    """Turns one file into features of its patient. It sees no other file and no outcome, so it cannot leak."""

    Settings: ClassVar[type[Section]] = Section

    def __init__(self, settings: Any) -> None:
        self.settings = settings

    @abstractmethod
    def extract(self, path: Path) -> Mapping[str, float]: ...

    def patient(self, path: Path) -> str:
        """Whose file it is. A patient's files are averaged."""
        return bare_name(path.name)


EXTRACTORS: dict[str, type[Extractor]] = {}


def make_extractor(request: ExtractorRequest) -> Extractor:
    if request.name not in EXTRACTORS:
        advice = suggestion(request.name, EXTRACTORS) if EXTRACTORS else "Put its Python file in the study's plugins/."
        raise StudyError(f"There is no extractor {request.name!r}. {advice}")
    kind = EXTRACTORS[request.name]
    return kind(parse_settings(kind.Settings, request.settings, f"Extractor {request.name}"))


def run_extractors(study: Study) -> None:
    """Each writes its feature table. A file is extracted once for each content, settings and code."""
    for request in study.config.extractors:
        extractor = make_extractor(request)
        with study.lock():
            rows = [
                _row(study, extractor, label)
                for label in progress(match_files(study.root, request.path, set()), f"Extracting {request.name}")
            ]
            with replacing(study.root / extracted_table(request.feature_set)) as partial:
                pd.DataFrame(rows).groupby("patient_id").mean().reset_index().to_parquet(partial, index=False)
    if study.config.slides:
        extract_nuclei(study)
    if study.config.scans:
        extract_scans(study)
    if study.config.expression and study.config.expression.signature:
        extract_fractions(study)


def _row(study: Study, extractor: Extractor, label: str) -> dict[str, Any]:
    path = study.root / label
    key = digest([type(extractor).__name__, extractor.settings.model_dump(mode="json"), path.name, file_digest(path)])
    cache = study.internal / "extracted" / "files" / f"{key}.json"
    if not cache.exists():
        try:
            values = {str(name): float(value) for name, value in extractor.extract(path).items()}
        except Exception as error:
            raise StudyError(f"{label}: {type(extractor).__name__} failed on it: {error!r}") from error
        write_json(cache, values)
    return read_json(cache) | {"patient_id": extractor.patient(path)}

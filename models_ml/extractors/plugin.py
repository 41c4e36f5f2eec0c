"""The interface of an extractor plugin, and its table of features.

Its files are not jobs. A worker would hand it a copy of each, without the folder and the files that lie beside it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from models_ml.extractors.jobs import refuse_failures
from models_ml.extractors.tables import update_table
from warehouse.config.analysis import ExtractorRequest
from warehouse.config.section import Section
from warehouse.config_file import parse_settings
from warehouse.errors import StudyError, suggestion
from warehouse.loading.inventory import Inventory
from warehouse.progress import progress
from warehouse.readers.files import bare_name
from warehouse.readers.names import fold
from warehouse.storage import digest, read_json, write_json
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


def method_of(request: ExtractorRequest) -> str:
    """A digest of the plugin's name and settings, among which loading has put a hash of its code."""
    return digest([request.name, _settings(request).model_dump(mode="json")])


def _settings(request: ExtractorRequest) -> Section:
    if request.name not in EXTRACTORS:
        advice = suggestion(request.name, EXTRACTORS) if EXTRACTORS else "Put its Python file in the study's plugins/."
        raise StudyError(f"There is no extractor {request.name!r}. {advice}")
    return parse_settings(EXTRACTORS[request.name].Settings, request.settings, f"Extractor {request.name}")


def extract_features(study: Study, inventory: Inventory, request: ExtractorRequest) -> bool:
    """A file is extracted once for each path, content, settings and code. False if the table was up to date."""
    method = method_of(request)
    extractor = EXTRACTORS[request.name](_settings(request))
    # Whose a file is may depend on anything, such as a table, so that is asked every time.
    files = [
        (label, inventory.content(label), _patient(extractor, label, inventory.path(label)))
        for label in inventory.extractor_files[request.path]
    ]
    make = partial(_table, study, inventory, extractor, method, files)
    return update_table(study, request.feature_set, [method, files], make)


def _patient(extractor: Extractor, label: str, path: Path) -> str:
    with _blaming(extractor, label):
        patient = extractor.patient(path)
        if pd.isna(patient) or not str(patient).strip():
            raise ValueError("`patient` names nobody")
    return str(patient)


def _table(
    study: Study, inventory: Inventory, extractor: Extractor, method: str, files: Sequence[tuple[str, str, str]]
) -> pd.DataFrame:
    """A file that fails does not stop the others."""
    rows, failures = [], []
    spellings: dict[str, str] = {}
    for label, content, patient in progress(files, f"Extracting with {type(extractor).__name__}"):
        kept = study.internal / "extracted" / "files" / f"{digest([method, label, content])}.json"
        try:
            if not kept.exists():
                write_json(kept, _values(extractor, label, inventory.path(label)))
            rows.append(read_json(kept) | {"patient_id": spellings.setdefault(fold(patient), patient)})
        except StudyError as error:
            failures.append(str(error))
    refuse_failures(failures, len(files), "files")
    return pd.DataFrame(rows).groupby("patient_id").mean().reset_index()


def _values(extractor: Extractor, label: str, path: Path) -> dict[str, float]:
    with _blaming(extractor, label):
        values = {str(name): float(value) for name, value in extractor.extract(path).items()}
        if "patient_id" in values:
            raise ValueError("no feature may be called patient_id")
    return values


@contextmanager
def _blaming(extractor: Extractor, label: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise StudyError(f"{label}: {type(extractor).__name__} failed on it: {error!r}") from error

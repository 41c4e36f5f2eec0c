"""New patients' files, taken down the study's own road in a scratch study, so that the study's runs stay current."""

import logging
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow.parquet as pq
import yaml

from models_ml.extraction import run_extractors
from models_ml.panel import Panel, require_same_panel
from models_ml.plugin import Predictor
from warehouse import project
from warehouse.config.section import Section
from warehouse.dbt_runner import dbt_build
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.loading.patient_tables import load_patient_tables
from warehouse.loading.raw_tables import SCHEMAS, load
from warehouse.loading.roster import Roster
from warehouse.loading.tissue import load_tissue
from warehouse.readers.clinical import read_clinical
from warehouse.readers.files import open_table
from warehouse.study import Study
from warehouse.tables import typed

log = logging.getLogger("oncomart")

_NO_OUTCOME = {"time": "(no time)", "unit": "months", "event": "(no status)", "event_values": 1, "censored_values": 0}
_TABLES = [
    "patients",
    "outcomes",
    "labels",
    "splits",
    "covariates",
    "patient_features",
    "cells",
    "cell_features",
    "cell_edges",
]


@dataclass(frozen=True)
class NewFiles:
    """Each is read as the study's first entry of its kind is. Paths are absolute, or from the current folder."""

    cells: str | None = None
    samples: str | None = None
    clinical: str | None = None
    features: Mapping[str, str] = field(default_factory=dict)
    """By the name of a feature set or an imported score."""
    microns_per_pixel: float | None = None
    slides: str | None = None
    regions: str | None = None

    def __bool__(self) -> bool:
        return bool(self.cells or self.slides or self.clinical or self.features)


@contextmanager
def scratch_study(study: Study, predictor: Predictor, panel: Panel, files: NewFiles) -> Iterator[Study]:
    config = _sources(study, predictor, files) | {"graphs": panel["graphs"]}
    with tempfile.TemporaryDirectory(prefix="predicting-", dir=study.internal) as folder:
        root = Path(folder)
        cohort, table = _clinical(study, predictor.inputs, files.clinical)
        cohort |= {"path": "new patients.csv", "endpoints": {"none": _NO_OUTCOME}}
        text = yaml.safe_dump(config | {"clinical": [cohort]}, sort_keys=False, allow_unicode=True)
        (root / "study.yml").write_text(text, encoding="utf-8")
        scratch = Study(root)

        def write(patients: pd.DataFrame) -> None:
            patients.assign(**{"(no time)": "", "(no status)": ""}).to_csv(root / cohort["path"], index=False)

        write(pd.DataFrame({cohort["patient"]: ["(nobody)"]}))
        run_extractors(scratch)
        if files.slides and scratch.config.slides:
            shutil.copytree(scratch.report / "overlays", study.report / "overlays" / "new", dirs_exist_ok=True)
        if table is None:
            table = pd.DataFrame({cohort["patient"]: _named_in_files(scratch)})
        write(table)
        load(scratch, Inventory(scratch))
        if predictor.uses_cells:
            # With the training's cell types, one that the new patients lack is counted as zero, not as unknown.
            path = scratch.raw / "measurements.parquet"
            require_same_panel(panel, pq.read_table(path).to_pylist())
            pq.write_table(typed(pd.DataFrame(panel["measurements"]), SCHEMAS["measurements"]), path)
        project.write_project(scratch, is_upgrade=True)
        selected = [f"+{name}" for name in _TABLES]
        dbt_build(scratch, scratch.warehouse, ["--select", *selected, "--indirect-selection", "cautious"])
        yield scratch


def _stated(section: Section, *dropped: str) -> dict[str, Any]:
    return section.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"cohort", *dropped})


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def _sources(study: Study, predictor: Predictor, files: NewFiles) -> dict[str, Any]:
    config = study.config
    sources: dict[str, Any] = {"cells": [], "features": [], "scores": [], "extractors": []}
    if config.slides and (predictor.uses_cells or "features/morphology" in predictor.inputs):
        sources |= {"slides": [_new_slides(study, files)], "nuclei": _stated(config.nuclei)}
    elif predictor.uses_cells and config.cells:
        if not files.cells:
            raise StudyError("This model needs the new patients' cell tables: --cells GLOB.")
        source = config.cells[0]
        scales = {each.microns_per_pixel for each in config.cells}
        if len(scales) > 1 and not files.microns_per_pixel:
            raise StudyError(
                "The study's cell tables differ in scale. State that of the new ones: --microns-per-pixel."
            )
        entry = _stated(source) | {"path": _absolute(files.cells)}
        if scale := files.microns_per_pixel or source.microns_per_pixel:
            entry["microns_per_pixel"] = scale
            log.info("Coordinates in pixels are read as %g µm each.", scale)
        if files.samples or source.samples:
            path = (
                _absolute(files.samples)
                if files.samples
                else str(study.root / Path(entry["samples"]["path"]).expanduser())
            )
            entry = {key: value for key, value in entry.items() if key != "patient"}
            entry["samples"] = entry.get("samples", {}) | {"path": path}
        sources["cells"].append(entry)
    for kind, _, name in (each.partition("/") for each in predictor.inputs):
        if kind not in ("features", "scores") or (config.cells and name in ("spatial", "composition")):
            continue
        if config.slides and (kind, name) == ("features", "morphology"):
            continue
        if name not in files.features:
            raise StudyError(f"This model needs the new patients' {name!r}: --features {name}=FILE.")
        path = _absolute(files.features[name])
        if extractor := next((each for each in config.extractors if each.feature_set == name), None):
            sources["extractors"].append(extractor.model_dump(by_alias=True, exclude_none=True) | {"path": path})
        elif table := next((each for each in getattr(config, kind) if each.name == name), None):
            sources[kind].append(_stated(table) | {"path": path})
        else:
            raise StudyError(f"study.yml no longer says how to read {name!r}. Restore its entry under `{kind}`.")
    return sources


def _new_slides(study: Study, files: NewFiles) -> dict[str, Any]:
    source = study.config.slides[0]
    if not files.slides:
        raise StudyError("This model needs the new patients' slides: --slides GLOB.")
    if source.regions and not (files.regions or source.regions_optional):
        raise StudyError("This model was trained inside tumour regions. Give those of the new slides: --regions GLOB.")
    entry = _stated(source, "samples", "regions", "microns_per_pixel") | {"path": _absolute(files.slides)}
    entry |= {"regions": _absolute(files.regions)} if files.regions else {}
    entry |= {"microns_per_pixel": files.microns_per_pixel} if files.microns_per_pixel else {}
    if files.samples:
        entry["samples"] = (_stated(source.samples) if source.samples else {}) | {"path": _absolute(files.samples)}
    elif source.samples:
        raise StudyError(
            "The study's slides are not named after their patients. Say whose the new are: --samples FILE."
        )
    return entry


def _clinical(study: Study, inputs: Sequence[str], path: str | None) -> tuple[dict[str, Any], pd.DataFrame | None]:
    """The entry for the new patients, and the columns of their table that the model needs."""
    first = next(cohort for cohort in study.config.clinical if cohort.role == "development")
    needs = {"stage", "covariates"} & set(inputs)
    entry = {key: value for key, value in _stated(first).items() if key in {"patient", "decimal", *needs}}
    if not path:
        if needs:
            raise StudyError(f"This model needs the new patients' {' and '.join(sorted(needs))}: --clinical FILE.")
        return entry, None
    if not Path(path).expanduser().is_file():
        raise StudyError(f"There is no file {path}.")
    names = [first.patient, *(first.stage.columns.values() if "stage" in needs else [])]
    names += [each.column for each in first.covariates if "covariates" in needs]
    with open_table(Path(path).expanduser(), path, first, [first.patient]) as table:
        columns = {name: table.column(name) for name in names}
        rows = table.read(list(columns.values()))
    return entry, pd.DataFrame({name: rows.text(column).to_pylist() for name, column in columns.items()})


def _named_in_files(scratch: Study) -> list[str]:
    config, inventory = scratch.config, Inventory(scratch)
    cohort = config.clinical[0]
    roster = Roster(config, {cohort.cohort: read_clinical(inventory.path(cohort.path), cohort)})
    images = load_tissue(scratch, inventory, roster).images
    if len(unmapped := images[images["patient_id"].isna()]):
        raise StudyError(
            f"The table of samples does not say whose {unmapped['image_id'].iloc[0]!r} is. Give --samples FILE."
        )
    ids = [*images["patient_id"]]
    for table in load_patient_tables(config, inventory, roster):
        ids += [*table.patients["patient_id"].dropna()]
    return list({patient.lower(): patient for patient in ids}.values())

"""The files of new patients, as entries of a study.yml that reads them as the study reads its own."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from models_ml.plugin import Predictor
from warehouse.config.section import Section
from warehouse.config.tables import EXTRACTED
from warehouse.config.tissue import Samples
from warehouse.errors import StudyError
from warehouse.readers.files import open_table
from warehouse.study import Study

log = logging.getLogger("oncomart")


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
    scans: str | None = None
    masks: str | None = None
    """Or the table of boxes, if the study has boxes."""
    lobes: str | None = None
    expression: str | None = None

    def __bool__(self) -> bool:
        return bool(self.cells or self.slides or self.scans or self.expression or self.clinical or self.features)


def _stated(section: Section, *dropped: str) -> dict[str, Any]:
    return section.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"cohort", *dropped})


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def new_sources(study: Study, predictor: Predictor, files: NewFiles) -> dict[str, Any]:
    config = study.config
    sources: dict[str, Any] = {"cells": [], "features": [], "scores": [], "extractors": []}
    inputs = set(predictor.inputs_to_predict)
    made = {"features/spatial", "features/composition"} if config.cells else set()
    if predictor.uses_cells and config.cell_tables:
        sources["cells"].append(_new_cells(study, files))
    if config.slides:
        made.add("features/morphology")
        if "features/morphology" in inputs or (predictor.uses_cells and not config.cell_tables):
            sources |= {"slides": [_new_slides(study, files)], "nuclei": _stated(config.nuclei)}
    made |= {"features/radiomics"} if config.has_radiomics else set()
    is_lung = not inputs.isdisjoint({"lung_graphs", "tumour_crops"})
    is_radiomic = "features/radiomics" in inputs & made
    if is_lung or is_radiomic:
        sources |= _new_scans(study, files, is_lung=is_lung, is_radiomic=is_radiomic)
    expression = config.expression
    if expression and expression.signature and "features/immune" in inputs and "immune" not in files.features:
        if not files.expression:
            raise StudyError("This model needs the new patients' expression: --expression FILE.")
        entry = _stated(expression, "gene_sets", "sheet") | {"path": _absolute(files.expression)}
        for file in filter(None, [entry["signature"], entry["signature"].get("quantile_reference")]):
            file["path"] = _in_study(study, file["path"])
        sources["expression"] = entry
        made.add("features/immune")
    for kind, _, name in (each.partition("/") for each in sorted(inputs - made)):
        if kind not in ("features", "scores"):
            continue
        if name not in files.features:
            raise StudyError(f"This model needs the new patients' {name!r}: --features {name}=FILE.")
        path = _absolute(files.features[name])
        if extractor := next((each for each in config.extractors if each.feature_set == name), None):
            sources["extractors"].append(extractor.model_dump(by_alias=True, exclude_none=True) | {"path": path})
        elif table := next((each for each in getattr(config, kind) if each.name == name), None):
            sources[kind].append(_stated(table, *["patient"] * table.path.startswith(EXTRACTED)) | {"path": path})
        else:
            raise StudyError(f"study.yml no longer says how to read {name!r}. Restore its entry under `{kind}`.")
    return sources


def _in_study(study: Study, path: str) -> str:
    return str(study.root / Path(path).expanduser())


def _new_cells(study: Study, files: NewFiles) -> dict[str, Any]:
    if not files.cells:
        raise StudyError("This model needs the new patients' cell tables: --cells GLOB.")
    source = study.config.cell_tables[0]
    scales = {each.microns_per_pixel for each in study.config.cell_tables}
    if len(scales) > 1 and not files.microns_per_pixel:
        raise StudyError("The study's cell tables differ in scale. State that of the new ones: --microns-per-pixel.")
    entry = _stated(source) | {"path": _absolute(files.cells)}
    if scale := files.microns_per_pixel or source.microns_per_pixel:
        entry["microns_per_pixel"] = scale
        log.info("Coordinates in pixels are read as %g µm each.", scale)
    if files.samples or source.samples:
        path = _absolute(files.samples) if files.samples else _in_study(study, entry["samples"]["path"])
        entry = {key: value for key, value in entry.items() if key != "patient"}
        entry["samples"] = entry.get("samples", {}) | {"path": path}
    return entry


def _new_scans(study: Study, files: NewFiles, *, is_lung: bool, is_radiomic: bool) -> dict[str, Any]:
    config = study.config
    if not config.scans or (is_lung and not config.lung):
        raise StudyError("study.yml no longer says how to read scans. Restore `scans`, and `lung` if it had that.")
    source = config.scans[0]
    if not (files.scans and files.masks):
        raise StudyError("This model needs the new patients' scans and tumours: --scans GLOB --masks GLOB.")
    entry = {"path": _absolute(files.scans), "mask_labels": source.mask_labels} | _new_samples(source.samples, files)
    if source.boxes and is_lung:
        entry["boxes"] = _stated(source.boxes) | {"path": _absolute(files.masks)}
    else:
        entry["masks"] = _absolute(files.masks)
    entry["radiomics"] = is_radiomic
    sources = {"scans": [entry], "radiomics": _stated(config.radiomics)}
    if config.lung and is_lung:
        if bool(files.lobes) != bool(source.lobes):
            advice = "Give those of the new scans: --lobes GLOB" if source.lobes else "Leave out --lobes"
            raise StudyError(f"This model was trained with{'out' * (not source.lobes)} masks of lobes. {advice}.")
        entry |= {"lobes": _absolute(files.lobes)} if files.lobes else {}
        lung = _stated(config.lung)
        sources["lung"] = lung | {key: _in_study(study, path) for key, path in lung.items() if key.endswith("_weights")}
    return sources


def _new_samples(stated: Samples | None, files: NewFiles) -> dict[str, Any]:
    if files.samples:
        return {"samples": (_stated(stated) if stated else {}) | {"path": _absolute(files.samples)}}
    if stated:
        raise StudyError(
            "The study's images are not named after their patients. Say whose the new are: --samples FILE."
        )
    return {}


def _new_slides(study: Study, files: NewFiles) -> dict[str, Any]:
    source = study.config.slides[0]
    if not files.slides:
        raise StudyError("This model needs the new patients' slides: --slides GLOB.")
    if source.regions and not (files.regions or source.regions_optional):
        raise StudyError("This model was trained inside tumour regions. Give those of the new slides: --regions GLOB.")
    entry = _stated(source, "samples", "regions", "microns_per_pixel") | {"path": _absolute(files.slides)}
    entry |= {"regions": _absolute(files.regions)} if files.regions else {}
    entry |= {"microns_per_pixel": files.microns_per_pixel} if files.microns_per_pixel else {}
    return entry | _new_samples(source.samples, files)


def new_clinical(study: Study, inputs: Sequence[str], path: str | None) -> tuple[dict[str, Any], pd.DataFrame | None]:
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

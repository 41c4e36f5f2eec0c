"""New patients' files, taken down the study's own road in a scratch study, so that the study's runs stay current."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import yaml

from models_ml.extraction import run_extractors
from models_ml.new_files import NewFiles, new_clinical, new_sources
from models_ml.panel import Panel, require_same_panel
from models_ml.plugin import Predictor
from warehouse import project
from warehouse.dbt_runner import Dbt
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.loading.patient_tables import load_patient_tables
from warehouse.loading.raw_tables import SCHEMAS, load
from warehouse.loading.roster import read_roster
from warehouse.loading.scans import owned_scans
from warehouse.loading.tissue import load_tissue
from warehouse.study import Study
from warehouse.tables import typed

_NOBODY = "(nobody)"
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
    "scans",
    "lung_nodes",
    "lung_node_features",
    "lung_edges",
]


@contextmanager
def scratch_study(study: Study, predictor: Predictor, panel: Panel, files: NewFiles) -> Iterator[Study]:
    config = new_sources(study, predictor, files) | {"graphs": panel["graphs"]}
    with tempfile.TemporaryDirectory(prefix="predicting-", dir=study.internal) as folder:
        root = Path(folder)
        cohort, table = new_clinical(study, predictor.inputs_to_predict, files.clinical)
        cohort |= {"path": "new patients.csv", "endpoints": {"none": _NO_OUTCOME}}
        text = yaml.safe_dump(config | {"clinical": [cohort]}, sort_keys=False, allow_unicode=True)
        (root / "study.yml").write_text(text, encoding="utf-8")
        scratch = Study(root)
        project.write_project(scratch, is_upgrade=True)
        with closing(Dbt(scratch, scratch.warehouse)) as dbt:
            dbt.start()
            try:
                _extract(scratch, table)
            finally:
                for pictures in scratch.report.glob("*"):
                    shutil.copytree(pictures, study.report / pictures.name / "new", dirs_exist_ok=True)
            load(scratch, Inventory(scratch))
            if predictor.uses_cells:
                # With the training's cell types, one that the new patients lack is counted as zero, not as unknown.
                path = scratch.raw / "measurements.parquet"
                require_same_panel(panel, pq.read_table(path).to_pylist())
                pq.write_table(typed(pd.DataFrame(panel["measurements"]), SCHEMAS["measurements"]), path)
            dbt.build(["--select", *(f"+{name}" for name in _TABLES), "--indirect-selection", "cautious"])
        yield scratch


def _extract(scratch: Study, table: pd.DataFrame | None) -> None:
    """Also writes the clinical table: the one given, or else one of the patients whom the files name."""
    (cohort,) = scratch.config.clinical

    def write(patients: pd.DataFrame) -> None:
        patients.assign(**{"(no time)": "", "(no status)": ""}).to_csv(scratch.root / cohort.path, index=False)

    def name_patients(find: Callable[[Study], list[str]], known: Sequence[str] = ()) -> list[str]:
        ids = list({patient.lower(): patient for patient in [*find(scratch), *known]}.values())
        write(pd.DataFrame({cohort.patient: ids or [_NOBODY]}))
        return ids

    # Scans and expression are extracted only for known patients, and the others' patients are known only after.
    write(pd.DataFrame({cohort.patient: [_NOBODY]}) if table is None else table)
    known = name_patients(_named_before_extraction) if table is None else []
    run_extractors(scratch)
    if table is None:
        name_patients(_named_in_files, known)


def _named_before_extraction(scratch: Study) -> list[str]:
    config, inventory = scratch.config, Inventory(scratch)
    roster = read_roster(config, inventory.path)
    scans = [each for source in config.scans for each in owned_scans(source, inventory, roster)]
    if unmapped := [each.volume.label for each in scans if not each.patient_id]:
        raise StudyError(f"The table of samples does not say whose {unmapped[0]} is.")
    return [str(each.patient_id) for each in scans]


def _named_in_files(scratch: Study) -> list[str]:
    config, inventory = scratch.config, Inventory(scratch)
    roster = read_roster(config, inventory.path)
    images = load_tissue(scratch, inventory, roster).images
    if len(unmapped := images[images["patient_id"].isna()]):
        raise StudyError(
            f"The table of samples does not say whose {unmapped['image_id'].iloc[0]!r} is. Give --samples FILE."
        )
    ids = [*images["patient_id"]]
    for table in load_patient_tables(config, inventory, roster):
        ids += [*table.patients["patient_id"].dropna()]
    return ids

"""Read, validate, and only then write the raw tables that dbt's sources name."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.config.study import Config
from warehouse.errors import StudyError
from warehouse.loading import patient_tables, tissue
from warehouse.loading.gates import check_everything
from warehouse.loading.genes import GENE_SCHEMAS, Genes
from warehouse.loading.inventory import Inventory
from warehouse.loading.roster import Roster
from warehouse.loading.scan_tables import SCAN_SCHEMAS, ScanTables
from warehouse.readers.clinical import Clinical, read_clinical
from warehouse.readers.names import fold
from warehouse.storage import replacing
from warehouse.study import Study
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, Schema, typed

SCHEMAS: dict[str, Schema] = {
    "patients": dict.fromkeys(
        ["patient_id", "cohort", "cohort_role", "group_text", "t_text", "n_text", "m_text", "site", "edition"], TEXT
    )
    | {"cohort_number": INTEGER, "is_locked": BOOLEAN, "batch": TEXT, "is_treated": BOOLEAN},
    "outcomes": {
        "patient_id": TEXT,
        "endpoint": TEXT,
        "time": NUMBER,
        "censored_time": NUMBER,
        "unit": TEXT,
        "event": BOOLEAN,
    },
    "covariates": {
        "patient_id": TEXT,
        "covariate": TEXT,
        "value_number": NUMBER,
        "value_text": TEXT,
        "level_rank": INTEGER,
    },
    "images": {
        "raw_image_key": INTEGER,
        "image_id": TEXT,
        "patient_id": TEXT,
        "source_file": TEXT,
        "file_key": TEXT,
        "microns_per_unit": NUMBER,
        "cell_count": INTEGER,
        "unplaced_count": INTEGER,
        "filtered_count": INTEGER,
        "last_row": INTEGER,
        "batch": TEXT,
        "excluded_because": TEXT,
        "is_slide": BOOLEAN,
    },
    "measurements": {
        "stored_as": TEXT,
        "feature": TEXT,
        "marker": TEXT,
        "is_category": BOOLEAN,
        "position": INTEGER,
        "is_patient_level": BOOLEAN,
        "levels": pa.list_(TEXT),
    },
    "patient_values": {"kind": TEXT, "name": TEXT, "patient_id": TEXT, "feature": TEXT, "value": NUMBER},
    **GENE_SCHEMAS,
    **SCAN_SCHEMAS,
    "unused_columns": {"name": TEXT, "header": TEXT, "reason": TEXT},
    "left_out": dict.fromkeys(["unit", "patient_id", "excluded_from", "reason", "detail"], TEXT),
    "checks": {"suite": TEXT, "requirement": TEXT, "rows_checked": INTEGER, "rows_failed": INTEGER},
}


def load(study: Study, inventory: Inventory) -> None:
    config = study.config
    clinical = {cohort.cohort: read_clinical(inventory.path(cohort.path), cohort) for cohort in config.clinical}
    roster = Roster(config, clinical)
    found = tissue.load_tissue(study, inventory, roster)
    imported = patient_tables.load_patient_tables(config, inventory, roster)
    findings = check_everything(config, inventory, clinical, found, imported)
    left_out = [
        frame.assign(unit="patient", patient_id=cohort.id_prefix + frame["patient_id"], excluded_from="everything")
        for cohort in config.clinical
        for frame in [clinical[cohort.cohort].left_out]
    ]
    tables = _clinical_tables(config, clinical) | patient_tables.raw_frames(imported)
    genes = Genes(config, inventory, roster, tables["patients"]["patient_id"])
    scans = ScanTables(study, inventory, roster, tables["patients"]["patient_id"])
    tables |= genes.tables | scans.tables
    values = [frame for frame in (tables["patient_values"], scans.radiomics) if len(frame)]
    tables |= {
        "patient_values": pd.concat(values) if values else pd.DataFrame(),
        "images": found.images,
        "measurements": found.measurements,
        "left_out": _stacked([*left_out, *patient_tables.left_out(imported), *genes.left_out, *scans.left_out]),
        "checks": pd.DataFrame(map(asdict, findings)),
    }
    inventory.mark_unloaded()
    for name, frame in tables.items():
        with replacing(study.raw / f"{name}.parquet") as partial:
            pq.write_table(typed(frame, SCHEMAS[name]), partial)
    found.bundles.keep_only({table.key for table in inventory.cell_tables})
    inventory.mark_loaded()
    pa.default_memory_pool().release_unused()


def _clinical_tables(config: Config, clinical: Mapping[str, Clinical]) -> dict[str, pd.DataFrame]:
    frames: dict[str, list[pd.DataFrame]] = {"patients": [], "outcomes": [], "covariates": []}
    kinds: dict[str, tuple[str, str, str]] = {}
    locked = {patient.lower() for patient in config.validation.test_patients}
    for number, cohort in enumerate(config.clinical):
        read = clinical[cohort.cohort]
        ids = cohort.id_prefix + read.patients["patient_id"]
        about = {"cohort": cohort.cohort, "cohort_role": cohort.role, "cohort_number": number}
        about["is_locked"] = ids.str.lower().isin(locked) & (cohort.role == "development")
        frames["patients"].append(read.patients.assign(patient_id=ids, site=cohort.stage.site, **about))
        for name, endpoint in cohort.endpoints.items():
            for part, frame in zip(endpoint.parts, read.outcomes[name], strict=True):
                frames["outcomes"].append(frame.assign(patient_id=ids, endpoint=name, unit=part.time_unit))
        for name, frame in read.covariates.items():
            values = frame["value"]
            if values.isna().all():
                continue
            kind = "value_number" if values.dtype == float else "value_text"
            first_name, first_kind, first_path = kinds.setdefault(fold(name), (name, kind, cohort.path))
            if kind != first_kind:
                raise StudyError(
                    f"Covariate {name!r} is a number in one of {first_path} and {cohort.path}, and text in the "
                    "other. Code it in the same way in both."
                )
            frames["covariates"].append(frame.assign(patient_id=ids, covariate=first_name, **{kind: values}))
    return {name: _stacked(parts) for name, parts in frames.items()}


def _stacked(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    return pd.DataFrame([row for frame in frames for row in frame.to_dict("records")])

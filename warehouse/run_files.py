"""The files of a finished training run. They are the record; the warehouse is rebuilt from them."""

import json
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.errors import StudyError
from warehouse.storage import read_json, remove, replacing
from warehouse.study import Study, require_known_format
from warehouse.tables import BOOLEAN, INTEGER, NUMBER, TEXT, Schema, typed

MANIFEST = "run.json"

# A null fold stands for the run's final model.
_FOLD = {"repeat": INTEGER, "fold": INTEGER}
SCHEMAS: dict[str, Schema] = {
    "split": _FOLD | {"patient_id": TEXT, "role": TEXT},
    "scales": _FOLD
    | {"centre": NUMBER, "spread": NUMBER, "cutoff": NUMBER}
    | {"is_fitted": BOOLEAN, "is_log_hazard": BOOLEAN, "note": TEXT},
    "scores": _FOLD | {"patient_id": TEXT, "score": NUMBER},
    "references": _FOLD | {"patient_id": TEXT, "score": NUMBER},
    "terms": _FOLD
    | {"term_order": INTEGER, "variable": TEXT, "level": TEXT}
    | dict.fromkeys(["coefficient", "standardised", "centre", "low", "high"], NUMBER),
    "tiles": _FOLD | {"patient_id": TEXT, "tile_id": TEXT, "p_short": NUMBER, "p_medium": NUMBER, "p_long": NUMBER},
}
# What only some runs have, or what `ablate`, `framelets` and `predict` keep in folders of their own beside the runs.
RECORDS: dict[str, Schema] = {
    "trials": {"run_id": TEXT}
    | _FOLD
    | {"trial": INTEGER, "settings": TEXT, "status": TEXT, "steps": INTEGER, "loss": NUMBER},
    "details": {"run_id": TEXT}
    | _FOLD
    | {"kind": TEXT, "name": TEXT, "patient_id": TEXT, "x": NUMBER, "value": NUMBER, "spread": NUMBER},
    "ablation": {"run_id": TEXT, "kind": TEXT, "marker": TEXT, "seed": INTEGER}
    | dict.fromkeys(["c_index", "change_low", "change_high"], NUMBER),
    "framelets": dict.fromkeys(["fingerprint", "patient_id", "image_id", "feature", "band"], TEXT)
    | {"cells": INTEGER, "energy": NUMBER},
    "predictions": dict.fromkeys(["batch_id", "run_id", "predicted_at", "patient_id"], TEXT)
    | {"score": NUMBER, "risk": NUMBER, "risk_group": TEXT, "flags": TEXT, "note": TEXT},
}
_RUNS: Schema = {
    "run_id": TEXT,
    "model": TEXT,
    "plugin": TEXT,
    "endpoint": TEXT,
    "scheme": TEXT,
    "is_first_fold_only": BOOLEAN,
    "method": TEXT,
    "missing_values": TEXT,
    "finished_at": TEXT,
    "settings": TEXT,
    "inputs": TEXT,
    "data_fingerprint": TEXT,
}


def run_folders(study: Study) -> list[Path]:
    return sorted(path.parent for path in study.runs.glob(f"[!.]*/{MANIFEST}"))


def read_manifest(folder: Path) -> dict[str, Any]:
    try:
        manifest = read_json(folder / MANIFEST)
    except ValueError as error:
        raise _damaged(folder / MANIFEST, error) from None
    require_known_format(manifest["format"], folder)
    return manifest


def read_runs(study: Study) -> pa.Table:
    manifests = [read_manifest(folder) for folder in run_folders(study)]
    rows = [each | {key: json.dumps(each[key]) for key in ("settings", "inputs")} for each in manifests]
    return typed(pd.DataFrame(rows), _RUNS)


def read_outputs(study: Study, name: str) -> pa.Table:
    """One output of every run, with `run_id`."""
    parts = [typed(pd.DataFrame(), {**SCHEMAS[name], "run_id": TEXT})]
    for folder in run_folders(study):
        table = _read(folder / f"{name}.parquet", SCHEMAS[name])
        parts.append(table.append_column("run_id", pa.repeat(read_manifest(folder)["run_id"], len(table))))
    return pa.concat_tables(parts)


def read_records(study: Study, name: str) -> pa.Table:
    parts = [_read(path, RECORDS[name]) for path in sorted(study.runs.glob(f"[!.]*/{name}.parquet"))]
    return pa.concat_tables([typed(pd.DataFrame(), RECORDS[name]), *parts])


def write_record(folder: Path, name: str, frame: pd.DataFrame) -> None:
    _write(folder, name, typed(frame, RECORDS[name]))


def add_record(study: Study, name: str, frame: pd.DataFrame, subject: str) -> None:
    """In a new folder, by which the next build notices it. It replaces an earlier record of the same subject."""
    with study.lock():
        earlier = list(study.runs.glob(f"{name}-{subject}-*"))
        with replacing(study.runs / f"{name}-{subject}-{uuid.uuid4().hex[:8]}") as partial:
            write_record(partial, name, frame)
        for folder in earlier:
            remove(folder)


def write_output(folder: Path, name: str, frame: pd.DataFrame) -> None:
    _write(folder, name, typed(frame, SCHEMAS[name]))


def join_outputs(parts: Sequence[Path], folder: Path, name: str) -> None:
    _write(folder, name, pa.concat_tables(pq.read_table(part / f"{name}.parquet") for part in parts))


def _read(path: Path, schema: Schema) -> pa.Table:
    try:
        return pq.read_table(path, schema=pa.schema(schema))
    except (OSError, pa.ArrowException) as error:
        raise _damaged(path, error) from None


def _write(folder: Path, name: str, table: pa.Table) -> None:
    with replacing(folder / f"{name}.parquet") as partial:
        pq.write_table(table, partial)


def _damaged(path: Path, error: Exception) -> StudyError:
    return StudyError(f"{path} cannot be read ({error}). Restore it, or delete its folder and train again.")

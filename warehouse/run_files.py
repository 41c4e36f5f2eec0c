"""The files of a finished training run. They are the record; the warehouse is rebuilt from them."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.errors import StudyError
from warehouse.storage import read_json, replacing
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
        try:
            table = pq.read_table(folder / f"{name}.parquet", schema=pa.schema(SCHEMAS[name]))
        except (OSError, pa.ArrowException) as error:
            raise _damaged(folder / f"{name}.parquet", error) from None
        parts.append(table.append_column("run_id", pa.repeat(read_manifest(folder)["run_id"], len(table))))
    return pa.concat_tables(parts)


def write_output(folder: Path, name: str, frame: pd.DataFrame) -> None:
    with replacing(folder / f"{name}.parquet") as partial:
        pq.write_table(typed(frame, SCHEMAS[name]), partial)


def join_outputs(parts: Sequence[Path], folder: Path, name: str) -> None:
    with replacing(folder / f"{name}.parquet") as partial:
        pq.write_table(pa.concat_tables(pq.read_table(part / f"{name}.parquet") for part in parts), partial)


def _damaged(path: Path, error: Exception) -> StudyError:
    return StudyError(f"{path} cannot be read ({error}). Restore it, or delete its folder and train again.")

"""Score patients whom a run never saw, with its final model."""

import logging
import uuid
from contextlib import nullcontext
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from models_ml.folds import checked_prediction
from models_ml.measuring import require_measured_alike
from models_ml.new_files import NewFiles
from models_ml.newcomers import scratch_study
from models_ml.panel import (
    PANEL_FILE,
    as_trained,
    flags,
    require_same_panel,
    stored_measurements,
    watched_tables,
)
from models_ml.stored import StoredRun
from models_ml.study_data import load_study_data
from warehouse.errors import StudyError, listing
from warehouse.run_files import add_record
from warehouse.storage import read_json
from warehouse.study import Study

log = logging.getLogger("oncomart")


def predict(study: Study, run: StoredRun, files: NewFiles) -> str:
    """The patients in `files`, or with none, the study's own who have no outcome. Returns the batch's ID."""
    predictor, panel = run.choice.predictor, read_json(run.folder / PANEL_FILE)
    if not panel:
        raise StudyError(f"{run.folder / PANEL_FILE} is missing. Restore it, or train again.")
    require_measured_alike(study, predictor.inputs_to_predict, panel.get("measuring", {}))
    with (
        scratch_study(study, predictor, panel, files) if files else nullcontext(study) as source,
        source.connect() as connection,
    ):
        ids = pd.Index(
            connection.sql("from patients anti join outcomes using (patient_id)").df()["patient_id"]
        ).sort_values()
        if ids.empty:
            raise StudyError(
                "Every patient of the study has an outcome. Name new files, as with --cells, --scans or --clinical."
            )
        if predictor.uses_cells:
            require_same_panel(panel, stored_measurements(connection))
            if dict(source.config.graphs) != panel["graphs"]:
                raise StudyError("`graphs` in study.yml has changed since this run. Restore it, or train again.")
        patients = load_study_data(connection, predictor.inputs_to_predict, run.endpoint).patients.only(ids)
        patients = as_trained(panel, patients)
        tables = watched_tables(connection, predictor, patients)
        unused = connection.sql("select count(*) from staging.stg_images where excluded_because is not null").fetchall()
    if files and unused[0][0]:
        log.info("%d of the new images are left out: they have no usable cells, or no patient.", unused[0][0])
    if len(seen := ids[ids.str.lower().isin(run.split["patient_id"].str.lower())]):
        raise StudyError(
            f"The model was trained on {listing(seen)}, so it would flatter them. Their held-out risks are in "
            "patient_predictions. If these are other people, give them other IDs."
        )
    if patients.graphs and {*patients.graphs.features} != {*panel["tables"]["features/composition"]}:
        raise StudyError(
            "The study's cell types have changed since this run. Give the new patients' files with --cells."
        )

    scored = predictor.eligible(patients)
    if scored.empty:
        needs = ", ".join(predictor.inputs_to_predict)
        raise StudyError(f"None of the new patients has what this model needs: {needs}.")
    model, scale = run.final()
    scores = checked_prediction(model, patients.only(scored)).scores
    if (used := model.used_variables()) and "graphs" not in predictor.inputs:
        tables = {name: _only_used(name, table, used) for name, table in tables.items()}
    frame = pd.DataFrame({"score": scores, "risk": scale.risk(scores), "flags": flags(panel, tables, scored)})
    frame = frame.assign(risk_group=np.where(frame["score"] > scale.cutoff, "high", "low")).reindex(ids)
    frame["note"] = model.note if "empty model" in (model.note or "") else None
    frame.loc[frame["score"].isna(), "note"] = "not scored: lacks what the model needs"
    about = {
        "batch_id": uuid.uuid4().hex,
        "run_id": run.run_id,
        "predicted_at": datetime.now(UTC).replace(tzinfo=None).isoformat(),
    }
    add_record(study, "predictions", frame.assign(patient_id=ids, **about), about["batch_id"])
    return about["batch_id"]


def _only_used(name: str, table: pd.DataFrame, variables: set[str]) -> pd.DataFrame:
    """Of thousands of features, some are always far out. If the formula names some of a table's, only those matter."""
    prefix = f"{name.partition('/')[2]}: "
    used = [column for column in table if not {column, prefix + column}.isdisjoint(variables)]
    return table[used] if used else table

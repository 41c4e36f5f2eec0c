"""A run's results are kept for as long as its key stays the same."""

import pandas as pd

from tests.sql import run_models

PATIENTS = pd.DataFrame({"patient_id": ["a", "b"], "endpoint": "os"})


def key_of_model(stage_run="s", held_out=(1.0, 2.0), trained=(1.0, 2.0)):
    runs = pd.DataFrame({"run_id": ["m", stage_run], "model": ["m", "stage"], "plugin": ["m", "stage"]})
    scored = runs.merge(PATIENTS, "cross").assign(repeat=1, fold=1, score=0.0)
    tables = {
        "runs": runs.assign(endpoint="os", is_current=True, is_first_fold_only=False),
        "outcomes": PATIENTS,
        "patient_predictions": scored.assign(
            risk=[3, 4, *held_out], is_current=True, grade="low", risk_group="low"
        ).assign(p_short=0.0, p_medium=0.0, p_long=0.0),
        "int_references": scored.assign(risk=[3, 4, *trained], is_own_log_hazard=True, is_stage_order=False),
        "int_cohort_patients": PATIENTS.assign(evaluation_key="k", stage_basis="tnm", stage_order=1),
    }
    rows = run_models(["evaluated_patients"], tables)["evaluated_patients"]
    (key,) = set(rows.query("run_id == 'm'")["evaluation_key"])
    return key


def test_training_stage_again_changes_other_runs_keys_only_if_its_risks_change():
    assert key_of_model() == key_of_model("again")
    assert len({key_of_model(), key_of_model(held_out=(2.0, 1.0)), key_of_model(trained=(2.0, 1.0))}) == 3

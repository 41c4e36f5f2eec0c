import json

import pandas as pd
import pytest

from models_ml.predictors.signature import MEAN_PREFIX
from tests.sql import run_models

IDS = ["a", "b"]
RISING, FALLING = [-1, 1], [1, -1]
SETS = {("composition", "CD8"): RISING, ("protein", "TP53"): FALLING, ("rna", "TP53"): RISING}
RUNS = {
    "rna": (["rna"], {"TP53": 1.0}),
    "protein": (["protein"], {"TP53": 1.0}),
    "both": (["protein", "rna"], {"rna: TP53": 0.5, "protein: TP53": -2.0}),
    "signature": (["spatial", "composition"], {f"{MEAN_PREFIX}CD8": 1.0}),
    "network": ([], {}),
}


@pytest.fixture(scope="module")
def plot():
    about = dict.fromkeys(["model", "endpoint", "cohort", "risk_group"], "x") | {"time_months": 1.0, "event": True}
    evaluated = (
        pd.DataFrame({"evaluation_key": run, "run_id": run, "patient_id": IDS, "risk": RISING}) for run in RUNS
    )
    inputs = [json.dumps({f"features/{name}": "" for name in sets}) for sets, _ in RUNS.values()]
    terms = [(run, name, weight, weight) for run, (_, weights) in RUNS.items() for name, weight in weights.items()]
    tables = {
        "evaluated_patients": pd.concat(evaluated).assign(**about),
        "stg_runs": pd.DataFrame({"run_id": list(RUNS), "inputs": inputs}),
        "model_terms": pd.DataFrame(terms, columns=["run_id", "variable", "standardised", "coefficient"]),
        "patient_features": pd.concat(
            pd.DataFrame({"patient_id": IDS, "feature_set": name, "feature": feature, "value": values})
            for (name, feature), values in SETS.items()
        ),
        "covariates": pd.DataFrame({"patient_id": IDS, "covariate": "age", "value_number": [70.0, 50.0]}),
        "patients": pd.DataFrame({"patient_id": IDS, "stage_order": [3, 16]}),
    }
    return run_models(["risk_plot"], tables)["risk_plot"].sort_values(["feature_rank", "risk_rank"])


@pytest.mark.parametrize(
    ("run", "shown"),
    [
        ("rna", [("TP53", RISING)]),
        ("protein", [("TP53", FALLING)]),
        ("both", [("protein: TP53", FALLING), ("rna: TP53", RISING)]),
        ("signature", [(f"{MEAN_PREFIX}CD8", RISING)]),
        ("network", [("CD8", RISING), ("TP53", RISING), ("age", FALLING), ("stage", RISING)]),
    ],
)
def test_a_models_strongest_features_are_shown_with_their_own_values(plot, run, shown):
    rows = plot[plot["run_id"] == run]
    assert list(rows.groupby("feature", sort=False)["z_score"].agg(list).items()) == shown

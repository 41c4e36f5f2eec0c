import pandas as pd
import pytest

from warehouse.statistics.classification import classification_metrics, roc_curves
from warehouse.statistics.evaluations import KEYS
from warehouse.statistics.within_stage import horizon_auc_by_stage

PATIENTS = pd.DataFrame(
    {
        "patient_id": list("abcdefgh"),
        "time_months": [10, 20, 70, 80] * 2,
        "risk": [4.0, 3, 2, 1, 5, 7, 6, 8],
        "tnm3": ["I"] * 4 + ["II"] * 4,
    }
).assign(**dict.fromkeys(KEYS, "x"), event=True, horizon_months=60.0, resamples=200)
PATIENTS["risk_group"] = PATIENTS["risk"].gt(3.5).map({True: "high", False: "low"})


def test_a_classifier_without_tiles_is_ranked_by_its_risk():
    classified = PATIENTS.assign(scheme="horizon", level="patient", p_short=float("nan"))
    classified["label"] = ["short", "short", "long", "long"] * 2
    classified["predicted"] = classified["risk_group"].map({"high": "short", "low": "long"})
    (row,) = classification_metrics(classified).to_pylist()
    assert [row[name] for name in ("auroc", "sensitivity", "precision", "f2")] == pytest.approx(
        [9 / 16, 3 / 4, 3 / 5, 15 / 21]
    )
    assert set(roc_curves(classified)["auroc"].to_pylist()) == {9 / 16}


def test_each_stage_gets_its_own_auc():
    patients, stages = PATIENTS.drop(columns="tnm3"), PATIENTS[["patient_id", "tnm3"]]
    found = horizon_auc_by_stage(patients, stages)
    assert found.select(["stage", "n", "auc", "plain_auc", "sensitivity"]).to_pandas().to_numpy().tolist() == [
        ["I", 4, 1, 1, 0.5],
        ["II", 4, 0.25, 0.25, 1],
    ]
    without = horizon_auc_by_stage(patients, stages.assign(tnm3=None))
    assert (len(without), without.schema) == (0, found.schema)

"""Rules 1 and 4: the patient is the unit of every split, and censoring counts."""

import numpy as np
import pandas as pd
import pytest

from tests.sql import run_models


@pytest.mark.parametrize(
    ("months", "event", "binary", "ternary"),
    [
        (0, True, "short", "short"),
        (10, False, "censored before the lower threshold", "censored before the lower threshold"),
        (12, True, "short", "medium"),
        (24, True, "event between the thresholds", "medium"),
        (30, False, "censored between the thresholds", "censored between the thresholds"),
        (48, False, "censored between the thresholds", "censored between the thresholds"),
        (48.1, False, "long", "censored between the thresholds"),
        (60, True, "long", "medium"),
        (60.1, True, "long", "long"),
    ],
)
def test_a_label_or_the_reason_for_none(months, event, binary, ternary):
    outcomes = pd.DataFrame([{"patient_id": "a", "endpoint": "os", "time_months": months, "event": event}])
    labels = run_models(["labels"], {"outcomes": outcomes})["labels"].set_index("scheme")
    assert (labels["label"].isna() == labels["null_reason"].notna()).all()
    assert labels["label"].combine_first(labels["null_reason"])[["binary", "ternary"]].tolist() == [binary, ternary]


def test_one_horizon_leaves_out_only_those_censored_before_it():
    outcomes = pd.DataFrame({"time_months": [59.9, 60, 60.1] * 2, "event": [True] * 3 + [False] * 3})
    labels = run_models(["labels"], {"outcomes": outcomes.assign(patient_id=list("abcdef"), endpoint="os")})["labels"]
    labels = labels[labels["scheme"] == "horizon"].sort_values("patient_id")
    found = labels["label"].combine_first(labels["null_reason"]).tolist()
    assert found == ["short", "short", "long", "censored before the horizon", "long", "long"]


def cohort(patients=100):
    ids = [f"P{number}" for number in range(patients)]
    return pd.DataFrame(
        {"patient_id": ids, "endpoint": "os", "time_months": np.arange(patients), "event": np.arange(patients) % 4 == 0}
    ).assign(cohort_role="development", batch="a")


def splits(frame, **settings):
    found = run_models(["splits"], {"outcomes": frame, "patients": frame}, **settings)["splits"]
    return found.sort_values(["repeat", "fold", "patient_id"], ignore_index=True)


def test_each_fold_is_64_16_20_with_events_spread_evenly():
    found = splits(cohort(), repeats=2).merge(cohort())
    assert (found[found["role"] == "test"].groupby(["repeat", "patient_id"]).size() == 1).all()
    for _, fold in found.groupby(["repeat", "fold"]):
        assert fold["patient_id"].is_unique
        assert fold["role"].value_counts().to_dict() == {"train": 64, "validation": 16, "test": 20}
        assert fold.groupby("role")["event"].sum().to_dict() == {"train": 16, "validation": 4, "test": 5}


def test_the_first_of_eight_folds_is_the_lung_papers_split():
    found = splits(cohort(1705), folds=8).merge(cohort(1705)).query("fold == 1")
    assert found["role"].value_counts().to_dict() == {"train": 1278, "validation": 213, "test": 214}
    assert found.groupby("role")["event"].mean().tolist() == pytest.approx([0.25] * 3, abs=0.005)


def test_many_folds_still_leave_a_ninth_to_validate_on():
    assert splits(cohort(), folds=100).query("fold == 1")["role"].value_counts()["validation"] == 11


def test_folds_depend_on_the_seed_but_not_on_times_or_row_order():
    expected = splits(cohort())
    assert splits(cohort().assign(time_months=7).iloc[::-1]).equals(expected)
    assert not splits(cohort(), seed=1).equals(expected)


def test_repeats_differ():
    first, second = (part["role"].tolist() for _, part in splits(cohort(), repeats=2).groupby("repeat"))
    assert first != second


def test_external_patients_are_in_no_fold():
    frame = cohort()
    frame.loc[50:, "cohort_role"] = "external"
    assert set(splits(frame)["patient_id"]) == set(frame["patient_id"][:50])


def test_holding_out_batches_tests_each_whole_batch_once():
    frame = cohort().assign(batch=["b", "a", "c", None] * 25)
    found = splits(frame, hold_out="batches").merge(frame)
    tested = found[found["role"] == "test"]
    assert tested.groupby(["fold", "batch"]).size().to_dict() == {(1, "a"): 25, (2, "b"): 25, (3, "c"): 25}
    assert len(found) == 3 * 75

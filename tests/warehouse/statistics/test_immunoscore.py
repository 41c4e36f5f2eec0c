import json

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test

from tests.sql import run_models
from warehouse.run_files import RECORDS
from warehouse.statistics.immunoscore import label_roc, splits
from warehouse.tables import typed

KEYS = {"evaluation_key": "k", "run_id": "r", "model": "m", "endpoint": "os", "cohort": "c"}


def patients(risk, **columns):
    rng = np.random.default_rng(0)
    outcomes = {"time_months": rng.exponential(30, len(risk)) / np.exp(risk), "event": rng.random(len(risk)) < 0.7}
    ids = [f"P{number:03}" for number in range(len(risk))]
    groups = np.where(np.array(risk) > 0, "high", "low")
    return pd.DataFrame(KEYS | outcomes | {"patient_id": ids, "risk": risk, "risk_group": groups} | columns)


def test_a_shifted_cohort_is_cut_at_the_frozen_cut_off_and_at_its_own_median():
    rows = patients(np.linspace(-0.5, 1.5, 80))
    found = splits(rows).to_pandas().set_index("cut_off")
    for name, is_high in {"training median": rows["risk"] > 0, "cohort median": rows["risk"] > 0.5}.items():
        time, event = rows["time_months"], rows["event"]
        cox = CoxPHFitter().fit(rows[["time_months", "event"]].assign(high=is_high), "time_months", "event")
        ratios = np.exp([cox.params_["high"], *cox.confidence_intervals_.loc["high"]])
        p = logrank_test(time[is_high], time[~is_high], event[is_high], event[~is_high]).p_value
        columns = ["n_high", "hazard_ratio", "hr_low", "hr_high", "logrank_p"]
        assert found.loc[name, columns].tolist() == pytest.approx([is_high.sum(), *ratios, p], rel=1e-3)


def test_ties_at_the_median_still_make_two_groups_and_an_empty_model_makes_one():
    assert splits(patients([1.0] * 20 + [2.0] * 30))["n_high"].to_pylist() == [50, 30]
    empty = splits(patients([0.0] * 50)).to_pydict()
    assert empty["note"] == ["all patients are in one group"] * 2
    assert empty["hazard_ratio"] == empty["logrank_p"] == [None, None]


def test_the_roc_curve_is_of_those_who_have_an_immunoscore():
    found = label_roc(patients([1, 2, 3, 4, 5], immunoscore_group=["low", "high", "low", "high", None])).to_pydict()
    assert (found["n_high"][0], found["n_low"][0], found["auc"][0]) == (2, 2, 0.75)
    assert np.trapezoid(found["true_positive_rate"], found["false_positive_rate"]) == 0.75
    assert found["note"][0] == "too few patients in one group to rely on (2)"


@pytest.mark.parametrize(
    ("groups", "note"), [(None, "no patient has an ImmunoScore"), ("high", "all patients are in one group")]
)
def test_without_both_groups_one_row_says_why(groups, note):
    (row,) = label_roc(patients([1, 2, 3], immunoscore_group=groups)).to_pylist()
    assert (row["auc"], row["note"]) == (None, note)


def marts(names, details, **tables):
    runs = [
        ("r", "tuned", {"model": {"name": "radiomic-immunoscore"}}, True),
        ("other", "lasso-cox", {}, True),
        ("old", "radiomic-immunoscore", {}, False),
    ]
    runs = pd.DataFrame(runs, columns=["run_id", "plugin", "settings", "is_current"])
    runs = runs.assign(settings=runs["settings"].map(json.dumps), model="m", endpoint="os")
    return run_models(names, {"runs": runs, "stg_details": typed(details, RECORDS["details"])} | tables)


def test_a_patients_label_is_averaged_over_repeats():
    rows = patients([1.0, 2, 3])
    margins = {"repeat": [1, 2, 1, 2], "patient_id": ["P000", "P000", "P001", "P001"], "value": [-0.1, 0.5, 0.1, -0.5]}
    details = pd.DataFrame({"run_id": "r", "fold": 1, "kind": "immunoscore"} | margins)
    evaluated = pd.concat([rows, rows.assign(run_id="other")]).assign(trained_on="os")
    found = marts(["immunoscore_patients"], details, evaluated_patients=evaluated)["immunoscore_patients"]
    assert found.sort_values("patient_id")["immunoscore_group"].fillna("none").tolist() == ["high", "low", "none"]
    assert found["is_radiomic"].all()


def test_each_fold_and_the_final_model_mark_their_own_choice():
    chosen = {1: 1, None: 2}
    rows = [(fold, kind, x) for fold in chosen for kind in ("relief", "auc", "deviance") for x in (1, 2, 3)]
    rows += [(fold, kind, x) for fold, x in chosen.items() for kind in ("chosen_count", "chosen_penalty")]
    details = pd.DataFrame(rows, columns=["fold", "kind", "x"]).assign(repeat=1)
    details = pd.concat([details.assign(run_id="r"), details.assign(run_id="old")])
    found = marts(["relief_weights", "relief_auc", "immunoscore_penalties"], details)

    def marked(mart, flag, column):
        return sorted(found[mart].query(flag).fillna({"fold": 0})[["fold", column]].to_numpy().tolist())

    assert marked("relief_weights", "is_used", "feature_rank") == [[0, 1], [0, 2], [1, 1]]
    assert marked("relief_auc", "is_chosen", "features") == [[0, 2], [1, 1]]
    assert marked("immunoscore_penalties", "is_chosen", "penalty") == [[0, 2], [1, 1]]

"""Awkward data gets a reason, never a crash, a warning or a number that looks valid."""

import numpy as np
import pandas as pd
import pytest

from tests.warehouse.statistics.evaluations import against_other, evaluation
from warehouse.statistics import (
    batch_effects,
    characteristics,
    comparison,
    cox_analyses,
    horizons,
    subgroups,
    survival_curves,
    treatment,
    usefulness,
)

RNG = np.random.default_rng(1)
N = 60
FRACTION = RNG.random(N)
PLAIN = {
    "time": RNG.uniform(1, 80, N).round(),
    "event": RNG.random(N) < 0.7,
    "risk": RNG.normal(size=N),
    "stage": RNG.integers(1, 5, N),
    "covariates": pd.DataFrame({"a": FRACTION, "sex": RNG.choice(["F", "M"], N)}),
    "is_treated": RNG.random(N) < 0.5,
    "batch": RNG.choice(["one", "two"], N),
    "probability": RNG.random(N),
    "other_risk": RNG.normal(size=N),
}
CASES = {
    "plain": {},
    "no events": {"event": np.zeros(N, bool)},
    "one event": {"event": np.arange(N) == 3},
    "no censoring": {"event": np.ones(N, bool)},
    "one time": {"time": np.full(N, 5)},
    "one time, all events": {"time": np.zeros(N), "event": np.ones(N, bool)},
    "time 0": {"time": np.where(np.arange(N) < 20, 0, PLAIN["time"])},
    "short follow-up": {"time": PLAIN["time"] / 10},
    "one risk": {"risk": np.zeros(N), "probability": 0.5},
    "perfect risk": {"risk": -PLAIN["time"]},
    "huge risks": {"risk": PLAIN["risk"] * 1e12},
    "risk is stage": {"risk": PLAIN["stage"]},
    "one stage": {"stage": np.ones(N)},
    "no stage": {"stage": np.full(N, np.nan), "stage_basis": None, "stage_probability": np.nan},
    "all treated": {"is_treated": True},
    "no probabilities": {"probability": np.nan},
    "odd covariates": {"covariates": pd.DataFrame({"a": FRACTION, "b": 1 - FRACTION, "same": 1.0, "none": np.nan})},
    "missing covariates": {"covariates": PLAIN["covariates"].mask(np.arange(2 * N).reshape(N, 2) % 3 != 0)},
}
MARTS = {
    "results": (lambda rows: comparison.model_results(rows, [36]), "added_p"),
    "pairs": (lambda rows: against_other(rows, [36]), "difference"),
    "auc": (horizons.horizon_auc, "auc"),
    "roc": (horizons.horizon_roc, "true_positive_rate"),
    "brier": (usefulness.brier_scores, "brier"),
    "calibration": (usefulness.calibration, "observed"),
    "decisions": (usefulness.decision_curves, "net_benefit"),
    "nri": (lambda rows: usefulness.net_reclassification(rows, [0.5]), "nri"),
    "cox": (cox_analyses.cox_results, "hazard_ratio"),
    "cohort cox": (cox_analyses.cohort_cox, "hazard_ratio"),
    "subgroups": (subgroups.subgroup_effects, "hazard_ratio"),
    "treatment": (lambda rows: treatment.treatment_benefit(rows, [["II", "III"]]), "hazard_ratio"),
    "curves": (lambda rows: survival_curves.model_curves(rows, []), "n"),
    "cohort curves": (survival_curves.cohort_curves, "n"),
    "follow-up": (survival_curves.follow_up, "median_months"),
    "batches": (batch_effects.batch_scores, "c_index"),
    "characteristics": (characteristics.risk_group_table, "n"),
}


def mart(name, case):
    return MARTS[name][0](evaluation(**PLAIN | CASES[case])).to_pandas()


@pytest.mark.parametrize("case", [*CASES, "one patient", "three patients"])
def test_every_mart_has_a_value_or_a_reason(case):
    patients = evaluation(**PLAIN | CASES.get(case, {}))[: {"one patient": 1, "three patients": 3}.get(case)]
    for name, (compute, column) in MARTS.items():
        table = compute(patients).to_pandas()
        assert len(table), name
        assert (table[column].notna() | table.get("note", table[column]).notna()).all(), name
        assert not np.isinf(table.select_dtypes("number")).any(axis=None), name


@pytest.mark.parametrize(
    ("case", "name", "note"),
    [
        ("no events", "results", "no events"),
        ("one event", "results", "too few events to rely on (1)"),
        ("one risk", "results", "it gives every patient the same risk"),
        ("risk is stage", "results", "its risk follows from stage alone"),
        ("no stage", "results", "there is no stage to compare with"),
        ("short follow-up", "auc", "the horizon is past the end of follow-up"),
        ("all treated", "treatment", "all patients are in one group"),
        ("odd covariates", "cohort cox", "follows from the other covariates"),
        ("odd covariates", "cohort cox", "the same for all patients"),
    ],
)
def test_the_reason_is_the_right_one(case, name, note):
    table = mart(name, case)
    assert note in set(table["note"])
    assert table[table["note"] == note][MARTS[name][1]].isna().all()


def test_a_risk_that_orders_everyone_perfectly_has_no_hazard_ratio():
    assert mart("cox", "perfect risk").query("covariate == 'risk'")["hazard_ratio"].isna().all()


def test_the_scale_of_a_risk_does_not_change_its_test():
    assert mart("results", "huge risks")["added_p"][0] == pytest.approx(mart("results", "plain")["added_p"][0])


def test_agreement_between_cores_on_paper():
    # Mean squares are 8 between patients and 2 within, so the correlation is (8 - 2) / (8 + 2).
    images = pd.DataFrame({"kind": "k", "subject": "s", "patient_id": list("aabbcc"), "value": [0, 2, 2, 4, 4, 6.0]})
    row = batch_effects.core_agreement(images).to_pylist()[0]
    assert row["icc"] == pytest.approx(0.6)
    assert row["icc_low"] < 0.6 < row["icc_high"]


@pytest.mark.parametrize("name", ["treatment", "stage", "batch"])
def test_a_covariate_that_has_one_of_our_names_is_not_lost(name):
    def results(called):
        covariates = pd.DataFrame({called: np.where(FRACTION < 0.5, "surgery", "chemotherapy").astype(object)})
        patients = evaluation(*(PLAIN[key] for key in ("time", "event", "risk", "stage")), covariates)
        tables = cox_analyses.cohort_cox, survival_curves.cohort_curves, characteristics.risk_group_table
        return [table(patients).to_pandas().drop(columns="steps", errors="ignore") for table in tables]

    for found, expected in zip(results(name), results("arm"), strict=True):
        pd.testing.assert_frame_equal(found, expected.replace(r"\barm\b", f"{name} (covariate)", regex=True))

"""The marts of a finished study, worked out again from its predictions."""

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import logrank_test
from lifelines.utils import concordance_index
from sklearn import metrics

from tests.studies import query

OWN = "model = 'gin-topk' and cohort = 'simulated'"


@pytest.fixture(scope="module")
def patients(finished):
    return query(
        finished,
        f"""
        select patient_id, avg(risk) as risk, avg(p_short) as p_short, max(grade) as grade, time_months, event,
            stage_order, tnm2
        from patient_predictions join outcomes using (patient_id, endpoint) join patients using (patient_id)
        where {OWN} group by all
        """,
    )


def test_repeats_are_averaged_and_stage_is_paired_on_the_same_patients(finished, patients):
    row = query(finished, f"from model_comparison where {OWN}").iloc[0]
    own, stage = (
        concordance_index(patients["time_months"], -patients[x], patients["event"]) for x in ("risk", "stage_order")
    )
    assert (row["n"], row["events"]) == (60, patients["event"].sum())
    assert (row["c_index"], row["c_diff"]) == pytest.approx((own, own - stage))
    assert row["c_low"] < own < row["c_high"]

    short, long = (patients[patients["grade"] == grade] for grade in ("short", "long"))
    expected = logrank_test(short["time_months"], long["time_months"], short["event"], long["event"]).p_value
    assert row["logrank_p"] == pytest.approx(expected)


def test_cox_of_grade_and_tnm2(finished, patients):
    design = patients[["time_months", "event"]].assign(
        grade=patients["grade"] == "short", tnm2=patients["tnm2"] == "III-IV"
    )
    expected = CoxPHFitter().fit(design, "time_months", "event").summary
    found = query(finished, f"from cox_results where {OWN} and analysis = 'grade + tnm2' order by row_number")
    assert found[["level", "reference"]].to_numpy().tolist() == [["short", "long"], ["III-IV", "I-II"]]
    columns = ["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%", "p"]
    assert found[["hazard_ratio", "hr_low", "hr_high", "p"]].to_numpy() == pytest.approx(
        expected[columns].to_numpy(), rel=1e-3
    )


def test_classification_counts_labelled_patients_once(finished, patients):
    labelled = patients.merge(query(finished, "from labels where scheme = 'binary' and label is not null"))
    row = query(finished, f"from classification_metrics where {OWN} and level = 'patient'").iloc[0]
    assert row["n"] == len(labelled) < len(patients)
    assert row["accuracy"] == pytest.approx(np.mean(labelled["label"] == labelled["grade"]))
    assert row["auroc"] == pytest.approx(metrics.roc_auc_score(labelled["label"] == "short", labelled["p_short"]))
    confusion = query(finished, f"from confusion where {OWN} and level = 'patient'").set_index(["label", "predicted"])
    assert (
        confusion["n"].to_dict()
        == pd.Series(1, labelled.index).groupby([labelled["label"], labelled["grade"]]).sum().to_dict()
    )

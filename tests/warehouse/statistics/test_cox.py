import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test

from warehouse.statistics.cox import fit_cox
from warehouse.statistics.kaplan_meier import curve
from warehouse.statistics.log_rank import logrank_p

RNG = np.random.default_rng(0)
X = pd.Series(RNG.normal(size=80))
TIME = (20 * RNG.exponential(size=80) / np.exp(X)).round()
EVENT = pd.Series(RNG.random(80) < 0.7)


def notes(event=EVENT, **covariates):
    return [term.note for term in fit_cox(TIME, event, pd.DataFrame(covariates)).terms]


def test_what_cannot_be_estimated_has_a_reason():
    assert notes(x=X, constant=0.1, sum=1 - X) == [
        None,
        "the same for all patients",
        "follows from the other covariates",
    ]
    assert notes(EVENT & False, x=X) == ["no events"]
    assert notes(g=pd.Categorical(["a"] * 80)) == ["all patients are in one group"]
    assert "no finite estimate" in notes(x=X, early=TIME.le(5))[1]


def test_a_level_without_events_leaves_the_others_as_they_would_be():
    level = pd.Series(np.where(EVENT, "b", RNG.choice(["a", "b"], 80)))
    fit = fit_cox(TIME, EVENT, pd.DataFrame({"g": pd.Categorical(level), "x": X}))
    expected = CoxPHFitter().fit(pd.DataFrame({"x": X, "t": TIME, "e": EVENT})[level == "b"], "t", "e")
    assert (fit.terms[0].level, fit.terms[0].note) == ("a", "no events in this group")
    assert fit.terms[1].coefficient == pytest.approx(expected.params_["x"], abs=1e-4)
    assert fit.n == 80


def test_kaplan_meier_on_paper():
    steps = curve(pd.Series([0, 2, 2, 5]), pd.Series([True, True, False, True]))
    assert steps.at_risk.tolist() == [4, 3, 1]
    assert steps.survival.tolist() == pytest.approx([3 / 4, 1 / 2, 0])


def test_kaplan_meier_and_the_log_rank_test_equal_lifelines():
    steps, expected = curve(TIME + 1, EVENT), KaplanMeierFitter().fit(TIME + 1, EVENT)
    counts = expected.event_table[["at_risk", "observed", "censored"]].reset_index()
    np.testing.assert_array_equal(np.transpose(steps[:4]), counts)
    chances = expected.survival_function_.join(expected.confidence_interval_)
    np.testing.assert_allclose(np.transpose(steps[4:])[1:-1], chances.iloc[1:-1])

    groups = pd.qcut(X, 4)
    p = logrank_p(pd.DataFrame({"time_months": TIME, "event": EVENT}), groups)
    assert p == pytest.approx(multivariate_logrank_test(TIME, groups.cat.codes, EVENT).p_value)


def test_no_log_rank_test_without_two_groups_at_risk():
    patients = pd.DataFrame({"time_months": [1, 2, 3], "event": [False, True, True]})
    assert np.isnan(logrank_p(patients, pd.Series(list("abb"), dtype="category")))
    assert np.isnan(logrank_p(patients.assign(event=False), pd.Series(list("aba"), dtype="category")))

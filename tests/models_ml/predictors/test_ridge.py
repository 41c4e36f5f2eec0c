import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from models_ml.folds import FoldRunner
from models_ml.predictors.ridge import ridge_path
from models_ml.registry import choose
from tests.models_ml.cohorts import noise_cohort
from warehouse.statistics.partial_likelihood import RiskSets


def test_coefficients_equal_lifelines():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(90, 4))
    x = (x - x.mean(0)) / x.std(0, ddof=1)
    time, event = rng.exponential(size=90) / np.exp(x[:, 0]), rng.random(90) < 0.7
    frame = pd.DataFrame(x).add_prefix("x").assign(t=time, e=event)
    expected = CoxPHFitter(penalizer=9 / 90).fit(frame, "t", "e").params_
    assert ridge_path(x, time, event, np.array([100, 9]))[:, 1] == pytest.approx(expected.to_numpy(), abs=1e-4)


def test_more_features_than_patients():
    rng = np.random.default_rng(0)
    x, time, event = rng.normal(size=(20, 50)), rng.integers(0, 5, 20), rng.random(20) < 0.7
    coefficients = ridge_path(x, time, event, np.array([2.0]))[:, 0]
    assert RiskSets(time, event).derivatives(x, coefficients)[0] == pytest.approx(2 * coefficients, abs=1e-6)


def test_tied_times_share_a_risk_set():
    risk_sets = RiskSets(np.array([1, 1, 2]), np.array([True, True, False]), "breslow")
    assert risk_sets.log_likelihood(np.log([1, 2, 3])) == pytest.approx(np.log(1 / 6 * 2 / 6))


def test_composition_finds_a_signal_in_the_right_direction():
    data = noise_cohort(120, has_cells=False)
    data.patients.tables["features/composition"]["a"] = -data.outcomes["time_months"].reindex(data.patients.ids)
    scores = FoldRunner(choose("composition", {}).predictor, data, 0).run(1, 1).held_out.scores
    assert scores.corr(data.outcomes["time_months"]) < -0.9

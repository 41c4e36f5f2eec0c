import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import logrank_test

from models_ml.folds import FoldRunner
from models_ml.predictors.lasso_kernel import _leap
from models_ml.predictors.lasso_path import lasso_path
from models_ml.registry import choose
from tests.models_ml.cohorts import noise_cohort
from warehouse.statistics.median_split import median_split_p
from warehouse.statistics.partial_likelihood import RiskSets


def sample(patients, features):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(patients, features)) + rng.normal(size=(patients, 1))
    x = (x - x.mean(0)) / x.std(0)
    return x, (12 * rng.exponential(size=patients) / np.exp(x[:, 0])).round(), rng.random(patients) < 0.7


@pytest.mark.parametrize("shape", [(200, 12), (50, 300)])
def test_each_point_of_the_path_is_a_minimum(shape):
    x, time, event = sample(*shape)
    path = lasso_path(x, time, event)
    assert not path.coefficients[:, 0].any()
    assert path.coefficients[:, 1].any()
    for penalty, coefficients in zip(path.penalties, path.coefficients.T, strict=True):
        gradient = RiskSets(time, event, "breslow").derivatives(x, coefficients)[0] / len(x)
        chosen = coefficients != 0
        assert gradient[chosen] == pytest.approx(penalty * np.sign(coefficients[chosen]), abs=1e-5)
        assert (np.abs(gradient[~chosen]) <= penalty + 1e-5).all()


def test_screening_equals_a_log_rank_test_of_each_feature():
    x, time, event = sample(81, 3)
    x[:, 2] = np.maximum(x[:, 2], 0.5)  # Most patients share the lowest value.
    groups = [x[:, 0] < np.median(x[:, 0]), x[:, 1] < np.median(x[:, 1]), x[:, 2] == 0.5]
    expected = [logrank_test(time[low], time[~low], event[low], event[~low]).p_value for low in groups]
    assert median_split_p(x, time, event) == pytest.approx(expected)


def test_screening_finds_the_authors_33_features(public_data):
    folder = public_data / "omics" / "cheng_kirc_morphology"
    clinical, features = pd.read_csv(folder / "clinical.csv"), pd.read_csv(folder / "image_features.csv", index_col=0)
    p = median_split_p(features.to_numpy(), clinical["time"].to_numpy(), clinical["death"].to_numpy(bool))
    author = np.loadtxt(folder / "author_outputs" / "im_logrankRes.txt")
    assert dict(zip(np.flatnonzero(p < 0.05) + 1, p[p < 0.05], strict=True)) == pytest.approx(dict(author))


def runner(data, **settings):
    return FoldRunner(choose("lasso-cox", {"features": "composition"} | settings).predictor, data, seed=0)


def test_an_empty_lasso_says_so():
    result = runner(noise_cohort(has_cells=False), screen_p=1e-9).run(1, 1)
    assert result.model.note == "empty model: no feature passed the screening"
    assert set(result.held_out.scores) == {0}
    assert result.model.terms().empty


def test_leave_one_out_holds_out_each_patient_once_and_finds_the_planted_feature():
    data = noise_cohort(30, has_cells=False)
    features = data.patients.tables["features/composition"]
    features["c"] -= data.outcomes["time_months"].reindex(features.index) / 100
    folds = runner(data, leave_one_out=True, inner_folds=3)
    results = [folds.run(*key) for key in folds.folds]
    assert [result.held_out.scores.index.item() for result in results] == list(data.outcomes.index)
    assert all(len(result.references) == 29 for result in results)
    assert all(result.model.terms().set_index("variable")["coefficient"]["c"] > 0 for result in results)


@pytest.mark.parametrize("seed", range(5))
def test_a_leap_descends_with_far_more_collinear_features_than_patients(seed):
    """As radiomic features are in an inner fold. Their Hessian is singular, and its factor can overflow."""
    rng = np.random.default_rng(seed)
    x = np.exp(0.2 * rng.normal(size=(90, 60)) * np.geomspace(1, 0.001, 60) @ rng.normal(size=(60, 250)))
    hessian, gradient, values = 30 * np.corrcoef(x.T), rng.normal(0, 0.01, 250), rng.normal(size=250)
    moved = values.copy()
    _leap(hessian, gradient.copy(), moved, 0.01)
    step = moved - values
    assert step @ hessian @ step / 2 - gradient @ step + 0.01 * (abs(moved).sum() - abs(values).sum()) < 0

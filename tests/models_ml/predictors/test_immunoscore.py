from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

from models_ml.folds import FoldRunner
from models_ml.registry import choose
from tests.models_ml.cohorts import signal_cohort


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(has_cells=False)


def runner(data, plugin="immunoscore", **settings):
    return FoldRunner(choose(plugin, settings).predictor, data, seed=0)


def with_fractions(data, fractions):
    return replace(data, patients=replace(data.patients, tables={"features/immune": fractions}))


def test_it_is_a_plain_cox_model_of_the_lassos_choice(cohort):
    terms = runner(cohort).finalise([]).model.terms().set_index("variable")["coefficient"]
    lasso = runner(cohort, "lasso-cox", features="immune", inner_folds=20).finalise([]).model.terms()
    assert list(terms.index) == list(lasso["variable"])
    assert 2 <= len(terms) < 8
    rows = cohort.outcomes[["time_months", "event"]].join(cohort.patients.tables["features/immune"][terms.index])
    expected = CoxPHFitter().fit(rows, "time_months", "event", fit_options={"r_precision": 1e-14}).params_
    assert terms.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-3)


def test_the_cut_off_is_the_training_median_whatever_the_external_patients_are_like(cohort):
    fractions = cohort.patients.tables["features/immune"].copy()
    fractions.loc[cohort.external_ids, "cell type 0"] += 1
    final = runner(with_fractions(cohort, fractions)).finalise([])
    assert final.scale.cutoff == pytest.approx(runner(cohort).finalise([]).references.median())
    assert (final.held_out.scores > final.scale.cutoff).all()


def test_the_details_hold_the_path_that_the_choice_lies_on(cohort):
    result = runner(cohort).run(1, 1)
    kinds = dict(list(result.details.groupby("kind")))
    penalty = kinds["chosen_penalty"]["x"].item()
    assert kinds["deviance"].set_index("x")["value"].idxmin() == penalty
    at_penalty = kinds["coefficient"][kinds["coefficient"]["x"] == penalty].set_index("name")["value"]
    assert list(at_penalty.index[at_penalty != 0]) == list(result.model.terms()["variable"])
    assert at_penalty["cell type 0"] > 0 > at_penalty["cell type 1"]


def test_an_empty_lasso_ties_everyone_and_still_shows_its_curve(cohort):
    noise = pd.DataFrame(np.random.default_rng(0).dirichlet(np.ones(8), 65), cohort.patients.ids, list("abcdefgh"))
    result = runner(with_fractions(cohort, noise), rule="1se").run(1, 1)
    assert result.model.note == "empty model: the lasso chose no feature"
    assert set(result.held_out.scores) == {0}
    assert result.details.query("kind == 'chosen_penalty'")["x"].item() == result.details["x"].max()


def test_a_cell_type_that_separates_the_outcomes_gets_a_finite_coefficient_and_a_note(cohort):
    survivors = (~cohort.outcomes["event"]).astype(float).reindex(cohort.patients.ids, fill_value=0)
    model = runner(with_fractions(cohort, (survivors / 10).to_frame("mast cells"))).run(1, 1).model
    assert "refitted with a ridge penalty of 1 (mast cells: separates the outcomes" in model.note
    assert -3 < model.terms()["standardised"].item() < 0

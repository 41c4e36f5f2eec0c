from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from models_ml.folds import FoldRunner
from models_ml.planning import listed_models, named_models
from models_ml.registry import choose
from tests.models_ml.cohorts import noise_cohort, signal_cohort
from tests.studies import OS
from warehouse.config.study import Config
from warehouse.errors import StudyError
from warehouse.statistics.concordance import harrell_c


def staged_cohort(seed):
    data = noise_cohort(170, seed, has_groups=True, has_cells=False)
    stage = data.patients.tables["stage"]["stage"].cat.codes[data.outcomes.index]
    times = np.random.default_rng(seed).exponential(size=170) / np.exp(0.5 * stage)
    return replace(data, outcomes=data.outcomes.assign(time_months=times))


def c_index(data, plugin, **settings):
    runner = FoldRunner(choose(plugin, settings).predictor, data, seed=0)
    results = [runner.run(*key) for key in runner.folds]
    risk = pd.concat(result.scale.risk(result.held_out.scores) for result in results)[data.outcomes.index]
    return harrell_c(data.outcomes["time_months"].to_numpy(), data.outcomes["event"].to_numpy(), risk.to_numpy())


def test_a_useless_score_costs_little():
    useless = {"covariates": [], "scores": [{"name": "composition", "penalty": 1}]}
    costs = [c_index(data, "stage") - c_index(data, "nomogram", **useless) for data in map(staged_cohort, range(20))]
    assert np.mean(costs) < 0.02


def test_a_useful_score_helps():
    data = staged_cohort(0)
    data.patients.tables["scores/mine"]["risk"] -= np.log(data.outcomes["time_months"])
    combined = c_index(data, "nomogram", covariates=["AGE"], scores=[{"name": "imported", "score": "mine"}])
    assert combined > c_index(data, "stage") + 0.1


LASSO = {"features": "signal", "inner_folds": 3}
TWO_PARTS = {"scores": [{"name": "lasso-cox", **LASSO}, {"name": "imported", "score": "mine"}], "inner_folds": 3}


def half_scored():
    data = signal_cohort(has_cells=False)
    data.patients.tables["scores/mine"].iloc[::2] = np.nan
    return data


def first_fold(data, plugin, settings):
    return FoldRunner(choose(plugin, settings).predictor, data, seed=0).run(1, 1)


def test_a_part_learns_from_the_training_patients_who_lack_another_part():
    data = half_scored()
    alone, combined = first_fold(data, "lasso-cox", LASSO), first_fold(data, "nomogram", TWO_PARTS)
    assert len(alone.model.terms())
    pd.testing.assert_frame_equal(combined.model.parts[0].model.terms(), alone.model.terms())
    assert combined.held_out.scores.index.equals(alone.held_out.scores.index.difference(data.patients.ids[::2]))


def test_no_part_learns_from_a_test_patient_who_lacks_another_part():
    data = half_scored()
    tested = first_fold(data, "lasso-cox", LASSO).held_out.scores.index

    def scores(reversed_ids):
        outcomes = data.outcomes.copy()
        outcomes.loc[reversed_ids, "time_months"] = 91 - outcomes.loc[reversed_ids, "time_months"]
        return first_fold(replace(data, outcomes=outcomes), "nomogram", TWO_PARTS).held_out.scores

    expected = scores([])
    assert scores(tested).equals(expected)
    assert not scores(data.outcomes.index[::2].difference(tested)).equals(expected)


def test_risk_never_falls_as_stage_rises():
    for seed in range(5):
        data = noise_cohort(seed=seed, has_groups=True, has_cells=False)
        terms = FoldRunner(choose("nomogram", {}).predictor, data, seed=0).run(1, 1).model.terms()
        assert terms[terms["variable"] == "stage"]["coefficient"].is_monotonic_increasing


def config(*models):
    table = {"path": "x.csv", "patient": "id"}
    return Config.model_validate(
        {
            "clinical": table | {"endpoints": {"os": OS}},
            "features": table | {"name": "shape"},
            "scores": table | {"name": "mine", "risk": "r"},
            "models": list(models),
        }
    )


def test_parts_take_their_settings_from_the_study():
    study = config(
        {"name": "lasso-cox", "as": "sparse", "rule": "1se"}, {"name": "nomogram", "scores": ["sparse", "mine"]}
    )
    choices = listed_models(study)
    assert [choice.name for choice in choices] == ["mine", "sparse", "nomogram"]
    assert choices[2].predictor.inputs == ["stage", "covariates", "features/shape", "scores/mine"]
    assert choices[2].settings["scores"][0]["rule"] == "1se"
    assert named_models(study, ["nomogram"], {"scores": "[mine]", "covariates": "[]"})[0].predictor.inputs == [
        "stage",
        "scores/mine",
    ]


def test_a_model_cannot_be_its_own_part():
    with pytest.raises(StudyError, match="its own scores"):
        listed_models(config({"name": "nomogram", "scores": "nomogram"}))

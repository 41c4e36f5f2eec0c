from unittest.mock import MagicMock

import pandas as pd
import pytest

from models_ml.execution.resources import Needs
from models_ml.folds import FINAL, FoldRunner
from models_ml.outside import PortableChoice
from models_ml.plugin import Fold
from models_ml.predictors.tuned import Tuned
from models_ml.registry import choose
from models_ml.search import Dimension, Search, Trial, run_trial
from models_ml.trials import TrialLog
from models_ml.tuning import run_searches
from tests.models_ml.cohorts import noise_cohort
from warehouse.errors import StudyError

SPACE = {"x": Dimension.parse("x", "-5..5", is_whole=False)}


class Bowl:
    """Its validation loss is least at x = 2, and it diverges below -4."""

    stops_early = True

    def __init__(self, settings):
        self.x = settings["x"]

    def fit(self, fold):
        if self.x < -4:
            raise StudyError("diverged")
        for epoch in range(1, 11):
            fold.on_epoch(epoch, {"validation_loss": (self.x - 2) ** 2 + 1 / epoch})


def test_a_search_finds_the_minimum_in_rounds_and_prunes():
    search, sizes, steps = Search(SPACE, 30, 0), [], {}
    while drawn := search.ask():
        trials = [run_trial(Bowl(settings), Fold(None, None, 0), search.rivals) for settings in drawn.values()]
        search.tell(trials)
        sizes.append(len(drawn))
        steps |= {trial.status: len(trial.losses) for trial in trials}
    assert search.best()["x"] == pytest.approx(2, abs=0.3)
    assert sizes == [7, 5, 5, 5, 5, 3]
    assert steps == {"complete": 10, "pruned": 5, "failed": 0}


def test_later_rounds_learn_from_earlier_ones():
    def late_draws(best):
        search, draws = Search(SPACE, 60, 0), []
        while drawn := search.ask():
            search.tell([Trial([abs(each["x"] - best)], "complete") for each in drawn.values()])
            draws += [each["x"] for each in drawn.values()]
        return pd.Series(draws[15:])

    assert late_draws(-4).median() < -1 < 1 < late_draws(4).median()


def test_trials_as_tasks_choose_what_a_search_inside_the_fold_does_and_resume(tmp_path, monkeypatch):
    choice = choose("tuned", {"model": {"name": "composition"}, "search": {"penalty": "log 0.01..100"}, "trials": 5})
    data, ran, run = noise_cohort(), [], Tuned.run_trial
    runner, shared = FoldRunner(choice.predictor, data, 0), {"model": PortableChoice(choice), "data": data, "seed": 0}
    inside = {(1, 2): runner.run(1, 2).model.chosen, FINAL: runner.finalise([]).model.chosen}

    def interrupted_once(*arguments):
        ran.append(arguments)
        if len(ran) == 20:
            raise KeyboardInterrupt
        return run(*arguments)

    def searches():
        return run_searches("", choice.predictor, runner, TrialLog(tmp_path, "run", MagicMock()), Needs(), shared)

    monkeypatch.setattr(Tuned, "run_trial", interrupted_once)
    monkeypatch.setattr("models_ml.execution.tasks.SHORT_SECONDS", 3600)  # Another process would not be interrupted.
    with pytest.raises(KeyboardInterrupt):
        searches()
    chosen = searches()
    assert {place: chosen[place] for place in inside} == inside
    assert runner.run(1, 2, chosen={"penalty": 7}).model.chosen == {"penalty": 7}
    assert len(ran) - 1 == len(pd.read_parquet(tmp_path / "trials.parquet")) == 5 * (len(runner.folds) + 1)


def test_a_search_in_which_every_trial_fails_says_why():
    search = Search(SPACE, 2, 0)
    search.tell([run_trial(Bowl({"x": -5}), Fold(None, None, 0), []) for _ in search.ask()])
    with pytest.raises(StudyError, match=r"Every trial failed.*diverged"):
        search.best()


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"widht": "2..4"}, "Did you mean 'width'"),
        ({"ratio": "0.5..2"}, "less than or equal to 1"),
        ({"ratio": "half"}, "over a range"),
        ({"weight_decay": "log 0..1"}, "over a range"),
        ({"labels": "[binary, ternary]"}, "cannot be searched"),
    ],
)
def test_a_bad_space_is_refused_before_any_training(space, message):
    with pytest.raises(StudyError, match=message):
        choose("tuned", {"search": space})


def test_networks_of_different_widths_and_radii_form_one_ensemble(tmp_path):
    pytest.importorskip("torch_cluster")
    space = {"width": "4..12", "radius_um": "10..40"}
    tuned = choose("tuned", {"model": {"name": "gcn-topk", "epochs": 2}, "search": space, "trials": 2}).predictor
    data = noise_cohort()
    runner = FoldRunner(tuned, data, 0)
    models = [runner.run(1, fold).model for fold in (1, 2)]
    assert models[0].chosen["radius_um"] != models[1].chosen["radius_um"]
    runner.finalise(models).model.save(tmp_path)
    external = data.patients.only(data.external_ids)
    expected = sum(model.predict(external).scores for model in models) / 2
    pd.testing.assert_series_equal(tuned.load(tmp_path).predict(external).scores, expected)

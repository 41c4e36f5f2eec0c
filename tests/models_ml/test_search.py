from unittest.mock import MagicMock

import pandas as pd
import pytest

from models_ml.folds import FoldRunner
from models_ml.plugin import Fold
from models_ml.registry import choose
from models_ml.search import Dimension, search
from models_ml.trials import TrialLog, trial_runner
from tests.models_ml.cohorts import noise_cohort
from warehouse.errors import StudyError

SPACE = {"x": Dimension.parse("x", "-5..5", is_whole=False)}


class Bowl:
    """Its validation loss is least at x = 2, and it diverges below -4."""

    stops_early = True

    def __init__(self, settings, fits):
        self.x, self.fits = settings["x"], fits

    def fit(self, fold):
        self.fits.append(self.x)
        if self.x < -4:
            raise StudyError("diverged")
        for epoch in range(1, 11):
            fold.on_epoch(epoch, {"validation_loss": (self.x - 2) ** 2 + 1 / epoch})


def test_a_search_finds_the_minimum_prunes_and_resumes(tmp_path):
    def run(folder, fits, stop_after=None):
        def make(settings):
            if len(fits) == stop_after:
                raise KeyboardInterrupt
            return Bowl(settings, fits)

        log = TrialLog(folder, "run", MagicMock())
        best = search(make, SPACE, 30, Fold(None, None, 0, run_trial=trial_runner((1, 1), log.recall, log.record)))
        log.write_table()
        return best

    whole, parts = [], []
    best = run(tmp_path / "a", whole)
    assert best["x"] == pytest.approx(2, abs=0.3)
    trials = pd.read_parquet(tmp_path / "a" / "trials.parquet")
    assert trials.groupby("status")["steps"].max().to_dict() == {"complete": 10, "pruned": 5, "failed": 0}

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "b", parts, stop_after=12)
    assert run(tmp_path / "b", parts) == best
    assert parts == whole


def test_a_search_in_which_every_trial_fails_says_why():
    with pytest.raises(StudyError, match=r"Every trial failed.*diverged"):
        search(lambda _: Bowl({"x": -5}, []), SPACE, 5, Fold(None, None, 0))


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

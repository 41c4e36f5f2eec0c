"""Rules 2 to 4, for every plugin: nothing is learnt from test patients, and pooling does not distort."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from models_ml.folds import FoldRunner
from models_ml.registry import PLUGINS, choose
from models_ml.scale import learn_scale
from tests.models_ml.cohorts import noise_cohort, signal_cohort, with_labels
from warehouse.statistics.concordance import harrell_c

NETWORK = {"width": 16, "epochs": 3, "batch_size": 16}
QUICK = NETWORK | {"features": ["signal"], "score": "mine", "screen_p": 0.5, "inner_folds": 3}
QUICK["scores"] = [{"name": "lasso-cox", "features": "signal"}, {"name": "gcn-topk", **NETWORK}]

QUICK |= {"model": {"name": "lasso-cox", "features": "signal", "inner_folds": 3}, "trials": 4}
QUICK |= {"components": 8, "blocks": [1, 2], "depth": 10}


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort()


def predictor(plugin, **settings):
    if plugin == "tumor-cnn":
        pytest.importorskip("monai")
        settings = {"width": 4} | settings
    known = PLUGINS[plugin].Settings.model_fields
    return choose(plugin, {key: value for key, value in QUICK.items() if key in known} | settings).predictor


def risks(result):
    return result.scale.risk(result.held_out.scores)


def first_fold(plugin, data):
    result = FoldRunner(predictor(plugin), data, seed=0).run(1, 1)
    return pd.DataFrame({"risk": risks(result), "cutoff": result.scale.cutoff})


def pooled(plugin, data):
    runner = FoldRunner(predictor(plugin), data, seed=0)
    return pd.concat(risks(runner.run(*fold)) for fold in runner.folds)[data.outcomes.index]


def with_times_reversed(data, ids):
    outcomes = data.outcomes.copy()
    outcomes.loc[ids, "time_months"] = 91 - outcomes.loc[ids, "time_months"]
    return replace(data, outcomes=with_labels(outcomes))


def with_wild_measurements(data, patient):
    tables = {name: table.copy() for name, table in data.patients.tables.items()}
    for table in tables.values():
        for column in table:
            table.loc[patient, column] = "new level" if table[column].dtype == object else 50.0
    graphs = data.patients.graphs
    is_own = torch.tensor((graphs.owners["patient_id"] == patient).to_numpy())
    features = torch.where(is_own[:, None, None], 50.0, graphs.tiles.features)
    graphs = replace(graphs, tiles=replace(graphs.tiles, features=features))
    lungs = data.patients.lungs
    is_own = (lungs.ids == patient)[:, None, None]
    lungs = replace(lungs, features=np.where(is_own, np.float32(50), lungs.features))
    crops = {**data.patients.crops, patient: np.full_like(data.patients.crops[patient], 3000)}
    return replace(data, patients=replace(data.patients, tables=tables, graphs=graphs, lungs=lungs, crops=crops))


@pytest.mark.parametrize("plugin", PLUGINS)
def test_the_test_patients_survival_does_not_change_their_predictions(plugin, cohort):
    expected = first_fold(plugin, cohort)
    assert first_fold(plugin, with_times_reversed(cohort, expected.index)).equals(expected)
    # The same change to the other patients does, so the comparison can fail.
    others = cohort.outcomes.index.difference(expected.index)
    assert first_fold(plugin, with_times_reversed(cohort, others)).equals(expected) == (plugin == "imported")


@pytest.mark.parametrize("plugin", PLUGINS)
def test_one_test_patients_measurements_do_not_change_the_others(plugin, cohort):
    expected = first_fold(plugin, cohort)
    found = first_fold(plugin, with_wild_measurements(cohort, expected.index[0]))
    assert found[1:].equals(expected[1:])
    assert found["risk"].iloc[0] != expected["risk"].iloc[0]


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_saved_final_model_scores_external_patients_as_before(plugin, cohort, tmp_path):
    plugged = predictor(plugin)
    runner = FoldRunner(plugged, cohort, seed=0)
    final = runner.finalise([runner.run(1, fold).model for fold in (1, 2)])
    final.model.save(tmp_path)
    assert final.held_out.scores.index.equals(cohort.external_ids)
    assert (
        plugged.load(tmp_path).predict(cohort.patients.only(cohort.external_ids)).scores.equals(final.held_out.scores)
    )
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} <= {".json", ".safetensors"}


def test_a_plugin_is_handed_nothing_of_the_test_patients(cohort):
    plugged, folds = predictor("gin-topk"), []
    fit = plugged.fit
    plugged.fit = lambda fold: folds.append(fold) or fit(fold)
    tested = FoldRunner(plugged, cohort, seed=0).run(1, 1).held_out.scores.index
    sample = folds[0].sample
    seen = {
        *sample.outcomes.index,
        *sample.patients.graphs.owners["patient_id"],
        *sample.patients.tables["stage"].index,
        *sample.patients.lungs.ids,
        *sample.patients.crops,
    }
    assert seen == set(cohort.outcomes.index) - set(tested)
    assert set(folds[0].validation_ids) | set(folds[0].train_ids) == seen
    assert folds[0].validation_ids.intersection(folds[0].train_ids).empty


@pytest.mark.parametrize("plugin", ["gin-topk", "lung-sage", "classical"])
def test_unlabelled_patients_are_scored_but_not_learnt_from(plugin, cohort):
    runner = FoldRunner(predictor(plugin), cohort, seed=0)
    expected = runner.run(1, 1).held_out.scores
    unlabelled = cohort.outcomes.index[cohort.outcomes[predictor(plugin).scheme].isna()]
    assert len(unlabelled.intersection(expected.index))
    changed = cohort
    for patient in unlabelled.difference(expected.index):
        changed = with_wild_measurements(changed, patient)
    assert FoldRunner(predictor(plugin), changed, seed=0).run(1, 1).held_out.scores.equals(expected)


def test_stage_groups_are_ranked_and_never_fitted():
    data = noise_cohort(has_groups=True, has_cells=False, folds=60)
    assert pooled("stage", data).tolist() == data.patients.tables["stage"]["stage"].cat.codes[:60].tolist()


def test_an_empty_model_ties_everyone(cohort):
    tables = {"features/composition": cohort.patients.tables["features/composition"] * 0 + 0.1}
    assert set(pooled("composition", replace(cohort, patients=replace(cohort.patients, tables=tables)))) == {0}


@pytest.mark.parametrize(
    ("plugin", "cohorts"), [("composition", 60), ("clinical", 60), ("signature", 25), ("gcn-topk", 25)]
)
def test_a_model_with_no_signal_averages_one_half(plugin, cohorts):
    c = []
    for seed in range(cohorts):
        data = noise_cohort(120, seed, has_cells=plugin == "gcn-topk")
        c.append(
            harrell_c(
                *(
                    column.to_numpy()
                    for column in (data.outcomes["time_months"], data.outcomes["event"], pooled(plugin, data))
                )
            )
        )
    assert np.mean(c) == pytest.approx(0.5, abs=0.02)


def test_the_cut_off_comes_as_near_to_halving_as_ties_allow():
    assert learn_scale(np.array([1, 2, 3, 4.0]), is_fitted=True).cutoff == 2.5
    assert learn_scale(np.array([1, 3, 3, 3, 3.0]), is_fitted=True).cutoff == 2

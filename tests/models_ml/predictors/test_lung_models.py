from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from models_ml.folds import FoldRunner
from models_ml.patients import Patients
from models_ml.predictors.lung.classical import NAMES, ClassicalSettings
from models_ml.predictors.lung.learners import LEARNERS, Problem
from models_ml.registry import choose
from tests.models_ml.cohorts import chest_scans, signal_cohort
from warehouse.errors import StudyError

SAGE = {"components": 8, "width": 16, "epochs": 12, "batch_size": 16, "blocks": 1, "device": "cpu"}
CNN = {"depth": "10", "width": 4, "epochs": 6, "batch_size": 8, "learning_rate": 0.005, "device": "cpu"}


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(150, has_cells=False)


def runner(plugin, settings, data):
    return FoldRunner(choose(plugin, settings).predictor, data, seed=0)


def auc(scores, data):
    labels = data.outcomes.loc[scores.index, "horizon"].dropna()
    return roc_auc_score(labels == "short", scores[labels.index])


@pytest.mark.parametrize(
    ("plugin", "settings"),
    [
        ("lung-sage", SAGE),
        ("tumor-cnn", CNN),
        *(("classical", {"features": "signal", "learner": name}) for name in NAMES),
    ],
)
def test_it_finds_a_planted_signal_and_scores_the_same_once_saved(plugin, settings, cohort, tmp_path):
    if plugin == "tumor-cnn":
        pytest.importorskip("monai")
    result = runner(plugin, settings, cohort).run(1, 1)
    scores = result.held_out.scores
    assert auc(scores, cohort) > 0.8
    result.model.save(tmp_path)
    loaded = choose(plugin, settings).predictor.load(tmp_path)
    alone = loaded.predict(cohort.patients.only(scores.index[3::-2])).scores
    assert alone.tolist() == pytest.approx(scores.iloc[3::-2].tolist(), abs=1e-4)
    assert (tmp_path / "patients.safetensors").exists() == (settings.get("learner") in ("svm", "knn", "kmeans"))


def test_the_depth_with_the_lowest_validation_loss_is_kept(cohort):
    losses = {}
    model = (
        runner("lung-sage", SAGE | {"blocks": [3, 1, 2], "epochs": 2}, cohort)
        .run(1, 1, lambda epoch, metrics: losses.update({epoch: metrics["validation_loss"]}))
        .model
    )
    assert list(losses) == [1, 2, 3, 4, 5, 6]
    depth, epoch = divmod(min(losses, key=losses.get) - 1, 2)
    assert len(model.network.blocks) == depth + 1
    assert model.note.startswith(f"depth {depth + 1} at epoch {epoch + 1} ")


def test_a_covariate_at_the_readout_is_learnt_from(cohort):
    ids = cohort.patients.ids
    covariates = pd.DataFrame({"Age": 90 - cohort.outcomes["time_months"].reindex(ids) / 2})
    patients = replace(cohort.patients, tables={"covariates": covariates}, **chest_scans(ids, np.zeros(len(ids))))
    data = replace(cohort, patients=patients)
    without, given = (runner("lung-sage", SAGE | more, data).run(1, 1) for more in ({}, {"covariates": "age"}))
    assert auc(without.held_out.scores, data) < 0.75 < auc(given.held_out.scores, data)


def test_a_cpu_never_trains_the_resnet_in_bf16(cohort):
    pytest.importorskip("monai")
    auto, full = (runner("tumor-cnn", CNN | {"epochs": 1, "precision": name}, cohort) for name in ("auto", "fp32"))
    assert auto.run(1, 1).held_out.scores.equals(full.run(1, 1).held_out.scores)
    with pytest.raises(StudyError, match="only on a GPU"):
        runner("tumor-cnn", CNN | {"precision": "bf16"}, cohort).run(1, 1)


def test_a_crop_is_clipped_before_it_is_averaged_down():
    pytest.importorskip("monai")
    from models_ml.networks.lung.resnet import stacked

    crop = torch.zeros(2, 2, 4, dtype=torch.int16)
    crop[0, 0, 0], crop[1, 1, 3] = 3000, -80
    assert stacked([crop], 2).tolist() == [[[[400 / 8, -10]]]]


def test_only_patients_with_a_scan_are_scored(cohort):
    scanned = cohort.patients.only(cohort.patients.ids[20:])
    data = replace(cohort, patients=replace(cohort.patients, lungs=scanned.lungs, crops=scanned.crops))
    assert runner("lung-sage", SAGE, data).eligible.equals(scanned.ids)
    assert runner("tumor-cnn", CNN, data).eligible.equals(scanned.ids)


@pytest.mark.parametrize(
    ("learner", "oracle"),
    [
        ("svm", SVC(gamma=1 / 5)),
        ("tree", DecisionTreeClassifier(max_depth=3, min_samples_leaf=5, random_state=0)),
        ("knn", KNeighborsClassifier(15)),
    ],
)
def test_a_learner_kept_as_arrays_scores_as_scikit_learn_does(learner, oracle):
    x, new = np.random.default_rng(0).normal(size=(2, 80, 5))
    y = (x[:, 0] + x[:, 1] * x[:, 2] > 0).astype(int)
    fitted = LEARNERS[learner].fit(Problem(x, y, np.ones(80), ClassicalSettings(), seed=0))
    oracle.fit(x, y)
    expected = oracle.decision_function(new) if learner == "svm" else oracle.predict_proba(new)[:, 1]
    assert LEARNERS[learner].score(fitted, new) == pytest.approx(expected)


def test_validation_patients_choose_the_learner_and_the_final_model_has_everyone(cohort):
    """Those who live are within a ring, which no line can tell."""
    ids = cohort.patients.ids
    angle = np.random.default_rng(1).uniform(0, 2 * np.pi, len(ids))
    radius = np.where(cohort.outcomes["horizon"].reindex(ids) == "long", 1, 3)
    table = pd.DataFrame({"x": radius * np.cos(angle), "y": radius * np.sin(angle)}, ids)
    data = replace(cohort, patients=replace(cohort.patients, tables={"features/ring": table}))
    folds = runner("classical", {"features": "ring"}, data)
    model = folds.run(1, 1).model
    assert model.note.startswith("learner svm, chosen by validation AUC (svm 1.00, ")
    assert folds.finalise([model]).model.note.startswith("learner svm, chosen by mean validation AUC")
    final = runner("classical", {"features": "ring", "learner": "KNN"}, data).finalise([]).model
    assert len(final.fitted["points"]) == cohort.outcomes["horizon"].count()


@pytest.mark.parametrize(("learner", "used"), [("tree", "b"), ("lasso", "b"), ("svm", "ab")])
def test_a_sparse_learner_names_the_features_that_it_uses(learner, used, cohort):
    ids = cohort.patients.ids
    table = pd.DataFrame({"a": np.arange(len(ids)) % 2.0, "b": 1.0 * cohort.outcomes["time_months"].gt(60)}, ids)
    data = replace(cohort, patients=replace(cohort.patients, tables={"features/two": table}))
    assert runner("classical", {"features": "two", "learner": learner}, data).run(1, 1).model.used_variables() == {
        *used
    }


@pytest.mark.parametrize("learner", ["logistic", "svm"])
def test_the_cut_off_halves_new_patients_though_the_training_ones_are_fitted_too_well(learner, cohort):
    ids, rng = cohort.patients.ids, np.random.default_rng(0)
    new = pd.Index([f"N{number}" for number in range(200)])
    table = pd.DataFrame(rng.normal(size=(len(ids) + len(new), 500)), ids.append(new)).add_prefix("f")
    outcomes = cohort.outcomes.assign(horizon=np.where(rng.random(150) < 0.75, "short", "long"))
    data = replace(
        cohort, patients=Patients(table.index, {"features/wide": table}), outcomes=outcomes, external_ids=new
    )
    final = runner("classical", {"features": "wide", "learner": learner}, data).finalise([])
    assert 0.3 < (final.held_out.scores > final.scale.cutoff).mean() < 0.7
    assert 0.6 < final.scale.risk(final.held_out.scores).std() < 1.4


def test_features_that_do_not_vary_give_an_empty_model(cohort, tmp_path):
    tables = {"features/flat": pd.DataFrame({"a": 1.0}, cohort.patients.ids)}
    folds = runner("classical", {"features": "flat"}, replace(cohort, patients=replace(cohort.patients, tables=tables)))
    folds.finalise([folds.run(1, 1).model]).model.save(tmp_path)
    assert choose("classical", {"features": "flat"}).predictor.load(tmp_path).note.startswith("empty model")


def test_a_fold_with_one_label_is_refused(cohort):
    data = replace(cohort, outcomes=cohort.outcomes.replace({"horizon": {"long": None}}))
    with pytest.raises(StudyError, match=r"0 long to train on.*labels: \{horizon"):
        runner("classical", {"features": "signal"}, data).run(1, 1)


@pytest.mark.parametrize(
    ("plugin", "settings"), [("lung-sage", SAGE | {"epochs": 2}), ("classical", {"features": "signal"})]
)
def test_it_can_be_tuned_and_be_part_of_a_nomogram(plugin, settings, cohort):
    part = {"name": plugin, **settings}
    tuned = runner("tuned", {"model": part, "trials": 2}, cohort).run(1, 1).model
    assert set(tuned.chosen) == set(choose(plugin, settings).predictor.space)
    nomogram = runner(
        "nomogram", {"scores": part | {"epochs": 8} if "epochs" in part else part, "inner_folds": 2}, cohort
    )
    assert nomogram.run(1, 1).model.terms().set_index("variable").loc[f"{plugin} risk", "coefficient"] > 0

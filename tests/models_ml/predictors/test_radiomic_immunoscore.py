from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.svm import SVC

from models_ml.folds import FoldRunner
from models_ml.patients import Patients
from models_ml.predictors.immune.relief import Relief
from models_ml.predictors.immune.selection import feature_counts, select
from models_ml.predictors.svm import Svm
from models_ml.registry import choose
from tests.models_ml.cohorts import signal_cohort
from warehouse.errors import StudyError

PLUGIN = "radiomic-immunoscore"
QUICK = {"inner_folds": 3, "selection_folds": 3, "top_features": 8}


@pytest.fixture(scope="module")
def cohort():
    return signal_cohort(has_cells=False)


@pytest.fixture(scope="module")
def forty_four():
    return signal_cohort(44, has_cells=False)


def runner(data, plugin=PLUGIN, **settings):
    return FoldRunner(choose(plugin, settings).predictor, data, seed=0)


def with_tables(data, **tables):
    tables = data.patients.tables | {f"features/{name}": table for name, table in tables.items()}
    return replace(data, patients=replace(data.patients, tables=tables))


def lacking(data, name, ids):
    return with_tables(data, **{name: data.patients.tables[f"features/{name}"].drop(ids).reindex(data.patients.ids)})


def rows_of(result, kind):
    return result.details[result.details["kind"] == kind]


def margins(result):
    return rows_of(result, "immunoscore").set_index("patient_id")["value"]


def test_relief_on_four_patients():
    # Scaled to their ranges, the first feature is the class, and the second differs only within a class.
    relief = Relief(np.array([[0, 5], [0, 7], [10, 5], [10, 7.0]]), neighbours=1)
    assert relief.weights(np.array([False, False, True, True]), np.ones(4, bool)).tolist() == [1, -1]


def test_relief_finds_two_features_that_only_matter_together_and_ignores_unused_labels():
    x = np.random.default_rng(0).uniform(-1, 1, (200, 10))
    is_high, is_used = x[:, 3] * x[:, 7] > 0, np.arange(200) < 150
    relief = Relief(x, 10)
    weights = relief.weights(is_high, is_used)
    assert set(weights.argsort()[-2:]) == {3, 7}
    assert relief.weights(is_high ^ ~is_used, is_used).tolist() == weights.tolist()


@pytest.mark.parametrize(("kernel", "cost"), [("linear", 2 / 4), ("rbf", 2)])
def test_the_saved_svm_scores_as_scikit_learns_own(kernel, cost, tmp_path):
    x = np.random.default_rng(0).normal(size=(70, 4))
    is_high = x[:50, 0] + x[:50, 1] ** 2 > 1.5
    Svm.fit(x[:50], is_high, kernel, 2).save(tmp_path)
    svm = Svm.load(tmp_path, kernel)
    assert any(tmp_path.glob("patients*")) == (len(svm.vectors) > 1) == (kernel == "rbf")
    expected = SVC(C=cost, kernel=kernel, gamma=1 / 4, class_weight="balanced").fit(x[:50], is_high)
    assert svm.scores(x[50:]) == pytest.approx(expected.decision_function(x[50:]), abs=0.01)


def test_the_counts_end_at_what_was_kept():
    assert feature_counts(100).tolist() == [*range(1, 11), 12, 15, 19, 24, 30, 38, 48, 60, 75, 94, 100]
    assert feature_counts(1).tolist() == [1]


def test_on_noise_the_auc_by_number_of_features_is_not_flattered():
    fit, is_high, honest, flattered = partial(Svm.fit, kernel="linear", cost=1), np.arange(44) < 22, [], []
    choose_among = partial(select, is_high=is_high, fit=fit, top=10, neighbours=10, folds=4, seed=0)
    for seed in range(12):
        x = np.random.default_rng(seed).normal(size=(44, 2000))
        found = choose_among(x)
        honest.append(found.auc.mean())
        flattered.append(choose_among(x[:, found.ranked]).auc.mean())
    assert np.mean(honest) == pytest.approx(0.5, abs=0.07)
    assert np.mean(flattered) > 0.75  # Had all the patients ranked the features first.


def held_out_auc(data, seed, signal):
    fractions = data.patients.tables["features/immune"]
    contrast = fractions["cell type 0"] - fractions["cell type 1"]
    x = np.random.default_rng(seed).normal(size=(len(fractions), 2000))
    x[:, :6] += signal * (contrast / contrast.std()).to_numpy()[:, None]
    folds = runner(with_tables(data, radiomics=pd.DataFrame(x, fractions.index).add_prefix("f")), **QUICK)
    results = [folds.run(*key) for key in folds.folds]
    assert not any("empty" in result.model.note for result in results)
    is_high = pd.concat(map(margins, results)) > 0
    assert len(is_high) == 44
    assert 15 < is_high.sum() < 29
    risks = pd.concat(result.scale.risk(result.held_out.scores) for result in results)
    return roc_auc_score(is_high, risks[is_high.index])


def test_with_44_patients_and_2000_noise_features_the_held_out_auc_averages_one_half(forty_four):
    # One cohort's AUC has a standard deviation of about 0.1, so this is about 2.5 standard errors.
    assert np.mean([held_out_auc(forty_four, seed, 0) for seed in range(20)]) == pytest.approx(0.5, abs=0.06)


def test_with_six_of_those_features_planted_it_is_well_above(forty_four):
    assert np.mean([held_out_auc(forty_four, seed, 1.5) for seed in range(3)]) > 0.8


@pytest.mark.parametrize("leave_one_out", [False, True])
def test_the_label_is_the_folds_own_immunoscore_learnt_from_patients_without_scans_too(cohort, leave_one_out):
    data = lacking(cohort, "radiomics", cohort.patients.ids[1:60:2])
    found = margins(runner(data, **QUICK, leave_one_out=leave_one_out).run(1, 1))
    own = runner(data, "immunoscore", inner_folds=3, leave_one_out=leave_one_out).run(1, 1)
    expected = (own.held_out.scores - own.scale.cutoff) / own.scale.spread
    assert list(found.index) == [patient for patient in expected.index if patient in cohort.patients.ids[::2]]
    assert found.to_numpy() == pytest.approx(expected[found.index].to_numpy())


def test_patients_with_only_a_scan_are_scored(cohort, tmp_path):
    scan_only = cohort.patients.ids[40:]
    predictor = choose(PLUGIN, QUICK).predictor
    final = FoldRunner(predictor, lacking(cohort, "immune", scan_only), seed=0).finalise([])
    assert final.model.note.endswith("of 30 features, learnt from 20 high and 20 low ImmunoScores")
    assert rows_of(final, "immunoscore").empty
    final.model.save(tmp_path)
    tables = {name: cohort.patients.tables[name] for name in predictor.inputs_to_predict}
    new = Patients(scan_only, tables).only(scan_only)
    assert list(tables) == ["features/radiomics"]
    assert predictor.eligible(new).equals(scan_only)
    scores = predictor.load(tmp_path).predict(new).scores
    assert scores[cohort.external_ids].equals(final.held_out.scores)
    assert scores.corr(cohort.outcomes["time_months"]) < -0.5


def test_the_details_show_the_ranking_and_the_peak_that_were_used(cohort):
    result = runner(cohort, **QUICK).run(1, 1)
    count, ranking = int(rows_of(result, "chosen_count")["x"].item()), rows_of(result, "relief")
    assert rows_of(result, "auc").set_index("x")["value"].round(9).idxmax() == count
    assert ranking["x"].tolist() == list(range(1, 9))
    assert ranking["value"].is_monotonic_decreasing
    assert set(ranking["name"][:6]) == {f"texture {number}" for number in range(6)}
    assert result.model.used_variables() == set(ranking["name"][:count])


def test_the_cut_off_is_not_learnt_from_the_scores_that_the_svm_fitted(forty_four):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(49, 2000)), forty_four.patients.ids).add_prefix("f")
    data = with_tables(forty_four, radiomics=noise)
    final = runner(data, **QUICK).finalise([])
    trained_on = data.patients.only(final.references.index)
    is_high = final.model.label.margins(trained_on) > 0
    assert (
        roc_auc_score(is_high, final.references) < 0.7 < roc_auc_score(is_high, final.model.predict(trained_on).scores)
    )


def test_without_a_label_to_learn_it_ties_everyone_and_says_why(cohort, tmp_path):
    result = runner(cohort, screen_p=1e-30).run(1, 1)
    assert result.model.note == "empty model: no ImmunoScore to learn (no feature passed the screening)"
    result.model.save(tmp_path)
    assert set(choose(PLUGIN, {}).predictor.load(tmp_path).predict(cohort.patients).scores) == {0}
    few = runner(lacking(cohort, "radiomics", cohort.patients.ids[5:60]), **QUICK).finalise([])
    assert few.model.note.startswith("empty model: too few training patients have both a scan and an ImmunoScore")


def test_mistakes_are_named(cohort):
    apart = lacking(lacking(cohort, "radiomics", cohort.patients.ids[:30]), "immune", cohort.patients.ids[30:])
    with pytest.raises(StudyError, match="who have both radiomics and immune"):
        runner(apart).run(1, 1)
    with pytest.raises(StudyError, match="'immune' makes the label"):
        choose(PLUGIN, {"features": "immune"})


def test_inside_a_nomogram_or_a_search_the_label_still_has_the_patients_without_scans(cohort):
    # Those with scans have no events, so alone they would give no ImmunoScore.
    scanned = cohort.outcomes.index[~cohort.outcomes["event"]]
    data = lacking(cohort, "radiomics", cohort.outcomes.index.difference(scanned))
    search = {"model": {"name": PLUGIN, **QUICK}, "trials": 2}
    tuned = runner(data, "tuned", **search).finalise([])
    assert "learnt from" in tuned.model.note
    assert len(rows_of(tuned, "relief")) == 8
    parts = [{"name": "immunoscore", "inner_folds": 3}, {"name": PLUGIN, **QUICK}]
    nomogram = runner(data, "nomogram", scores=parts, inner_folds=2).finalise([]).model
    assert "learnt from" in nomogram.parts[1].model.note


def test_new_patients_of_a_nomogram_of_the_tuned_score_need_no_fractions():
    part = {"name": "tuned", "model": {"name": PLUGIN}}
    nomogram = choose("nomogram", {"scores": [part], "covariates": []}).predictor
    assert list(nomogram.inputs) == ["stage", "features/radiomics", "features/immune"]
    assert list(nomogram.inputs_to_predict) == ["stage", "features/radiomics"]


def test_a_study_with_no_external_patients_gets_a_final_model(cohort):
    final = runner(replace(cohort, external_ids=cohort.external_ids[:0]), **QUICK).finalise([])
    assert set(final.details["kind"]) == {"coefficient", "deviance", "chosen_penalty", "relief", "auc", "chosen_count"}

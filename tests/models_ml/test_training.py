import json
from pathlib import Path
from urllib.parse import unquote, urlparse

import pandas as pd
import pytest
from mlflow import MlflowClient

from models_ml.folds import FoldRunner
from models_ml.planning import named_models
from models_ml.registry import choose
from models_ml.study_data import load_study_data
from models_ml.tracking import Tracker
from models_ml.training import train_model
from tests.studies import query, succeed, value
from warehouse.build import build
from warehouse.study import Study


def test_predictions_are_of_held_out_and_external_patients_only(finished):
    predictions = query(
        finished,
        """
        select model, p.repeat, p.fold, role, cohort_role from patient_predictions p join patients using (patient_id)
        left join splits using (patient_id, endpoint, repeat, fold) where model = 'gin-topk'
        """,
    )
    development, external = (part for _, part in predictions.groupby("cohort_role"))
    assert set(development["role"]) == {"test"}
    assert development["repeat"].value_counts().to_dict() == {1: 60, 2: 60}
    assert len(external) == 12
    assert external["fold"].isna().all()
    assert value(finished, "select count(distinct tile_id) from cells") == value(
        finished,
        "select count(*) from tile_predictions join runs using (run_id) where model = 'gin-topk' and repeat = 1",
    )


@pytest.mark.parametrize("model", ["gcn-sag-ternary", "clinical"])
def test_the_stored_final_model_gives_the_scores_that_sql_reports(finished, model):
    run = query(finished, f"from runs where model = '{model}'").iloc[0]
    predictor = choose(run["plugin"], json.loads(run["settings"])).predictor
    with Study(finished).connect() as connection:
        data = load_study_data(connection, predictor.inputs, "os")
    final = predictor.load(finished / "runs" / run["run_id"] / "final" / "model")
    reported = query(finished, f"from patient_predictions where model = '{model}' and fold is null").set_index(
        "patient_id"
    )
    expected = final.predict(data.patients.only(data.external_ids)).scores.to_dict()
    assert reported["score"].to_dict() == pytest.approx(expected, abs=1e-6)


def test_mlflow_has_a_child_for_each_fold_and_keeps_its_weights_after_a_move(moved):
    client = MlflowClient(Tracker(Study(moved)).uri)
    run = query(moved, "from runs where model = 'gin-topk'").iloc[0]
    parent = client.get_run(run["run_id"])
    assert parent.data.params["width"] == "16"
    assert parent.data.tags["data_fingerprint"] == run["data_fingerprint"]
    c_index = value(moved, "select c_index from model_comparison where model = 'gin-topk' and cohort = 'simulated'")
    assert parent.data.metrics["c_index"] == c_index

    children = client.search_runs(["0"], f"tags.mlflow.parentRunId = '{run['run_id']}'")
    assert [child.info.status for child in children] == ["FINISHED"] * 6
    assert [point.step for point in client.get_metric_history(children[0].info.run_id, "validation_loss")] == [1, 2, 3]
    assert Path(unquote(urlparse(children[0].info.artifact_uri).path)).is_relative_to(moved)
    assert "model/network_1.safetensors" in [
        item.path for item in client.list_artifacts(children[0].info.run_id, "model")
    ]


def test_the_first_fold_alone_repeats_that_fold_of_the_full_run(moved):
    succeed("train", "--first-fold", "--study", moved)
    sql = "select patient_id, risk, grade from patient_predictions where model = 'gin-topk' and {} order by all"
    again = query(moved, sql.format("is_current and fold is not null"))
    pd.testing.assert_frame_equal(
        again, query(moved, sql.format("not is_current and repeat = 1 and fold = 1")), check_exact=True
    )
    assert value(moved, "select n from model_comparison where model = 'gin-topk' and cohort = 'simulated'") == len(
        again
    )


def test_an_interrupted_run_resumes_at_its_first_unfinished_fold(moved, monkeypatch):
    study, ran, run_fold = Study(moved), [], FoldRunner.run
    choice = named_models(study.config, ["clinical"], {})[0]

    def interrupted_once(self, repeat, fold, *hooks):
        ran.append((repeat, fold))
        if len(ran) == 3:
            raise KeyboardInterrupt
        return run_fold(self, repeat, fold, *hooks)

    monkeypatch.setattr(FoldRunner, "run", interrupted_once)
    monkeypatch.setattr("models_ml.execution.tasks.SHORT_SECONDS", 3600)  # Another process would not be interrupted.
    with pytest.raises(KeyboardInterrupt):
        train_model(study, choice, "os")
    assert len(list(study.runs.iterdir())) == 5
    run_id = train_model(study, choice, "os")
    assert ran == [(1, 1), (1, 2), (1, 3), (1, 3), (2, 1), (2, 2), (2, 3)]

    build(study)
    assert value(moved, "select run_id from runs where model = 'clinical' and is_current") == run_id
    assert (
        value(
            moved, "select count(distinct (repeat, patient_id, risk)) from patient_predictions where model = 'clinical'"
        )
        == 2 * 72 + 12
    )

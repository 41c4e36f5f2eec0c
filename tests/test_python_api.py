"""What the methods pass on to the commands' steps. tests/cli/test_analyses.py runs them on a real study."""

import pytest

import oncomart
from models_ml.execution.placement import chosen_cluster


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "study.yml").touch()
    return tmp_path


@pytest.mark.parametrize(
    ("method", "step"),
    [
        ("build", "cli.workflow.build_with_scores"),
        ("train", "cli.workflow.train"),
        ("tune", "cli.workflow.tune"),
        ("run", "cli.workflow.run"),
        ("ablate", "cli.analyses.ablate"),
        ("predict", "cli.analyses.predict"),
    ],
)
def test_tasks_go_to_the_studys_cluster(folder, monkeypatch, method, step):
    class Cluster:
        def __init__(self, *settings):
            self.settings = settings

        def close(self):
            seen.append("closed")

    seen = []
    monkeypatch.setattr("warehouse.extras.find_spec", bool)
    monkeypatch.setattr("models_ml.execution.cluster.Cluster", Cluster)
    monkeypatch.setattr(step, lambda *_: seen.append(chosen_cluster.get().settings))
    monkeypatch.setattr(oncomart.Study, "sql", lambda *_: None)
    call = getattr(oncomart.Study(folder, ray="127.0.0.1:6379", gpus_per_task=0.5), method)
    call() if method == "build" else call("x")
    assert seen == [("127.0.0.1:6379", 0.5), "closed"]


def test_a_misspelt_file_of_new_patients_is_named(folder):
    with pytest.raises(oncomart.StudyError, match=r"no argument 'scan'\. Did you mean 'scans'"):
        oncomart.Study(folder).predict("lung-sage", scan="new/*.nii.gz")

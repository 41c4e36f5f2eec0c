import pytest

from cli.console import print_models
from models_ml.outside import load_plugins
from models_ml.registry import PLUGINS, choose
from tests.documented import python_examples
from warehouse.errors import StudyError

SAGE, HISTOGRAM = python_examples("plugins.md")


@pytest.fixture(autouse=True)
def _unload():
    yield
    load_plugins(None)


def load(folder, code):
    (folder / "plugins").mkdir(exist_ok=True)
    (folder / "plugins" / "mine.py").write_text(code)
    load_plugins(folder)


def test_models_lists_a_studys_plugins_and_another_study_does_not_get_them(tmp_path, capsys):
    assert len(SAGE.splitlines()) < 40
    load(tmp_path, SAGE + HISTOGRAM)
    print_models()
    listed = capsys.readouterr().out
    assert all(text in listed for text in ("sage: Tiles vote through GraphSAGE.", "layers=2", "histogram (extractor)"))
    load_plugins(tmp_path / "other")
    assert "sage" not in PLUGINS


def test_an_installed_package_adds_a_model_by_its_entry_point(tmp_path, monkeypatch):
    (tmp_path / "their_models.py").write_text(SAGE)
    (info := tmp_path / "theirs-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[oncomart.plugins]\ntheir-sage = their_models:Sage\n")
    monkeypatch.syspath_prepend(tmp_path)
    load_plugins(None)
    assert choose("their-sage", {"layers": "3"}).settings["layers"] == 3


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\nimport nothing_at_all", "mine.py, line 2 cannot be loaded. ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("x = 1", "has no plugin"),
        (SAGE.replace('"sage"', '"stage"'), "already a plugin called 'stage'"),
        (SAGE.replace("def module", "def other"), "must define 'module'"),
    ],
    ids=range(5),
)
def test_a_broken_plugin_gets_one_message(tmp_path, code, message):
    with pytest.raises(StudyError, match=message):
        load(tmp_path, code)


def test_a_module_that_does_not_pool_is_refused(tmp_path):
    load(tmp_path, SAGE.replace("global_mean_pool(cells, data.batch)", "cells"))
    predictor = choose("sage", {}).predictor
    with pytest.raises(StudyError, match=r"shape \(2, 2\), not \(6, 2\)"):
        predictor.network(predictor.architecture(4, 2))

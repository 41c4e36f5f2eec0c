import pandas as pd
import pytest

from models_ml.extraction import run_extractors
from models_ml.measuring import how_measured, require_measured_alike
from models_ml.outside import load_plugins
from tests.studies import write_study
from warehouse.config.tables import extracted_table
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory, require_loaded
from warehouse.study import Study

CODE = """
from models_ml.extractors.plugin import Extractor

class Scaled(Extractor):
    name = "scaled"

    class Settings(Extractor.Settings):
        factor: float = 1

    def extract(self, path):
        with (path.parents[2] / "calls").open("a") as calls:
            print(path.stem, file=calls)
        return {path.parent.name: float(path.read_text()) * self.settings.factor}
"""


@pytest.fixture(autouse=True)
def _unload():
    yield
    load_plugins(None)


def study_with(folder, files=None, code=CODE, **settings):
    for name, text in (files or {}).items():
        (folder / "files" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "files" / f"{name}.txt").write_text(text)
    (folder / "plugins").mkdir(exist_ok=True)
    (folder / "plugins" / "mine.py").write_text(code)
    load_plugins(folder)
    return Study(write_study(folder, cells=0, extractors=[{"name": "scaled", "path": "files/*/*.txt"} | settings]))


def extracted(study):
    """The table, and the files that were read for it."""
    (study.root / "calls").write_text("")
    run_extractors(study)
    table = pd.read_parquet(study.root / extracted_table("scaled")).set_index("patient_id")
    return table.to_dict(), (study.root / "calls").read_text().split()


def test_only_a_change_of_file_folder_setting_or_code_is_extracted_again(tmp_path):
    study, table = study_with(tmp_path, {"a/P1": "1", "a/P2": "2"}), tmp_path / extracted_table("scaled")
    assert extracted(study) == ({"a": {"P1": 1, "P2": 2}}, ["P1", "P2"])
    written = table.stat().st_mtime_ns
    assert extracted(study)[1] == []
    assert table.stat().st_mtime_ns == written
    table.unlink()
    assert extracted(study) == ({"a": {"P1": 1, "P2": 2}}, [])
    assert extracted(study_with(tmp_path, {"a/P2": "3"})) == ({"a": {"P1": 1, "P2": 3}}, ["P2"])
    (tmp_path / "files/a/P1.txt").unlink()
    assert extracted(study) == ({"a": {"P2": 3}}, [])
    (tmp_path / "files/a").rename(tmp_path / "files/b")
    assert extracted(study) == ({"b": {"P2": 3}}, ["P2"])
    assert extracted(study_with(tmp_path, factor=2)) == ({"b": {"P2": 6}}, ["P2"])
    assert extracted(study_with(tmp_path, code=CODE.replace(" * ", " + "), factor=2)) == ({"b": {"P2": 5}}, ["P2"])


def test_plain_dbt_notices_a_changed_file(tmp_path):
    extracted(study := study_with(tmp_path, {"a/P1": "1"}))
    Inventory(study).mark_loaded()
    require_loaded(study)
    with pytest.raises(StudyError, match="run oncomart build"):
        require_loaded(study_with(tmp_path, {"a/P1": "22"}))


def test_a_patients_files_are_averaged_in_any_letter_case(tmp_path):
    code = CODE + "\n    def patient(self, path):\n        return path.stem[:2]"
    assert extracted(study_with(tmp_path, {"a/P1x": "1", "a/p1y": "2"}, code))[0] == {"a": {"P1": 1.5}}


def test_a_file_of_nobody_is_not_dropped(tmp_path):
    code = CODE + "\n    def patient(self, path):\n        return {'x': 'P1'}.get(path.stem)"
    with pytest.raises(StudyError, match=r"files/a/y.txt: Scaled failed on it.*names nobody"):
        extracted(study_with(tmp_path, {"a/x": "1", "a/y": "2"}, code))


def test_all_files_that_fail_are_named_and_the_others_are_kept(tmp_path):
    with pytest.raises(StudyError, match=r"2 of 3 files.*\n  files/a/P1.txt: Scaled failed.*\n  files/a/P3"):
        extracted(study_with(tmp_path, {"a/P1": "one", "a/P2": "2", "a/P3": ""}))
    assert extracted(study_with(tmp_path, {"a/P1": "1", "a/P3": "3"}))[1] == ["P1", "P3"]


@pytest.mark.parametrize("change", [{"factor": 2}, {"code": CODE.replace(" * ", " + ")}])
def test_new_patients_are_not_measured_with_other_code_or_settings(tmp_path, change):
    recorded = how_measured(study_with(tmp_path), ["features/scaled"])
    require_measured_alike(study_with(tmp_path, path="moved/*"), ["features/scaled"], recorded)
    with pytest.raises(StudyError, match="`extractors > scaled` in study"):
        require_measured_alike(study_with(tmp_path, **change), ["features/scaled"], recorded)

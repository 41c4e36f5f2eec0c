import pytest

from models_ml.extraction import run_extractors
from models_ml.extractors import scan_extraction
from tests.studies import edit_csv, load_raw, write_study
from warehouse.loading.scans import plan_scans
from warehouse.storage import write_json
from warehouse.study import Study


@pytest.fixture
def extract(tmp_path, monkeypatch):
    """Runs the extractors, with a mask's text as its measurement. Returns what they did."""
    pytest.importorskip("SimpleITK")
    done = []

    def measure(folder, files, mask, labels, settings):
        done.append(mask.stem)
        write_json(folder / "features.json", {"size": float(mask.read_text()) * settings.bin_width})

    def run(**settings):
        done.clear()
        if settings:
            write_study(tmp_path, cells=0, scans=[{"path": "ct", "masks": "seg"}], **settings)
        run_extractors(Study(tmp_path))
        return done

    monkeypatch.setattr(scan_extraction, "_measure", measure)
    monkeypatch.setattr(scan_extraction, "plan_scans", lambda *given: done.append("paired") or plan_scans(*given))
    for number, name in enumerate(["ct/P1", "ct/P2", "seg/P1", "seg/P2"]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / f"{name}.nii").write_text(str(number))
    assert run(radiomics={"bin_width": 1}) == ["paired", "P1", "P2"]
    return run


def test_scans_are_paired_again_only_after_a_change(tmp_path, extract):
    assert extract() == []
    (tmp_path / "seg/P2.nii").write_text("7")
    assert extract() == ["paired", "P2"]
    edit_csv(tmp_path / "clinical.csv", lambda frame: frame.replace("P2", "Q2"))
    assert extract() == ["paired"]
    assert extract(radiomics={"bin_width": 2}) == ["paired", "P1", "P2"]
    assert extract() == []


def test_a_deleted_result_is_measured_again(tmp_path, extract):
    next(tmp_path.glob(".oncomart/radiomics/*/features.json")).unlink()
    assert len(extract()) == 2
    assert load_raw(tmp_path)["patient_values"].set_index("patient_id")["value"].to_dict() == {"P1": 2, "P2": 3}

import pytest

from models_ml.extraction import run_extractors
from tests.slides import draw, grid, save
from tests.studies import load_raw, write_study
from warehouse.errors import StudyError
from warehouse.loading.inventory import Inventory
from warehouse.loading.slides import companions
from warehouse.study import Study


def study_with(folder, names=("P1", "P2"), **entry):
    write_study(folder, cells=0, slides=[{"path": "slides", "min_nuclei": 10} | entry])
    for number, name in enumerate(names):
        save(folder / "slides" / f"{name}.png", draw(grid()[number:]), 0.5)
    return folder


def test_an_unreadable_slide_is_named_and_the_others_are_not_redone(tmp_path):
    study_with(tmp_path, ("P1", "P2", "P3"))
    broken = tmp_path / "slides" / "P2.png"
    whole = broken.read_bytes()
    broken.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(StudyError, match=r"1 of 3 slides.*\n  slides/P2.png: it is damaged"):
        run_extractors(Study(tmp_path))
    done = {path: path.stat().st_mtime_ns for path in tmp_path.glob(".oncomart/nuclei/*/*.parquet")}
    assert len(done) == 2
    broken.write_bytes(whole)
    run_extractors(Study(tmp_path))
    assert done == {path: path.stat().st_mtime_ns for path in done}
    assert sorted(path.name for path in tmp_path.glob("report/overlays/*")) == [f"P{n}.overlay.jpg" for n in (1, 2, 3)]
    images = load_raw(tmp_path)["images"]
    assert images.set_index("patient_id")["cell_count"].to_dict() == {"P1": 100, "P2": 99, "P3": 98}


def test_folds_blank_slides_and_strangers_are_counted(tmp_path):
    study_with(tmp_path, ("P1", "nobody"))
    save(tmp_path / "slides" / "P2.png", draw([], glass=(-1, 999)), 0.5)
    save(tmp_path / "slides" / "P3.png", draw([*grid()[:50], (150, 150, 14, 12)]), 0.5)
    run_extractors(Study(tmp_path))
    images = load_raw(tmp_path)["images"].set_index("image_id")
    assert images.loc["P3", ["cell_count", "filtered_count"]].tolist() == [50, 1]
    assert images["excluded_because"].dropna().index.tolist() == ["P2", "nobody"]


def test_a_slide_without_regions_is_refused_unless_they_are_optional(tmp_path):
    study_with(tmp_path, regions="slides/*_mask.png")
    save(tmp_path / "slides" / "P1_mask.png", (draw([], glass=(100, 999))[..., 1] > 200).astype("uint8"))
    with pytest.raises(StudyError, match=r"has the name of the slide 'slides/P2\.png'"):
        run_extractors(Study(tmp_path))
    run_extractors(Study(study_with(tmp_path, regions="slides/*_mask.png", regions_optional=True)))
    assert load_raw(tmp_path)["images"]["cell_count"].tolist() == [50, 99]


def test_without_the_extra_the_install_line_is_printed(tmp_path, monkeypatch):
    monkeypatch.setattr("warehouse.extras.find_spec", lambda name: None)
    with pytest.raises(StudyError, match=r"pip install 'oncomart\[slides\]'"):
        run_extractors(Study(study_with(tmp_path)))


def test_a_slide_is_known_by_all_its_files(tmp_path):
    """MIRAX keeps the pixels in a folder, and only a thumbnail in the file that is named."""
    write_study(tmp_path, cells=0, slides=[{"path": "*.mrxs"}])

    def tables(**pixels):
        for name, text in pixels.items():
            (tmp_path / name).mkdir(exist_ok=True)
            (tmp_path / name / "Data0000.dat").write_text(text)
            (tmp_path / f"{name}.mrxs").touch()
        return [slide.nuclei for slide in Inventory(Study(tmp_path)).slides]

    first, second = tables(P1="a", P2="b")
    assert first != second
    assert [table in (first, second) for table in tables(P2="c")] == [True, False]


def test_a_slide_of_several_files_takes_its_own_along(tmp_path):
    for name in ("a.mrxs", "a/Data0000.dat", "b.mrxs", "c.jpg", "c (1,0).jpg", "d.jpg", "1.dcm", "2.DCM", "e.svs"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "c.vms").write_text("[Virtual Microscope Specimen]\nImageFile=c.jpg\nImageFile(1,0)=c (1,0).jpg\n")
    found = {
        name: [path.name for path in companions(tmp_path / name)] for name in ("a.mrxs", "c.vms", "1.dcm", "e.svs")
    }
    assert found == {"a.mrxs": ["a"], "c.vms": ["c (1,0).jpg", "c.jpg"], "1.dcm": ["2.DCM"], "e.svs": []}

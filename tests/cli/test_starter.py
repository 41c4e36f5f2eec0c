import pytest

from cli.demo.study import write_demo
from cli.starter import start_study
from tests.studies import cell_frame, clinical_frame, load_raw
from warehouse.errors import StudyError
from warehouse.study import Study


def state(folder, key, text):
    path = folder / "study.yml"
    path.write_text(path.read_text().replace(f"{key}:  # STATE", f"{key}: {text}  #"))


def test_halo_files_need_only_their_pixel_size(tmp_path, monkeypatch, capsys):
    write_demo(tmp_path / "it's [mine]", patients=12, cells=100)
    monkeypatch.chdir(tmp_path)
    start_study(tmp_path / "study", next(tmp_path.glob("*/*.xlsx")).relative_to(tmp_path), "it's [mine]/cells/*.csv")
    assert capsys.readouterr().out.count("  line ") == 1
    with pytest.raises(StudyError, match="microns_per_pixel"):
        load_raw(tmp_path / "study")

    state(tmp_path / "study", "microns_per_pixel", 0.5)
    raw = load_raw(tmp_path / "study")
    assert (len(raw["patients"]), len(raw["images"]), len(raw["measurements"])) == (12, 12, 35)
    cohort = Study(tmp_path / "study").config.clinical[0]
    assert (cohort.endpoints["os"].event_values, cohort.endpoints["os"].unit) == (["deceased"], "months")
    assert (cohort.stage.group, [each.column for each in cohort.covariates]) == ("Stage", ["Age", "Sex"])


def test_what_cannot_be_seen_is_asked_for(tmp_path, capsys):
    clinical_frame().rename(columns={"months": "time"}).assign(status=[1, 2] * 3).to_csv(
        tmp_path / "c.csv", index=False
    )
    cell_frame().to_csv(tmp_path / "core 1.csv", index=False)
    start_study(tmp_path, tmp_path / "c.csv", str(tmp_path / "*.csv"))
    asked = [
        line.split(", ")[1].split(":")[0] for line in capsys.readouterr().out.splitlines() if line.startswith("  line")
    ]
    assert asked == ["unit", "event_values", "censored_values", "microns_per_pixel", "samples"]


@pytest.mark.parametrize(
    ("cohort", "counts"), [("lung_vectra", (153, 89, 761, 879_694)), ("breast_basel_imc100", (100, 29, 100, 285_851))]
)
def test_real_cohorts_load_from_init_and_one_edit(tmp_path, public_data, cohort, counts):
    folder = public_data / "cells" / cohort
    start_study(tmp_path, folder / "clinical.csv", str(folder / "cells.parquet"))
    state(tmp_path, "microns_per_pixel", 1)
    raw = load_raw(tmp_path)
    assert (
        len(raw["patients"]),
        raw["outcomes"]["event"].sum(),
        len(raw["images"]),
        raw["images"]["cell_count"].sum(),
    ) == counts

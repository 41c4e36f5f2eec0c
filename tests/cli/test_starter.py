import anndata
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


def test_a_gdc_table_needs_no_edit(tmp_path):
    header = "case_id case_submitter_id days_to_death vital_status days_to_last_follow_up treatment_type"
    rows = ["u1 A 300 Dead 20", "u2 B '-- Alive 500", "u3 C '-- Not_Reported 40"]
    lines = [header, *(f"{row} {treatment}" for row in rows for treatment in ("drug", "radiation"))]
    (tmp_path / "clinical.tsv").write_text("\n".join(lines).replace(" ", "\t").replace("Not_", "Not "))
    start_study(tmp_path, tmp_path / "clinical.tsv", None)
    outcomes = load_raw(tmp_path)["outcomes"]
    assert outcomes["patient_id"].tolist() == ["A", "B", "C"]
    assert outcomes["event"].tolist() == [True, False, None]
    assert outcomes["time"].fillna(outcomes["censored_time"]).tolist()[:2] == [300, 500]


def test_dates_and_further_endpoints_are_proposed(tmp_path):
    (tmp_path / "c.csv").write_text(
        "Patient,Date of surgery,Last visit,Status,DFS (months),DFS status\n"
        "a,13.01.2020,23.01.2020,dead,0.2,recurred\nb,01.02.2020,03.02.2020,alive,0.1,no recurrence\n"
    )
    start_study(tmp_path, tmp_path / "c.csv", None)
    assert load_raw(tmp_path)["outcomes"][["endpoint", "time", "event"]].to_numpy().tolist() == [
        ["os", 10, True],
        ["os", 2, False],
        ["dfs", 0.2, True],
        ["dfs", 0.1, False],
    ]


@pytest.mark.parametrize("header", ["Censored", "Status (1=alive; 0=dead)"])
def test_codes_that_may_be_reversed_are_not_proposed(tmp_path, capsys, header):
    clinical_frame().drop(columns="status").assign(**{header: [0, 1] * 3}).to_csv(tmp_path / "c.csv", index=False)
    start_study(tmp_path, tmp_path / "c.csv", None)
    assert "event_values: the statuses that are events; the file has '0' (3)" in capsys.readouterr().out


def test_an_inform_folder_is_narrowed_to_its_cell_tables(tmp_path):
    clinical_frame().to_csv(tmp_path / "c.csv", index=False)
    (tmp_path / "export").mkdir()
    cells = cell_frame().rename(columns={"x": "Cell X Position", "y": "Cell Y Position"})
    cells = cells.assign(**{"Sample Name": "f.im3", "Slide ID": "P2", "Entire Cell Area (square microns)": 50})
    for name in ("f_cell_seg_data.txt", "f_cell_seg_data_summary.txt", "f_binary_seg_maps.tif"):
        cells.to_csv(tmp_path / "export" / name, sep="\t", index=False)
    start_study(tmp_path, tmp_path / "c.csv", str(tmp_path / "export"))
    assert load_raw(tmp_path)["images"][["patient_id", "cell_count"]].to_numpy().tolist() == [["P2", 120]]


@pytest.mark.parametrize(
    ("name", "edits", "patients", "deaths"),
    [
        ("tcga_stad_clinical/data_clinical_patient.txt", {}, 440, 171),
        ("tcga_stad_clinical/cbioportal_web_export_clinical_data.tsv", {}, 440, 171),
        ("tcga_stad_clinical/nationwidechildrens.org_clinical_patient_stad.txt", {}, 443, 87),
        ("tcga_stad_cibersort/iobr_stad_clinical_cibersort.csv", {"unit": "months"}, 374, 148),
        ("acrg_gse62254/iobr_acrg_clinical_cibersort.csv", {"unit": "months"}, 300, 152),
        ("acrg_gse62254/pheno_data_ACRG.csv", {"event_values": [2, 3, 4], "censored_values": [0, 1, 5]}, 300, 152),
        ("cheng_kirc_morphology/clinical.csv", {"unit": "days"}, 410, 135),
        ("gse26901/clinical.csv", {"unit": "months"}, 109, 55),
        ("nsclc_radiogenomics/NSCLCR01*.csv", {"start": "CT Date"}, 211, 63),
        ("nsclc_radiomics_lung1/Lung1.clinical.csv", {"unit": "days"}, 422, 244),
        ("nsclc_radiomics_lung1/pyradiomics_features.parquet", {"unit": "days"}, 421, 373),
    ],
)
def test_real_clinical_tables_load_from_init(tmp_path, public_data, name, edits, patients, deaths):
    start_study(tmp_path, next((public_data / "omics").glob(name)), None)
    for key, text in edits.items():
        state(tmp_path, key, text)
    raw = load_raw(tmp_path)
    assert (len(raw["patients"]), raw["outcomes"].query("endpoint == 'os'")["event"].sum()) == (patients, deaths)


def test_anndata_with_its_coordinates_in_obs(tmp_path):
    clinical_frame().to_csv(tmp_path / "c.csv", index=False)
    cells = cell_frame().rename(columns={"x": "cell_x", "y": "cell_y"}, index=str).assign(donor="P3")
    anndata.AnnData(cells[["CD8"]], cells.drop(columns="CD8")).write_h5ad(tmp_path / "all.h5ad")
    start_study(tmp_path, tmp_path / "c.csv", str(tmp_path / "all.h5ad"))
    state(tmp_path, "microns_per_pixel", 1)
    raw = load_raw(tmp_path)
    assert raw["images"][["patient_id", "cell_count"]].to_numpy().tolist() == [["P3", 120]]
    assert raw["measurements"]["feature"].tolist() == ["CD8", "cell_type"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("tcga_stad_clinical/liu2018*.xlsx", "row 216, column 'Days to last known alive': -9"),
        ("cheng_kirc_morphology/nationwide*.txt", "row 540, column 'last_contact_days_to': -2"),
        ("tcga_stad_clinical/data_clinical_sample.txt", "state .*`event`"),
    ],
)
def test_real_tables_with_negative_times_or_no_outcome_are_refused(tmp_path, public_data, name, message):
    start_study(tmp_path, next((public_data / "omics").glob(name)), None)
    with pytest.raises(StudyError, match=message):
        load_raw(tmp_path)


def test_yes_under_disease_free_is_not_guessed_to_be_the_event(tmp_path):
    frame = clinical_frame().assign(**{"DFS months": 7.5, "Disease free": ["yes", "no"] * 3})
    frame.to_csv(tmp_path / "c.csv", index=False)
    start_study(tmp_path, tmp_path / "c.csv", None)
    assert "#   event: Disease free" in (tmp_path / "study.yml").read_text()
    assert Study(tmp_path).config.endpoints == ["os"]

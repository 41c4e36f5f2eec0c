import pandas as pd
import pytest

from tests.sql import run_models
from tests.studies import OS, load_raw, write_study
from warehouse.errors import StudyError
from warehouse.loading.raw_tables import SCHEMAS
from warehouse.tables import typed

TABLE = "id,months,status,grade,age\na,1,dead,G1,40\nb,2,alive,g2,65\nc,3,dead,G3,80\nd,4,dead,GX,\n"
FEATURES = [{"name": "f", "path": "f.csv", "patient": "pid"}]


def load(folder, content, features=None, **cohort):
    write_study(folder, cells=0, cohort=cohort, **({"features": FEATURES} if features else {}))
    (folder / "clinical.csv").write_text(content)
    (folder / "f.csv").write_text(features or "")
    return load_raw(folder)


def built(raw, *models):
    return run_models(models, {f"raw_{name}": typed(frame, SCHEMAS[name]) for name, frame in raw.items()})[models[-1]]


def test_a_composite_endpoint_ends_at_its_first_event(tmp_path):
    relapse = {"time": "days", "unit": "days", "event": "relapse", "event_values": 1, "censored_values": 0}
    endpoints = {"dfs": {"first_of": [relapse | {"unknown_values": 2}, "os"]}, "os": OS}
    rows = {
        "relapse first,20,dead,487,1": (True, 16),
        "death alone,20,dead,,0": (True, 20),
        "death after the last scan,20,dead,487,0": (True, 20),
        "neither,20,alive,487,0": (False, 16),
        "neither with one time,20,alive,,0": (False, 20),
        "undated relapse,20,dead,,1": (True, None),
        "unknown relapse,20,dead,,2": (None, 20),
    }
    raw = load(tmp_path, "\n".join(["id,months,status,days,relapse", *rows]), endpoints=endpoints)
    found = built(raw, "stg_outcomes").query("endpoint == 'dfs'").set_index("patient_id")[["event", "time_months"]]
    found = found.astype(object).where(found.notna(), None)
    assert {row: tuple(found.loc[row.split(",")[0]]) for row in rows} == rows


def test_the_living_can_have_their_own_column_of_dates(tmp_path):
    dates = {"time": "", "unit": "", "start": "op", "end": "died", "censored_end": "seen"}
    content = "id,status,op,died,seen\na,dead,1/31/2020,2/10/2020,2/1/2020\nb,alive,1/1/2020,N/A,1/3/2020\n"
    outcomes = load(tmp_path, content, endpoints={"os": OS | dates})["outcomes"]
    assert outcomes["time"].fillna(outcomes["censored_time"]).tolist() == [10, 2]


@pytest.mark.parametrize(
    ("include", "kept"),
    [
        ({"grade": ["G1", "G2"]}, "ab"),
        ({"grade": {"not": "GX"}}, "abc"),
        ({"age": {"min": 65}}, "bc"),
        ({"age": {"max": 65}, "status": "dead"}, "a"),
    ],
)
def test_include_filters_patients_and_lists_the_rest(tmp_path, include, kept):
    raw = load(tmp_path, TABLE, include=include)
    assert "".join(raw["patients"]["patient_id"]) == kept
    assert set(raw["left_out"]["patient_id"]) == set("abcd") - set(kept)


def test_include_can_choose_among_a_patients_rows(tmp_path):
    raw = load(tmp_path, "id,months,status,visit\na,1,lost,1\na,9,dead,2\n", include={"visit": 2})
    assert (raw["outcomes"]["time"].tolist(), len(raw["left_out"])) == ([9], 0)


@pytest.mark.parametrize(
    ("covariate", "expected"),
    [
        ({"groups": {"low": ["G1", "G2"], "high": "G3"}, "unknown_values": "GX"}, ["low 1", "low 1", "high 2"]),
        ({"groups": {"x": ["G1", "G2"], "y": ["G3", "GX"]}, "reference": "y"}, ["x 2", "x 2", "y 1", "y 1"]),
        ({"reference": "G3", "unknown_values": "GX"}, ["G1 2", "g2 3", "G3 1"]),
        ({"column": "age", "groups": {"young": {"max": 64}, "old": {"min": 65}}}, ["young 1", "old 2", "old 2"]),
    ],
)
def test_covariates_are_regrouped_with_a_reference(tmp_path, covariate, expected):
    found = built(load(tmp_path, TABLE, covariates=[{"column": "grade"} | covariate]), "covariates")
    found = found.dropna(subset="level_order").sort_values("patient_id")
    assert [f"{row.value_text} {row.level_order:.0f}" for row in found.itertuples()] == expected


@pytest.mark.parametrize(
    ("cohort", "message"),
    [
        ({"include": {"grade": ["G1", "G4"]}}, "no row of clinical.csv has 'G4'"),
        ({"include": {"age": {"min": 99}}}, "no row of clinical.csv meets"),
        (
            {"covariates": {"column": "grade", "groups": {"low": ["G1", "G2"]}}},
            "row 4, column 'grade': 'G3' is in none",
        ),
        ({"covariates": {"column": "age", "groups": {"a": {"max": 65}, "b": {"min": 65}}}}, "'65' is in more than one"),
        ({"covariates": {"column": "grade", "reference": "G0"}}, "no level 'G0'"),
        ({"endpoints": {"os": OS, "dfs": {"first_of": ["os", "rfs"]}}}, "no simple endpoint 'rfs'"),
        ({"expectations": {"type": "column_values_to_be_betwen", "column": "age"}}, "Did you mean"),
        ({"expectations": {"type": "column_values_to_be_between", "column": "age", "min": 1}}, "of 'age'"),
        (
            {"expectations": {"type": "expect_column_values_to_be_between", "column": "Age", "max_value": 70}},
            r"expects 'Age' values to be between \(max_value 70\).*\n  clinical.csv, row 4, column 'Age': 80\n",
        ),
        (
            {"expectations": {"type": "column_values_to_be_in_set", "column": "age", "value_set": [40, 65]}},
            r"fails at:\n  clinical.csv, row 4, column 'age': 80\nCorrect",
        ),
        ({"expectations": {"type": "column_values_to_not_be_null", "column": "age"}}, "row 5, column 'age': empty"),
        ({"expectations": {"type": "column_mean_to_be_between", "column": "months", "min_value": 3}}, "has 2.5"),
        ({"expectations": {"type": "column_values_to_be_between", "column": "grade", "min_value": 3}}, "do not fit"),
    ],
)
def test_a_mistake_is_named(tmp_path, cohort, message):
    with pytest.raises(StudyError, match=message):
        load(tmp_path, TABLE, **cohort)


def test_a_users_expectation_that_holds_is_recorded(tmp_path):
    expectation = {"type": "column_values_to_not_be_null", "column": "age", "mostly": 0.7}
    checks = load(tmp_path, TABLE, expectations=expectation)["checks"]
    assert checks["requirement"].iloc[-1] == "study.yml expects 'age' values to not be null (mostly 0.7)"


def test_a_users_expectation_of_cells_names_their_rows(tmp_path):
    expectation = {"type": "column_values_to_be_between", "column": "cd8", "max_value": 1}
    path = write_study(tmp_path, patients=2, source={"expectations": expectation}) / "cells" / "P2.csv"
    path.write_text(path.read_text() + "120,1,1,7,tumour\n")
    with pytest.raises(StudyError, match=r"fails at:\n  cells/P2.csv, row 122, column 'cd8': 7\n"):
        load_raw(tmp_path)


def test_the_edition_may_be_a_column(tmp_path):
    content = "id,months,status,tnm,ed\n" + "".join(f"{n},1,dead,pT4aN2M0,{n}TH\n" for n in (6, 7, 8))
    raw = load(tmp_path, content, stage={"group": "tnm", "edition": "ed", "site": "Gastric cancer"})
    models = ["tnm_groups", "stage_groups", "stg_patients", "int_derived_stages"]
    assert dict(built(raw, *models).to_numpy()) == {"7": "IIIB", "8": "IIIA"}


@pytest.mark.parametrize(
    "footer",
    ["Note: times in months\n", "\n* lost to follow-up, see text\n", "Total,10,,,\n", "Kept by the ward staff,,,,\n"],
)
def test_a_note_under_the_table_is_not_a_patient(tmp_path, footer):
    assert load(tmp_path, TABLE + footer)["patients"]["patient_id"].tolist() == list("abcd")


def test_a_patient_with_no_data_in_the_last_row_is_kept(tmp_path):
    assert len(load(tmp_path, TABLE + "e 1,,,,\n")["patients"]) == 5


@pytest.mark.parametrize("row", ["e,5,dead,60\n", "Note to be checked later\n"])
def test_a_short_row_within_the_table_is_refused(tmp_path, row):
    with pytest.raises(StudyError, match=r"row 6 has \d values where the header has 5"):
        load(tmp_path, TABLE + row + "f,6,dead,G1,50\n")


@pytest.mark.parametrize("suffix", ["", "-01"])
def test_tcga_samples_join_their_patients_primary_tumours_only(tmp_path, suffix):
    clinical = "id,months,status\n" + "".join(f"TCGA-AB-000{n}{suffix},1,dead\n" for n in (1, 2, 3))
    features = (
        "pid,v\nTCGA.AB.0001.11A.01R,9\nTCGA.AB.0001.01B.01R,8\nTCGA.AB.0001.01A.01R,1\ntcga-ab-0002,2\n"
        "TCGA-AB-0003-06,7\nTCGA-AB-00031,6\n"
    )
    raw = load(tmp_path, clinical, features)
    assert dict(raw["patient_values"][["patient_id", "value"]].to_numpy()) == {
        f"TCGA-AB-0001{suffix}": 1,
        f"TCGA-AB-0002{suffix}": 2,
        "TCGA-AB-00031": 6,
    }
    assert dict(raw["left_out"][["detail", "reason"]].to_numpy()) == {
        "TCGA.AB.0001.11A.01R": "not a primary tumour",
        "TCGA.AB.0001.01B.01R": "another sample of the patient's tumour is used",
        "TCGA-AB-0003-06": "not a primary tumour",
    }


def test_two_samples_of_a_tcga_patient_are_not_two_patients(tmp_path):
    with pytest.raises(StudyError, match=r"only one ID(.|\n)*row 2(.|\n)*row 3"):
        load(tmp_path, "id,months,status\nTCGA-AB-0001-01,1,dead\nTCGA-AB-0001-11,1,dead\n")


@pytest.mark.parametrize(
    ("clinical", "features", "patients"),
    [
        (
            (
                "tcga_stad_clinical/data_clinical_patient.txt",
                "PATIENT_ID",
                "OS_MONTHS",
                "OS_STATUS",
                "1:DECEASED",
                "0:LIVING",
            ),
            ("tcga_stad_cibersort/thorsson_cibersort_relative_STAD.tsv", "SampleID"),
            413,
        ),
        (
            ("cheng_kirc_morphology/clinical.csv", "pid", "time", "death", 1, 0),
            ("cheng_kirc_morphology/image_features.csv", "pid"),
            410,
        ),
    ],
)
def test_real_barcodes(tmp_path, public_data, clinical, features, patients):
    path, patient, *endpoint = clinical
    endpoint = dict(zip(["time", "event", "event_values", "censored_values"], endpoint, strict=True), unit="days")
    cohort = {"path": str(public_data / "omics" / path), "patient": patient, "endpoints": {"os": endpoint}}
    table = {"name": "f", "path": str(public_data / "omics" / features[0]), "patient": features[1]}
    raw = load_raw(write_study(tmp_path, cells=0, cohort=cohort, features=table))
    assert len(pd.Index(raw["patients"]["patient_id"]).intersection(raw["patient_values"]["patient_id"])) == patients


def test_a_coded_level_is_one_level_with_or_without_its_decimal_zero(tmp_path):
    table = "id,months,status,grade\na,1,dead,1\nb,2,alive,2\nc,3,dead,2.0\nd,4,dead,1.0\n"
    found = built(load(tmp_path, table, covariates=[{"column": "grade", "reference": 2}]), "covariates")
    assert found.sort_values("patient_id")["level_order"].tolist() == [2, 1, 1, 2]

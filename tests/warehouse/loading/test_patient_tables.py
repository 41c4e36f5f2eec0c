import pytest

from tests.studies import load_raw, write_study
from warehouse.errors import StudyError

FEATURES = {"name": "f", "path": "f.csv", "patient": "pid"}


def load(folder, content, **settings):
    write_study(folder, cells=0, **settings)
    (folder / "f.csv").write_text(content)
    return load_raw(folder)


def test_outcomes_and_ids_in_a_feature_table_are_not_features(tmp_path):
    raw = load(tmp_path, "pid,Months,RFS_time,sample_id,site,P.value,area\nP1,1,2,3,x,0.1,0.5\n", features=[FEATURES])
    assert raw["patient_values"][["patient_id", "feature", "value"]].to_numpy().tolist() == [["P1", "area", 0.5]]
    assert raw["unused_columns"]["header"].tolist() == ["Months", "RFS_time", "sample_id", "site", "P.value"]


def test_columns_can_be_chosen_by_pattern(tmp_path):
    raw = load(tmp_path, "pid,T.cells,T.time,B\nP1,1,2,3\n", features=[FEATURES | {"columns": ["t.*"]}])
    assert raw["patient_values"]["feature"].tolist() == ["T.cells", "T.time"]


def test_a_score_for_which_higher_is_better_is_turned_round(tmp_path):
    raw = load(tmp_path, "pid,s\nP1,2\n", scores=[FEATURES | {"risk": "s", "higher_is": "better"}])
    assert raw["patient_values"]["value"].tolist() == [-2]


@pytest.mark.parametrize(
    ("content", "message"),
    [("pid,a\nP1,1\np1,2\n", r"must agree(.|\n)*f.csv, row 3"), ("pid,a\nQ1,1\n", r"It has 'Q1'(.|\n)*has 'P1'")],
)
def test_conflicting_rows_and_no_overlap_are_refused(tmp_path, content, message):
    with pytest.raises(StudyError, match=message):
        load(tmp_path, content, features=[FEATURES])


def test_locked_patients_must_exist(tmp_path):
    with pytest.raises(StudyError, match="has no 'P99'"):
        load(tmp_path, "", validation={"test_patients": ["p1", "P99"]})


def test_every_treatment_value_must_be_listed(tmp_path):
    with pytest.raises(StudyError, match="column 'sex': 'f'"):
        load(tmp_path, "", cohort={"treatment": {"column": "sex", "treated_values": "M", "untreated_values": "x"}})

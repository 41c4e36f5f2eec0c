import shutil

import pandas as pd
import pytest

from tests.studies import OS, cell_frame, edit_csv, load_raw, read_config, write_config, write_study
from warehouse.errors import StudyError


def set_value(row, column, text):
    def change(frame):
        frame.loc[row, column] = text
        return frame

    return change


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (set_value(2, "status", "lost"), r"clinical.csv, row 4, column 'status': 'lost'\nAdd each value"),
        (set_value(1, "months", "-3"), r"clinical.csv, row 3, column 'months': -3\n"),
        (set_value(1, "months", "2000"), r"between 0 and 100 years"),
        (set_value(0, "id", ""), r"needs a patient ID(.|\n)*row 2"),
        (set_value(3, "id", "p1"), r"must agree(.|\n)*row 2(.|\n)*row 5"),
    ],
)
def test_a_bad_clinical_row_is_named(tmp_path, change, message):
    edit_csv(write_study(tmp_path, cells=0) / "clinical.csv", change)
    with pytest.raises(StudyError, match=message):
        load_raw(tmp_path)


def test_repeated_rows_letter_case_and_time_0_are_fine(tmp_path):
    write_study(tmp_path, cells=0, cohort={"covariates": ["sex"]})
    (tmp_path / "clinical.csv").write_text("ID,Months,Status,Sex\na,0,DEAD,f\nb,2, alive ,F\nb,2,Alive,F\nc,,dead,F\n")
    raw = load_raw(tmp_path)
    assert raw["outcomes"][["patient_id", "time", "event"]].fillna(-1).to_numpy().tolist() == [
        ["a", 0, True],
        ["b", 2, False],
        ["c", -1, True],
    ]
    assert set(raw["covariates"]["value_text"]) == {"F"}


def test_times_from_two_columns_or_two_dates(tmp_path):
    gdc = OS | {"time": "death", "censored_time": "seen", "unit": "days"}
    dated = {key: OS[key] for key in ("event", "event_values", "censored_values")} | {"start": "from", "end": "to"}
    write_study(tmp_path, cells=0, cohort={"endpoints": {"gdc": gdc, "dated": dated}})
    (tmp_path / "clinical.csv").write_text(
        "id,status,death,seen,from,to\na,dead,100,30,2020-02-01,2020-03-01\nb,alive,'--,50,2020-01-01,2021-01-01\n"
    )
    outcomes = load_raw(tmp_path)["outcomes"]
    assert outcomes["time"].fillna(outcomes["censored_time"]).tolist() == [100, 50, 29, 366]


def test_a_numeric_covariate_with_a_stray_word_is_not_made_a_category(tmp_path):
    write_study(tmp_path, patients=40, cells=0, cohort={"covariates": ["age"]})
    edit_csv(tmp_path / "clinical.csv", set_value(5, "age", ">89"))
    with pytest.raises(StudyError, match="row 7, column 'age': '>89' is not a number"):
        load_raw(tmp_path)


def test_an_id_in_two_cohorts_needs_a_prefix(tmp_path):
    config = read_config(write_study(tmp_path, cells=0))
    config["clinical"].append(config["clinical"][0] | {"cohort": "other", "role": "external"})
    write_config(tmp_path, config)
    with pytest.raises(StudyError, match="id_prefix"):
        load_raw(tmp_path)
    config["clinical"][1]["id_prefix"] = "B-"
    write_config(tmp_path, config)
    assert {"P1", "B-P1"} <= set(load_raw(tmp_path)["patients"]["patient_id"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"microns_per_pixel": ""}, "state `microns_per_pixel`"),
        ({"microns_per_pixel": 100}, r"typically 1.5 to 50 µm apart"),
        ({"microns_per_pixel": 0.01}, r"typically 1.5 to 50 µm apart"),
        ({"patient": "cell_type"}, r"patients '(T cell|tumour)'(.|\n)*clinical table has 'P1'"),
        ({"path": "cell/*.csv"}, "No file matches"),
        ({"format": "hallo"}, "Did you mean 'halo'"),
    ],
)
def test_a_wrong_cell_setting_is_refused(tmp_path, source, message):
    with pytest.raises(StudyError, match=message):
        load_raw(write_study(tmp_path, source=source))


def test_sparse_cells_can_be_allowed(tmp_path):
    write_study(tmp_path, source={"microns_per_pixel": 100, "check_spacing": False})
    assert load_raw(tmp_path)["images"]["cell_count"].sum() == 6 * 120


def test_too_many_neighbours_are_refused_before_the_join(tmp_path):
    write_study(tmp_path, patients=1, cells=3000, source={"microns_per_pixel": 0.001, "check_spacing": False})
    with pytest.raises(StudyError, match="at most 1,000 neighbours"):
        load_raw(tmp_path)


@pytest.mark.parametrize("is_reordered", [False, True])
def test_a_duplicated_image_is_refused(tmp_path, is_reordered):
    cells = write_study(tmp_path) / "cells"
    shutil.copy(cells / "P1.csv", cells / "P2.csv")
    if is_reordered:
        edit_csv(cells / "P2.csv", lambda frame: frame[::-1])
    with pytest.raises(StudyError, match=r"copy of another(.|\n)*P1.csv(.|\n)*P2.csv"):
        load_raw(tmp_path)


def test_differing_panels_are_listed(tmp_path):
    edit_csv(write_study(tmp_path) / "cells" / "P3.csv", lambda frame: frame.rename(columns={"CD8": "CD4"}))
    with pytest.raises(StudyError, match=r"only in cells/P1.csv: 'CD8'\n  only in cells/P3.csv: 'CD4'"):
        load_raw(tmp_path)


def test_an_outcome_pasted_onto_the_cells_is_not_a_feature(tmp_path):
    for number, path in enumerate((write_study(tmp_path) / "cells").iterdir()):
        cell_frame(seed=number).assign(survival=number).to_csv(path, index=False)
    measurements = load_raw(tmp_path)["measurements"].set_index("feature")
    assert measurements["is_patient_level"].to_dict() == {"CD8": False, "survival": True, "cell_type": False}


def test_a_table_of_samples_gives_images_their_patients(tmp_path):
    write_study(tmp_path, patients=3, source={"samples": "map.csv"})
    (tmp_path / "map.csv").write_text("Image,Patient\nP1.tif,P3\np2,P3\n")
    assert load_raw(tmp_path)["images"]["patient_id"].tolist() == ["P3", "P3", None]


def test_cells_listed_twice_in_one_image_are_refused(tmp_path):
    edit_csv(write_study(tmp_path) / "cells" / "P3.csv", lambda frame: pd.concat([frame, frame[:40]]))
    with pytest.raises(StudyError, match=r"exactly on another.*\n  cells/P3.csv, image 'P3'\nIf"):
        load_raw(tmp_path)


def test_a_row_of_totals_is_not_a_cell(tmp_path):
    path = write_study(tmp_path, patients=1) / "cells" / "P1.csv"
    path.write_text(path.read_text() + "Total,7000,7000,60,\n")
    assert load_raw(tmp_path)["images"]["cell_count"].tolist() == [120]


def test_a_time_that_only_the_dead_have_is_refused(tmp_path):
    (write_study(tmp_path, cells=0) / "clinical.csv").write_text(
        "id,months,status\na,5,dead\nb,,alive\nc,,alive\nd,,alive\n"
    )
    with pytest.raises(StudyError, match=r"all 3 censored patients\n.*`censored_time`"):
        load_raw(tmp_path)


def test_a_large_file_is_profiled_in_lots_as_a_small_one_is(tmp_path, monkeypatch):
    folders = [write_study(tmp_path / name, source={"image": "cell_type"}, cells=300) for name in ("a", "b [1] x=1 *")]
    small = load_raw(folders[0])["images"]
    monkeypatch.setattr("warehouse.loading.profile._LOT_CELLS", 100)
    pd.testing.assert_frame_equal(load_raw(folders[1])["images"], small)

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cli.report import data_quality
from cli.report.page import Sources
from tests.studies import (
    BIN,
    cell_frame,
    edit_csv,
    oncomart,
    query,
    read_config,
    succeed,
    value,
    write_config,
    write_study,
)
from warehouse.build import build
from warehouse.errors import StudyError
from warehouse.study import Study

ROOT = Path(__file__).parents[2]
AWKWARD = 'a "b" {{ c }} \'; drop table patients; --'


def dbt(command, cwd, **environment):
    return subprocess.run(
        [BIN / "dbt", *command], cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )


def test_a_halo_cell_is_the_centre_of_its_box_in_microns(finished):
    boxes = pd.read_csv(finished / "cells" / "SIM-001.csv")
    cells = query(finished, "from cells join cell_features using (cell_key) where patient_id = 'SIM-001' order by 1")
    assert cells["x_um"].tolist() == ((boxes["XMin"] + boxes["XMax"]) / 2 * 0.5).tolist()
    assert cells["y_um"].tolist() == ((boxes["YMin"] + boxes["YMax"]) / 2 * 0.5).tolist()
    assert cells["PD-L1_cytoplasm_intensity"].tolist() == boxes["PD-L1 Cytoplasm Intensity"].tolist()
    mean = value(
        finished, "select value from patient_features where patient_id = 'SIM-001' and feature = 'CD8_positive'"
    )
    assert mean == pytest.approx(boxes["CD8 Positive"].mean())


def test_what_is_left_out_is_counted_and_users_text_stays_text(tmp_path):
    write_study(tmp_path, cohort={"stage": {"group": "stage"}})
    for number, path in enumerate(sorted((tmp_path / "cells").iterdir())):
        cells = cell_frame(seed=number).rename(columns={"CD8": AWKWARD}).replace("tumour", AWKWARD)
        cells.to_csv(path, index=False)
    edit_csv(tmp_path / "cells" / "P1.csv", lambda frame: frame.assign(x=[""] * 3 + list(frame["x"][3:])))
    edit_csv(tmp_path / "cells" / "P2.csv", lambda frame: frame[:0])
    (tmp_path / "cells" / "P3.csv").rename(tmp_path / "cells" / "stranger.csv")
    (tmp_path / "cells" / "P4.csv").rename(tmp_path / "cells" / "p4.csv")
    edit_csv(
        tmp_path / "clinical.csv", lambda frame: frame.assign(months=[*"12345", ""], stage=[*"1234", "early", "1"])
    )
    build(Study(tmp_path))

    assert set(
        query(tmp_path, "select unit, patient_id, n, reason from exclusions").itertuples(index=False, name=None)
    ) == {
        ("cell", "P1", 3, "no coordinates"),
        ("image", "P2", 1, "no cells with coordinates"),
        ("patient", "P2", 1, "no cells"),
        ("patient", "P3", 1, "no cells"),
        ("image", "stranger", 1, "patient is not in the clinical table"),
        ("patient", "P5", 1, "stage is not understood, or gives no group"),
        ("patient", "P6", 1, "no time"),
    }
    assert value(tmp_path, "select count(*) from cells") == 4 * 120 - 3
    with Study(tmp_path).connect() as connection:
        patients, tissue, _ = data_quality.section(Sources(Study(tmp_path), connection, [], tmp_path)).parts
    assert [row[1] for row in patients.rows] == ["6", "-1", "5", "2", "1"]
    assert tissue.rows == [
        ["In the cell tables", "6", "600"],
        ["Images left out: patient is not in the clinical table", "-1", "-120"],
        ["Images left out: no cells with coordinates", "-1", "0"],
        ["Cells left out: no coordinates", "0", "-3"],
        ["Used", "4", "477"],
    ]
    features = query(tmp_path, "from cell_features")
    assert list(features) == ["cell_key", AWKWARD, f"cell_type={AWKWARD}", "cell_type=T cell"]
    assert (features.iloc[:, 2:].sum(axis=1) == 1).all()


def test_a_changed_study_equals_one_built_afresh(tmp_path):
    folder = write_study(tmp_path / "a")
    build(Study(folder))
    assert not build(Study(folder))
    cell_frame(250, seed=9).to_csv(folder / "cells" / "P1.csv", index=False)
    (folder / "cells" / "P2.csv").unlink()
    config = read_config(folder)
    write_config(folder, config | {"graphs": {"radius_um": 15}})
    assert "1 read, 4 unchanged" in succeed("build", "--study", folder)

    fresh = shutil.copytree(folder, tmp_path / "b", ignore=shutil.ignore_patterns(".oncomart", "*.duckdb"))
    build(Study(fresh))
    for table in ("cells", "cell_features", "cell_edges", "patient_features", "intermediate.int_fingerprints"):
        pd.testing.assert_frame_equal(*(query(each, f"from {table} order by all") for each in (folder, fresh)))
    assert value(folder, "select max(distance_um) from cell_edges") == pytest.approx(15, abs=0.1)

    config["cells"][0]["features"] = ["CD8"]
    write_config(folder, config)
    build(Study(folder))
    assert list(query(folder, "from cell_features")) == ["cell_key", "CD8"]


def test_plain_dbt_works_in_a_study_until_its_files_change(moved):
    (moved / "models" / "mine.sql").write_text("select count(*) as n from {{ ref('patients') }}")
    before = query(moved, "from model_comparison order by all")
    result = dbt(["build"], moved)
    assert result.returncode == 0, result.stdout
    assert value(moved, "from mine") == 84
    pd.testing.assert_frame_equal(query(moved, "from model_comparison order by all"), before)

    edit_csv(moved / "external.csv", lambda frame: frame[1:])
    result = dbt(["run"], moved)
    assert result.returncode != 0
    assert "run oncomart build" in result.stdout
    assert "PASS=2 " in result.stdout  # Only the two reference tables are built.


def test_plain_dbt_works_in_the_repository(moved, tmp_path):
    (moved / "warehouse.duckdb").unlink()
    paths = {"DBT_TARGET_PATH": str(tmp_path / "target"), "DBT_LOG_PATH": str(tmp_path / "logs")}
    for command in (["run"], ["docs", "generate"]):
        result = dbt(command, ROOT, ONCOMART_STUDY=str(moved), **paths)
        assert result.returncode == 0, result.stdout
    assert value(moved, "select count(distinct model) from model_comparison") == 5


def test_a_failed_build_leaves_the_warehouse_as_it_was(moved):
    before = (moved / "warehouse.duckdb").read_bytes()
    (moved / "models" / "broken.sql").write_text("select no_such_column from {{ ref('patients') }}")
    result = oncomart("build", "--study", moved)
    assert result.returncode == 1
    assert "no_such_column" in result.stderr
    assert "Traceback" not in result.stderr
    assert (moved / "warehouse.duckdb").read_bytes() == before


def test_changed_data_makes_only_the_runs_that_used_it_stale(moved):
    edit_csv(moved / "external.csv", lambda frame: frame.assign(Age=np.arange(50, 62)))
    build(Study(moved))
    assert query(moved, "select model from runs where is_stale")["model"].tolist() == ["clinical"]
    assert "clinical" not in set(query(moved, "from model_comparison")["model"])


def test_a_newer_format_is_refused(moved):
    (moved / ".oncomart" / "format.json").write_text('{"format": 99}')
    with pytest.raises(StudyError, match="newer oncomart"):
        Study(moved)

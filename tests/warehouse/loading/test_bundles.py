import pandas as pd
import pytest

from tests.studies import cell_frame, edit_csv, load_raw, write_study
from warehouse.errors import StudyError
from warehouse.loading import bundles


def loaded_cells(folder):
    """The cells of each source file, from all that dbt would read. Those of no image come under `stray`."""
    images = load_raw(folder)["images"].set_index("raw_image_key")["source_file"]
    paths = (folder / ".oncomart/raw/cells").glob("[0-9a-z]*.parquet")
    keys = [key for path in paths for key in pd.read_parquet(path)["raw_image_key"]]
    return pd.Series([images.get(key, "stray") for key in keys]).value_counts().to_dict()


@pytest.fixture
def read(monkeypatch):
    labels, read_cells = [], bundles.read_cells
    monkeypatch.setattr(bundles, "read_cells", lambda *about: labels.append(about[1]) or read_cells(*about))
    return labels


def test_only_a_changed_file_is_read_and_its_old_cells_go(tmp_path, read):
    cells = write_study(tmp_path, patients=3) / "cells"
    first = (cells / "P1.csv").read_bytes()
    load_raw(tmp_path)
    edit_csv(cells / "P1.csv", lambda frame: frame[:100])
    assert loaded_cells(tmp_path) == {"cells/P1.csv": 100, "cells/P2.csv": 120, "cells/P3.csv": 120}
    (cells / "P1.csv").write_bytes(first)
    (cells / "P3.csv").unlink()
    assert loaded_cells(tmp_path) == {"cells/P1.csv": 120, "cells/P2.csv": 120}
    assert read[3:] == ["cells/P1.csv"] * 2


def test_a_crash_while_a_bundle_is_rewritten_doubles_no_cell(tmp_path, monkeypatch):
    cells = write_study(tmp_path, patients=3) / "cells"
    load_raw(tmp_path)
    (cells / "P3.csv").rename(tmp_path / "P3.csv")
    with monkeypatch.context() as patch:
        patch.setattr(bundles, "_describe", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            load_raw(tmp_path)
    (tmp_path / "P3.csv").rename(cells / "P3.csv")
    cell_frame(80, seed=9).to_csv(cells / "P2.csv", index=False)
    assert loaded_cells(tmp_path) == {"cells/P1.csv": 120, "cells/P2.csv": 80, "cells/P3.csv": 120}


def test_files_whose_columns_are_in_another_order_keep_their_values(tmp_path):
    cells = write_study(tmp_path, patients=2) / "cells"
    cell_frame(seed=0).assign(CD4=5).to_csv(cells / "P1.csv", index=False)
    cell_frame(seed=1).assign(CD4=5).iloc[:, ::-1].to_csv(cells / "P2.csv", index=False)
    column = load_raw(tmp_path)["measurements"].set_index("feature")["stored_as"]["CD4"]
    paths = (tmp_path / ".oncomart/raw/cells").glob("*-*.parquet")
    assert [value for path in paths for value in pd.read_parquet(path)[column]] == [5] * 240


def test_a_class_code_with_two_spellings_is_refused(tmp_path):
    cells = write_study(tmp_path, patients=2) / "cells"
    cell_frame(seed=0).assign(cell_type=[1, 2] * 60).to_csv(cells / "P1.csv", index=False)
    cell_frame(seed=1).assign(cell_type=[1, 2, None] * 40).to_csv(cells / "P2.csv", index=False)
    with pytest.raises(StudyError, match=r"'cell_type' has both '1', '1\.0'"):
        load_raw(tmp_path)

import pandas as pd
import pytest

from cli.spreadsheet_text import write_csv


@pytest.mark.parametrize("kind", ["object", "string", "category"])
def test_no_header_or_value_of_a_table_is_a_formula(tmp_path, kind):
    frame = pd.DataFrame({"=a": pd.Series(["=1+1", "-2", None], dtype=kind), "risk": [-0.5, 1, 2]})
    write_csv(frame, tmp_path / "t.csv", is_simulated=True)
    lines = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["'=a,risk,data", "'=1+1,-0.5,simulated", "-2,1.0,simulated", ",2.0,simulated"]

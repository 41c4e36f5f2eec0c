"""Whatever a table holds and however it is saved, it is read back as it was."""

import csv
import io
from datetime import date

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from warehouse.config.section import TableFile
from warehouse.errors import StudyError
from warehouse.readers.dates import read_dates
from warehouse.readers.files import open_table

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
IDS = st.from_regex(r"[0-9P][0-9a-cé\[\]'\",;]{0,6}", fullmatch=True)
VALUES = st.none() | st.integers(-(10**9), 10**9).map(lambda number: number / 10_000)


def read(folder, content, columns):
    (folder / "t.csv").write_bytes(content)
    with open_table(folder / "t.csv", "t.csv", TableFile(path="t.csv"), columns) as table:
        return table.read([table.column(column) for column in columns])


@seeded
@given(
    rows=st.lists(st.tuples(IDS, VALUES), min_size=1, max_size=8),
    dialect=st.sampled_from([(",", "."), ("\t", "."), ("\t", ","), (";", ","), (";", ".")]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    title=st.sampled_from(["", "Our cohort\n\n"]),
    missing=st.sampled_from(["", "NA", "#N/A", "[Not Available]", "'--"]),
)
def test_ids_and_numbers_survive_any_dialect(tmp_path, rows, dialect, encoding, ending, title, missing):
    text = io.StringIO()
    written = [(name, missing if value is None else f"{value:.4f}".replace(".", dialect[1])) for name, value in rows]
    csv.writer(text, delimiter=dialect[0], lineterminator=ending).writerows([("id", "µm"), *written])
    found = read(tmp_path, (title + text.getvalue()).encode(encoding), ["id", "µm"])
    assert list(zip(found.text("id").to_pylist(), found.numbers("µm").to_pylist(), strict=True)) == rows


@seeded
@given(
    dates=st.lists(st.dates(date(1950, 1, 1), date(2020, 1, 1)), min_size=1, max_size=3),
    spelling=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d %Y", "%Y%m%d"]),
)
def test_a_date_is_read_rightly_or_not_at_all(tmp_path, dates, spelling):
    rows = read(tmp_path, "".join(["id,on\n", *(f"a,{each:{spelling}}\n" for each in dates)]).encode(), ["id", "on"])
    if spelling[1] in "dm" and "%m" in spelling and max(each.day for each in dates) <= 12:
        outcome = attempt(lambda: read_dates(rows, ["on"], None))
        assert outcome == [dates] if all(each.day == each.month for each in dates) else "date_order" in outcome
    else:
        assert read_dates(rows, ["on"], None) == [dates]


@seeded
@given(st.text(max_size=30).map(str.encode) | st.text(alphabet='a1,;."\n\r\t #', max_size=40).map(str.encode))
def test_any_text_give_rows_or_a_message_that_names_the_file(tmp_path, content):
    outcome = attempt(lambda: read(tmp_path, b"id,v\n" + content, ["id", "v"]).numbers("v"))
    assert "t.csv" in outcome if isinstance(outcome, str) else len(outcome) > 0


def attempt(action):
    try:
        return action()
    except StudyError as error:
        return str(error)

import gzip
from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from warehouse.config.section import TableFile
from warehouse.errors import StudyError
from warehouse.readers.dates import read_dates
from warehouse.readers.files import open_table

CLEAN = "id,Area (µm²),note\n007,0.4,Zoë\n7,1234.5,\nb,,x y\n"
EXPECTED = (["007", "7", "b"], [0.4, 1234.5, None], ["Zoë", None, "x y"])
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def rows(content, columns, name="t.csv", **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(path, name, TableFile(path=name, **options), columns) as table:
            return table.read([table.column(column) for column in columns])

    return rows


def contents(rows):
    identifier, area, note = rows.arrays
    return rows.text(identifier).to_pylist(), rows.numbers(area).to_pylist(), rows.text(note).to_pylist()


SAVED_AS = {
    "clean": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "greek mu": CLEAN.replace("µ", "\u03bc"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line feed": CLEAN.rstrip(),
    "decimal commas": SEMICOLONS,
    "thousands": SEMICOLONS.replace("1234", "1.234"),
    "quoted thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "title": "My cohort\nExported,2020\n\n" + CLEAN,
    "separator hint": "sep=;\n" + SEMICOLONS,
    "cbioportal": "#ID,Area,Note\n#a,b,c\n" + CLEAN,
    "biotab": CLEAN.replace("note\n", "note\nbarcode,area,note\nCDE_ID:1,CDE_ID:,CDE_ID:2\n"),
    "empty rows": CLEAN.replace("\n7", "\n\n,,\n \n7") + ",,\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing delimiter": CLEAN.replace("\n", ",\n").replace("note,", "note"),
    "case and spaces": CLEAN.replace("id,Area", " ID , AREA ").replace("007,0.4", " 007 , 0.4 "),
    "rewritten by r": CLEAN.replace("Area (µm²)", "Area..µm.."),
    "r row names": CLEAN.replace("\n007", "\n1,007").replace("\n7", "\n2,7").replace("\nb", "\n3,b"),
    "line feed in a header": CLEAN.replace("Area (µm²)", '"Area\n(µm²)"'),
    "percent": CLEAN.replace("0.4", "0.4 %"),
    **{missing: CLEAN.replace("b,,", f"b,{missing},") for missing in ("NA", "#N/A", "[Not Available]", "'--", "nan")},
}


@pytest.mark.parametrize("content", SAVED_AS.values(), ids=SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read, content):
    assert contents(read(content, ["id", "Area (µm²)", "note"])) == EXPECTED


def test_other_containers(read, tmp_path):
    columns = ["id", "Area (µm²)", "note"]
    frame = pd.DataFrame(dict(zip(columns, EXPECTED, strict=True)))
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as workbook:
        pd.DataFrame({"Read me": ["first"]}).to_excel(workbook, sheet_name="notes")
        frame.assign(id=["007", 7, "b"]).to_excel(workbook, sheet_name="data", index=False, startrow=2, startcol=1)
    assert contents(read(None, columns, "t.parquet")) == EXPECTED
    assert contents(read(None, columns, "t.xlsx")) == EXPECTED
    assert contents(read(gzip.compress(CLEAN.encode()), columns, "t.csv.gz")) == EXPECTED


def test_an_excel_97_workbook(read):
    content = Path(__file__).with_name("excel_97.xls").read_bytes()
    assert contents(read(content, ["id", "Area (µm²)", "note"], "t.XLS")) == EXPECTED
    rows = read(content, ["id", "surgery"], "t.xls")
    assert read_dates(rows, ["surgery"], None) == [[date(2019, 3, 4), date(2020, 11, 1), None]]
    assert rows.row_numbers.tolist() == [4, 5, 6]


@pytest.mark.parametrize("early", ["0", "#N/A"])
def test_a_late_decimal_is_not_rounded(read, early):
    assert read("id,v\n" + f"a,{early}\n" * 25_000 + "a,0.4\n", ["id", "v"]).numbers("v")[-1].as_py() == 0.4


def test_an_ambiguous_number_needs_the_decimal_mark(read):
    content = "id\tv\na\t12\nb\t1,234\n"
    with pytest.raises(StudyError, match=r"row 3, column 'v': '1,234' could have a decimal mark"):
        read(content, ["v"]).numbers("v")
    assert read(content, ["v"], decimal=",").numbers("v").to_pylist() == [12, 1.234]
    assert read(content, ["v"], decimal=".").numbers("v").to_pylist() == [12, 1234]


def test_a_stated_encoding_is_used(read):
    assert read("id,v\n死亡,1\n".encode("gbk"), ["id"], encoding="gbk").text("id").to_pylist() == ["死亡"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Title\n\nid,v\na,1\n \n\nb,>89\n", r"t.csv, row 7, column 'v': '>89' is not a number"),
        ("id,v\na,1\nb,inf\n", r"row 3, column 'v': 'inf' is not a number"),
        ("id,v,w\na,1,2\nb,1", r"row 3 has 2 values where the header has 3"),
        ("id,v,v\na,1,2\n", r"more than one column 'v'"),
        ("id,vv\na,1\n", r"no column 'v'. Did you mean 'vv'"),
        ("id,v\n", "no rows under its header"),
        ("", "is empty"),
        (bytes(range(256)), "not a text table"),
    ],
)
def test_a_bad_table_is_refused_with_the_place(read, content, message):
    with pytest.raises(StudyError, match=message):
        read(content, ["id", "v"]).numbers("v")


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.parquet", "t.csv.gz"])
def test_a_damaged_file_is_named(read, name):
    with pytest.raises(StudyError, match=name):
        read(CLEAN, ["id"], name)


@pytest.mark.parametrize(
    "spelt",
    [
        ("2019-03-04", "2019-12-31"),
        ("04/03/2019", "31/12/2019"),
        ("3/4/2019", "12/31/2019"),
        ("4.3.2019", "31.12.2019"),
        ("4 Mar 2019", "December 31, 2019"),
        ("04-Mar-19", "31-Dec-19"),
        ("20190304", "20191231"),
        ("2019-03-04 00:00:00", "2019/12/31"),
    ],
)
def test_dates_in_any_spelling(read, spelt):
    rows = read('id,d\na,"{}"\nb,"{}"\n'.format(*spelt), ["d"])
    assert read_dates(rows, ["d"], None) == [[date(2019, 3, 4), date(2019, 12, 31)]]


def test_day_and_month_are_never_swapped_on_a_guess(read):
    rows = read("id,d\na,03/04/2019\n", ["d"])
    with pytest.raises(StudyError, match="date_order: dmy"):
        read_dates(rows, ["d"], None)
    assert read_dates(rows, ["d"], "mdy") == [[date(2019, 3, 4)]]


@pytest.mark.parametrize("second", ["12/31/2019", "March 2019", "2019"])
def test_a_partial_or_contrary_date_is_refused(read, second):
    with pytest.raises(StudyError, match="row 3, column 'd'"):
        read_dates(read(f"id,d\na,31/12/2019\nb,{second}\n", ["d"]), ["d"], None)


@pytest.mark.parametrize("decimal", [None, ","])
def test_true_numbers_are_not_taken_for_thousands_beside_decimal_commas(read, tmp_path, decimal):
    frame = pd.DataFrame({"id": ["a", "b"], "typed": ["0,5", "1,25"], "true": [12.345, None]})
    frame.to_excel(tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    frame.assign(true=[12.345, float("nan")]).to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        rows = read(None, ["id", "typed", "true"], name, decimal=decimal)
        assert [rows.numbers(column).to_pylist() for column in ("typed", "true")] == [[0.5, 1.25], [12.345, None]]


def test_a_column_with_another_decimal_mark_than_its_file_is_not_multiplied_by_a_thousand(read):
    rows = read("id;a;b;c;d\np;0,5;0.5;1.234;0.5\nq;1,234;2.25;7;1.234\n", list("abcd"), decimal=",")
    assert [rows.numbers(column).to_pylist() for column in "abc"] == [[0.5, 1.234], [0.5, 2.25], [1234, 7]]
    with pytest.raises(StudyError, match=r"row 3, column 'd': '1\.234' can be read in two ways"):
        rows.numbers("d")


def test_a_last_row_that_was_cut_short_is_not_a_remark(read):
    with pytest.raises(StudyError, match="row 3 has 2 values"):
        read("image\tx\ty\nTMA 1 core 2\t1\t2\nTMA 1 core 2\t3.5", ["image", "x", "y"])

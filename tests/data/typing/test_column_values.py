"""Each documented spelling, type and reading option gives the value that was meant."""

import datetime
import decimal
import hashlib
import shutil
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import rdata
from pyarrow import parquet

from reportgen import RefusedError
from reportgen.data.load import load
from reportgen.data.options import DataOptions
from reportgen.data.reading import Wanted
from tests.support import typed_files
from tests.support.runs import found, one, run
from tests.support.typed_files import REFERENCE, cells


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, name="x", **options):
    return typed_files.read(path, name, "y", **options)


def text(content, **options):
    Path("x.csv").write_text(content, encoding="utf-8")
    return read("x.csv", **options)


def written(spellings, beside="1", **options):
    """A comma-separated file whose column x holds the spellings, given with bars between them."""
    return text("x,y\n" + "".join(f'"{cell}","{beside}"\n' for cell in spellings.split("|")), **options)


ALWAYS_MISSING = r"|.|NULL|NaN|nan|<NA>|\N|#N/A|#NV|#DIV/0!|#VALUE!|#REF!|#NUM!|#NULL!|#NAME?|#SPILL!|#CALC!|NA"


@pytest.mark.parametrize("others", ["1|2", "own|rent", "2025-01-31|2025-02-01"])
def test_markers_that_are_missing_in_any_column_are_counted(others):
    table = written(f"{others}|{ALWAYS_MISSING}|NULL")
    assert [cell is None for cell in cells(table)] == [False] * 2 + [True] * 19
    assert [note.cells for note in table.notes if note.kind == "missing"] == [18]


@pytest.mark.parametrize("marker", ["n/a", "N/A", "n.a.", "null", ".a", ".z"])
def test_markers_that_are_missing_only_among_numbers(marker):
    assert cells(written(f"1|2|{marker}")) == [1, 2, None]
    assert cells(written(f"own|rent|{marker}")) == ["own", "rent", marker]


@pytest.mark.parametrize("marker", ["None", "-", "?"])
def test_markers_that_are_never_missing(marker):
    assert cells(written(f"own|rent|{marker}")) == ["own", "rent", marker]
    with pytest.raises(RefusedError, match="data row 3"):
        written(f"1|2|{marker}")


@pytest.mark.parametrize(
    ("others", "kept"),
    [("EU|LATAM", True), ("M|F", False), ("EU|EUROPE", False), ("EU|Asia", False), ("YES|NO", False), ("MALE", False)],
)
def test_na_is_a_level_only_among_codes_of_two_to_five_capitals(others, kept):
    assert cells(written(f"{others}|NA"))[-1] == ("NA" if kept else None)


@pytest.mark.parametrize(
    ("spellings", "options", "values"),
    [
        ("+1|–2|1.5E3|2e-2|.5|5.|(0.5)", {}, [1, -2, 1500, 0.02, 0.5, 5, -0.5]),
        ("-$5|($1,200.50)|$ 3|0", {}, [-5, -1200.5, 3, 0]),
        ("£1.5|£2|3", {}, [1.5, 2, 3]),
        ("₹12,34,567.5|₹2", {}, [1234567.5, 2]),
        ("1\u00a0234,5|1\u202f000|1’000|-0,25|1,5e2", {}, [1234.5, 1000, 1000, -0.25, 150]),
        ("-5%|(2.5%)|0|150%", {}, [-0.05, -0.025, 0, 1.5]),
        ("5e-1%|2E1%|5%", {}, [0.005, 0.2, 0.05]),
        ("1.234|5", {}, [1.234, 5]),
        ("1.234|5", {"decimal": ","}, [1234, 5]),
        ("1,234|5", {"decimal": "."}, [1234, 5]),
        ("1,234|5", {"beside": "0.5"}, [1234, 5]),
        ("1,234|5", {"beside": "0,5"}, [1.234, 5]),
        ("1.234|5", {"beside": "0,5"}, [1234, 5]),
        ("999999999999999|1", {}, [999999999999999, 1]),
        ("1000000000000000|1", {}, ["1000000000000000", "1"]),
        ("0|10|0.5", {}, [0, 10, 0.5]),
        ("-9|-99|-9.0|9", {"missing_values": {"x": [-9, -99]}}, [None, None, None, 9]),
        ("1|-9.0|2", {"missing_values": {"x": "-9"}}, [1, None, 2]),
        ("1|Unknown |2", {"missing_values": {"x": "UNKNOWN"}}, [1, None, 2]),
        ("a|b|c|d", {"missing_values": {"x": ["a", "c", "absent"]}}, [None, "b", None, "d"]),
        ("1900-01-01|2025-01-31", {"missing_values": {"x": "1900-01-01"}}, [None, "2025-01-31"]),
        ("a|NULL|.", {"categorical": {"x": {"levels": ["a", "NULL"]}}}, ["a", "NULL", None]),
        ("north|north|NORTH|North", {}, ["north"] * 4),
        ("a|a |A", {"categorical": {"x": {"keep_case": True}}}, ["a", "a ", "A"]),
        ("31Dec68|01Jan69", {}, ["2068-12-31", "1969-01-01"]),
        ("1st Sept 2025|Oct 22nd, 2025|29-Feb-2024", {}, ["2025-09-01", "2025-10-22", "2024-02-29"]),
        ("2025/01/02|2025.03.04 23:59:59.5Z", {}, ["2025-01-02", "2025-03-04"]),
        ("01/02/03", {"date_order": "dmy"}, ["2003-02-01"]),
        ("01/02/03", {"date_order": "mdy"}, ["2003-01-02"]),
        ("01/02/03", {"date_order": "ymd"}, ["2001-02-03"]),
        ("2025-01-02|03/04/2025", {"date_order": "dmy"}, ["2025-01-02", "2025-04-03"]),
    ],
)
def test_spellings(spellings, options, values):
    assert cells(written(spellings, **options)) == values


def test_each_month_by_its_name():
    days = [datetime.date(2025, month, 28) for month in range(1, 13)]
    assert cells(written("|".join(f"{day:%d %B %Y}" for day in days))) == list(map(str, days))


@pytest.mark.parametrize(
    ("spellings", "options", "says"),
    [
        ("1,234|5", {}, "decimals or thousands"),
        ("1.5|2,5", {}, "decimal mark"),
        ("1.5|2", {"decimal": ","}, "decimal mark"),
        ("5%|0.05", {}, "mixes units"),
        ("2025-01-31|2025-02-29", {}, "holds dates"),
        ("31/01/2025|01/31/2025", {}, "holds dates"),
        ("31/01/2025", {"date_order": "mdy"}, "holds dates"),
        ("|".join([*map(str, range(21)), *["none"] * 30]), {}, "holds numbers"),
        ("|".join(f"{n} kg" for n in range(41)), {}, "numbers with units"),
    ],
)
def test_doubtful_spellings_are_refused(spellings, options, says):
    with pytest.raises(RefusedError, match=says):
        written(spellings, **options)


@pytest.mark.parametrize(
    ("spellings", "options", "levels"),
    [
        ("b|Z|é|A|f", {}, "A|b|é|f|Z"),
        ("10|9|-1|2.5", {"categorical": ["x"]}, "-1|2.5|9|10"),
        ("a|b|c|d", {"categorical": {"x": {"reference": "c"}}}, "c|a|b|d"),
        ("1|2|3", {"categorical": {"x": {"reference": 2}}}, "2|1|3"),
        ("1|2|3", {"categorical": {"x": {"levels": [3, 1, 2]}}}, "3|1|2"),
        ("a|b|c", {"categorical": {"x": {"levels": ["c", "b", "a"], "reference": "b"}}}, "b|c|a"),
    ],
)
def test_the_order_of_levels(spellings, options, levels):
    table = written(spellings, **options)
    assert cells(table) == spellings.split("|")
    assert list(table.frame["x"].levels) == levels.split("|")


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        ("x,y\n1,1\nx,y\n2,1\n", {"header_row": 3}, [2]),
        ("x:y\n1:1\n2:1\n", {"separator": ":"}, [1, 2]),
        ("X,x,y\n1,2,1\n", {}, [2]),
        ("y, x \n1,2\n1,3", {}, [2, 3]),
        ('x,y,"two\nlines"\n1,1,1\n2,1,1\n', {}, [1, 2]),
        ("x,y\né,1\n", {"encoding": "cp1252"}, ["Ã©"]),
    ],
)
def test_the_layout_of_text(content, options, values):
    assert cells(text(content, **options)) == values


def test_a_value_under_no_name_is_refused():
    with pytest.raises(RefusedError, match="no name but holds '7'"):
        text("x,y,\n1,1,\n2,5,7\n3,1,\n")


def test_packed_files_and_a_stated_format_or_checksum():
    content = b"x,y\n3,1\n"
    Path("x.csv.zst").write_bytes(pa.compress(content, "zstd", asbytes=True))
    Path("x.dta").write_bytes(content)
    with zipfile.ZipFile("x.zip", "w") as archive:
        archive.writestr("__MACOSX/._x.parquet", "")
        archive.writestr("x.parquet", pd.DataFrame({"x": [3], "y": 1}).to_parquet())
    digest = hashlib.sha256(content).hexdigest()
    assert cells(read("x.csv.zst")) == cells(read("x.zip")) == [3]
    assert cells(read("x.dta", format="text", sha256=digest.upper())) == [3]
    with pytest.raises(RefusedError, match="not the same data"):
        read("x.csv.zst", sha256=digest)
    with zipfile.ZipFile("x.zip", "a") as archive:
        archive.writestr("other.csv", content)
    with pytest.raises(RefusedError, match="must hold one file"):
        read("x.zip")


@pytest.mark.parametrize(
    ("options", "values"),
    [({}, [0, 1.234, 2.5]), ({"sheet": "Second", "header_row": 3}, [4, 5]), ({"sheet": "Third"}, [6])],
)
def test_the_sheet_and_row_of_a_workbook(options, values):
    book = openpyxl.Workbook()
    sheets = {"First": [0, 1.234, "2,5"], "Second": [3, "x", 4, 5], "Third": [6]}
    for name, column in sheets.items():
        sheet = book.create_sheet(name)
        for cell in ["x", *column]:
            sheet.append([cell, "y" if cell == "x" else 1])
    book.save("x.xlsx")
    assert cells(read("x.xlsx", **options)) == values


def test_the_named_frame_of_a_workspace():
    rdata.write_rda("x.rda", {name: pd.DataFrame({"x": [x], "y": 1.0}) for name, x in (("a", 1.0), ("b", 2.0))})
    assert [cells(read("x.rda", object=name)) for name in "ab"] == [[1], [2]]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("whole", [1, None, -3, 4, 5]),
        ("flag", ["TRUE", None, "FALSE", "TRUE", "FALSE"]),
        ("text", ["b", None, "é", "a", None]),
        ("day", ["1969-12-31", "1970-01-01", None, "1970-02-01", "1971-01-01"]),
        ("zoned", ["2025-01-31", "2025-02-01", None, "2025-07-01", "1969-12-31"]),
        ("ordered", ["low", "high", None, "mid", "low"]),
        ("labelled", ["fair", "poor", None, "good", "fair"]),
        ("ranged", [96, None, None, None, 100]),
        ("listed", [None, -8, None, 1, 2]),
        ("lettered", ["a", None, "b", None, "a"]),
    ],
)
def test_the_types_of_r(name, values):
    """tests/reference/language.R makes the file."""
    assert cells(read(REFERENCE / "types.rds", name), name) == values


LATE = datetime.datetime(2025, 1, 31, 23, 30)


@pytest.mark.parametrize(
    ("array", "values"),
    [
        (pa.array([1, None, -3], pa.int8()), [1, None, -3]),
        (pa.array([True, None, False]), ["TRUE", None, "FALSE"]),
        (pa.array([25.3, None, 1234.567], pa.float32()), [25.3, None, 1234.567]),
        (pa.array([decimal.Decimal("0.07"), None]), [0.07, None]),
        (pa.array([2**53, 2**53 + 1]), ["9007199254740992", "9007199254740993"]),
        (pa.array([LATE, None]), ["2025-01-31", None]),
        (pa.array([LATE], pa.timestamp("s", "Asia/Tokyo")), ["2025-02-01"]),
        (pa.array(["b", None, "", "a"]).dictionary_encode(), ["b", None, None, "a"]),
        (pa.array(map(str, range(20))), list(map(str, range(20)))),
    ],
)
def test_the_types_of_parquet(array, values):
    parquet.write_table(pa.table({"x": array, "y": np.ones(len(array))}), "x.parquet", row_group_size=2)
    assert cells(read("x.parquet")) == values


def test_more_than_twenty_numerals_stored_as_text_are_refused():
    pd.DataFrame({"x": list(map(str, range(21))), "y": 1}).to_parquet("x.parquet")
    with pytest.raises(RefusedError, match="stored as text"):
        read("x.parquet")


GRADES = {1: "poor", 5: "fair", 9: "good"}


@pytest.mark.parametrize(
    ("stored", "labels", "missing", "options", "values"),
    [
        ([9, 1, 5], GRADES, [], {}, ["good", "poor", "fair"]),
        ([9, 1, 5], GRADES, [], {"numeric": "x"}, [9, 1, 5]),
        ([9, 1, 5], GRADES, [], {"missing_values": {"x": 9}}, [None, "poor", "fair"]),
        ([9, 1, 4], GRADES, [], {}, [9, 1, 4]),
        ([9, 1, 4], GRADES, [], {"categorical": ["x"]}, ["good", "poor", "4"]),
        ([0, 1], {0: "no", 1: "yes"}, [], {}, [0, 1]),
        ([1, 2], {1: "no", 2: "yes"}, [], {}, ["no", "yes"]),
        ([7, 8, 9, 10], {}, [7, 9], {}, [None, 8, None, 10]),
        ([-1, 96, 97, 99, 100], {}, [{"lo": 97, "hi": 99}, -1], {}, [None, 96, None, None, 100]),
        (["m", "f", "", "u", "o"], {"m": "Man", "f": "Woman"}, ["u"], {}, ["Man", "Woman", None, None, "o"]),
    ],
)
def test_labels_and_missing_values_of_spss(stored, labels, missing, options, values):
    pyreadstat.write_sav(
        pd.DataFrame({"x": stored, "y": 1}),
        "x.sav",
        variable_value_labels={"x": labels} if labels else None,
        missing_ranges={"x": missing} if missing else None,
    )
    assert cells(read("x.sav", **options)) == values


@pytest.mark.parametrize(
    ("catalog", "options", "values"),
    [
        ("formats.sas7bcat", {}, ["a", "b"]),
        ("other.sas7bcat", {"catalog": "other.sas7bcat"}, ["a", "b"]),
        ("other.sas7bcat", {}, [1, 2]),
    ],
)
def test_where_a_sas_catalog_is_found(catalog, options, values):
    shutil.copy(REFERENCE / "coded.sas7bdat", "x.sas7bdat")
    shutil.copy(REFERENCE / "coded.sas7bcat", catalog)
    assert cells(read("x.sas7bdat", "g", **options), "g")[:2] == values


def test_a_query_keeps_nulls_and_codes_and_its_checksum_follows_its_rows():
    sqlite3.connect("x.db").close()

    def query(first, second):
        return read(None, connection="sqlite:///x.db", sql=f"select {first} as x, 1 as y union all select {second}, 1")

    assert cells(query(0, "null")) == [0, None]
    assert cells(query("'10'", "'20'")) == ["10", "20"]
    assert query(1, 2).sha256 == query(1, 2).sha256 != query(2, 1).sha256


def test_the_checksum_of_a_frame_follows_its_values_and_levels():
    def checksum(x):
        return load(DataOptions(), DataOptions(), Wanted(["x"]), Path(), frame=pd.DataFrame({"x": x})).sha256

    columns = [[1, 2], [2, 1], [1, 2 + 1e-12], [1, None], [1, 0], ["a", "b"], ["a", "c"]]
    assert len(set(map(checksum, columns * 2))) == len(columns)


def shared_label_file():
    frame = pd.DataFrame({"job": [1, 2, 8, 9] * 10, "y": [0, 1, 1, 0, 0] * 8})
    labels = {"job": {1: "Clerk", 2: "Nurse", 8: "Other", 9: "other"}}
    pyreadstat.write_dta(frame, "jobs.dta", variable_value_labels=labels)
    return "jobs.dta"


@pytest.mark.parametrize(
    ("data", "rows"),
    [
        ({"missing_values": {"job": "Other"}}, 20),
        ({"missing_values": {"job": "Other (8)"}}, 30),
        ({"missing_values": {"job": 9}}, 30),
        ({"filter": 'job != "Other"'}, 20),
        ({"filter": 'job %in% c("Other", "Clerk")'}, 30),
        ({"filter": 'job != "Other (8)"'}, 30),
    ],
)
def test_a_label_names_every_code_that_has_it(data, rows):
    report = run(formula="y ~ job", data={"path": shared_label_file(), **data})
    assert one(report, "samples")["rows"] == rows
    assert not found(report, "unmatched_value")


def test_a_label_names_every_text_code_that_has_it():
    frame = pd.DataFrame({"job": ["c", "n", "x", "z"] * 10, "y": [0, 1, 1, 0, 0] * 8})
    pyreadstat.write_sav(frame, "jobs.sav", variable_value_labels={"job": {"x": "Other", "z": "Other"}})
    for written in ("Other", "other"):
        report = run(formula="y ~ job", data={"path": "jobs.sav", "missing_values": {"job": written}})
        assert one(report, "samples")["rows"] == 20


def test_a_column_that_cannot_be_read_may_be_taken_from_the_dot():
    parquet.write_table(
        pa.table({"x": [1.5, 2.5] * 20, "y": [0, 1, 1, 0, 0] * 8, "tags": [[1]] * 40}), "tagged.parquet"
    )
    with pytest.raises(RefusedError, match="Column 'tags' has the type list"):
        run(formula="y ~ .", data={"path": "tagged.parquet"})
    assert one(run(formula="y ~ . - tags", data={"path": "tagged.parquet"}), "fit")["parameters"] == 2


def test_names_for_the_columns_of_a_typed_file_are_refused():
    with pytest.raises(RefusedError, match="names its own columns"):
        read(shared_label_file(), "job", columns=["job", "y"])

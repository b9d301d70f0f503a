"""Workbooks as people keep them: hidden sheets, formulas, totals and older formats."""

import datetime
import zipfile
from pathlib import Path

import openpyxl
import pytest
import xlsxwriter

from reportgen import RefusedError
from reportgen.data.readers.workbook_xml import cell_name
from tests.reference import workbooks
from tests.support import typed_files
from tests.support.typed_files import REFERENCE

pytestmark = pytest.mark.usefixtures("project")
ROWS = [[20 + row, ["a", "b"][row % 2], row % 3 // 2] for row in range(30)]
TABLE = [["x", "kind", "y"], *ROWS]


def read(path="saved.xlsx", names=("x", "kind", "y"), **options):
    return typed_files.read(path, *names, **options)


def texts(table, name):
    column = table.frame[name]
    return [None if gap else column.text(value) for value, gap in zip(column.values, column.missing, strict=True)]


def save(states=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = dict(states).get(name, "visible")
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1
    book.save("saved.xlsx")


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as old:
        parts = {name: old.read(name) for name in old.namelist()}
    changed = change(parts[member])
    assert changed != parts[member]
    with zipfile.ZipFile(path, "w") as new:
        for name, content in (parts | {member: changed}).items():
            new.writestr(name, content)


def assert_clean(table):
    assert table.frame.size == 30
    assert table.frame["x"].values.tolist() == [row[0] for row in ROWS]
    assert table.frame["y"].values.tolist() == [row[2] for row in ROWS]
    assert table.notes == []


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_read_only_by_name(state):
    save({"Old": state}, Old=TABLE[:6], New=TABLE)
    assert_clean(read())
    assert read(sheet="Old").frame.size == 5


def test_a_hidden_sheet_does_not_stand_in_for_a_visible_one_that_lacks_a_column():
    save({"Old": "hidden"}, Old=TABLE[:6], New=[["x2", "kind", "y"], *ROWS])
    with pytest.raises(RefusedError, match="Only the hidden sheet 'Old' has all"):
        read()


def test_a_formula_without_a_result_is_refused_where_it_is_used():
    save(Notes=[["Read me"]], Data=[*TABLE[:8], ["=1+26", "b", 0], *TABLE[9:]])
    with pytest.raises(RefusedError, match="Column 'x' has formulas that were never calculated, from cell A9"):
        read()
    assert read(names=["kind", "y"]).frame.size == 30


def test_last_rows_of_nothing_but_formulas_are_not_taken_for_empty():
    save(Data=[*TABLE, ["=A2", "=B2", "=C2"]])
    with pytest.raises(RefusedError, match="from cell A32"):
        read()


def write_formulas(results):
    with xlsxwriter.Workbook("saved.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(TABLE):
            sheet.write_row(number, 0, row)
        for number, result in enumerate(results, 1):
            sheet.write_formula(number, 2, f"=MOD(A{number + 1},2)", None, *result)


def test_zeros_that_stand_in_for_results_are_refused_and_real_ones_are_not():
    write_formulas([()] * 30)
    with pytest.raises(RefusedError, match="Column 'y' has formulas that were never calculated, from cell C2"):
        read()
    rewrite("saved.xlsx", "xl/workbook.xml", lambda xml: xml.replace(b' fullCalcOnLoad="1"', b""))
    assert set(read().frame["y"].values) == {0}  # as Excel saves it after calculating
    write_formulas([(row[2],) for row in ROWS])
    assert_clean(read())


@pytest.mark.parametrize(
    "footer",
    [
        [["=SUM(A2:A31)", "Total", "=SUM(C2:C31)"]],
        [[1035, "Total", 10], [], ["Source: registry"]],
        [[1035, None, 10]],
        [[1035, "All", 10]],
        [[], ["Confidential"]],
        [["(30 rows affected)"]],
    ],
)
def test_a_footer_is_left_out(footer):
    save(Data=[TABLE[0], ["---", "----", "-"], *ROWS, *footer])
    assert_clean(table := read())
    assert table.how["footer"].endswith("left out")


@pytest.mark.parametrize("above", [[], [[], [None, "Source: registry"]], [[None, "X", "Kind", "Y"]]])
def test_the_spec_names_the_columns_of_a_sheet_without_a_header(above):
    save(Notes=[["Read me"]], Data=[*above, *([None, *row] for row in ROWS)])
    assert_clean(read(columns=TABLE[0]))
    with pytest.raises(RefusedError, match="names 2 columns, but the rows have 3 values"):
        read(names=["y"], columns=["kind", "y"])


def test_a_date_that_lost_its_format_among_others_is_a_date():
    save(Data=[["x", "y"], [datetime.date(2025, 1, 31), 0], [45689.75, 1], [datetime.datetime(2025, 2, 2, 23), 1]])
    assert texts(read(names=["x", "y"]), "x") == ["2025-01-31", "2025-02-01", "2025-02-02"]


@pytest.mark.parametrize("suffix", ["xls", "ods", "xlsx"])
def test_what_libreoffice_saves(suffix):
    table = read(REFERENCE / f"calculated.{suffix}", names=workbooks.NAMES)
    assert table.how == {"format": "a workbook", "sheet": "Loans", "header": "row 3", "footer": "1 line left out"}
    assert {name: texts(table, name) for name in workbooks.NAMES} == workbooks.EXPECTED


def test_a_formula_without_a_result_in_an_open_document():
    Path("saved.ods").write_bytes((REFERENCE / "calculated.ods").read_bytes())
    result = b' office:value-type="float" office:value="5" calcext:value-type="float"><text:p>5</text:p>'
    rewrite("saved.ods", "content.xml", lambda xml: xml.replace(result, b">"))
    with pytest.raises(RefusedError, match="Column 'double' has formulas that were never calculated, from cell F5"):
        read("saved.ods", names=workbooks.NAMES)


def test_cells_are_named_as_in_a_spreadsheet():
    assert [cell_name((0, column)) for column in (0, 25, 26, 701, 702)] == ["A1", "Z1", "AA1", "ZZ1", "AAA1"]

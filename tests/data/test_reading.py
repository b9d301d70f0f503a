"""A file as people save it gives the clean file's numbers, or a refusal that names the cause."""

import bz2
import csv
import datetime
import gzip
import lzma
import re
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import rdata
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from reportgen import RefusedError
from reportgen.data.load import load
from reportgen.data.options import ColumnRules, DataOptions
from reportgen.data.reading import Wanted
from tests.support.runs import TESTS, estimates, found, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
CLEAN = people(200)[["age", "dose", "smoker", "plan", "y"]]
TEXT = CLEAN.to_csv(index=False, lineterminator="\n")
HEADER, BODY = TEXT.split("\n", 1)


@cache
def clean():
    return list(estimates(run(CLEAN)).values())


def assert_clean(path, **data):
    report = run(data={"path": path, **data})
    assert list(estimates(report).values()) == pytest.approx(clean(), rel=1e-9)
    return report


def column(*cells, separator=";", **options):
    """The column x of a text file, as it is read."""
    Path("x.csv").write_text(
        f"x{separator}y\n" + "".join(f'"{cell}"{separator}1\n' for cell in cells), encoding="utf-8"
    )
    return column_of("x.csv", **options)


def column_of(path, **options):
    data = DataOptions(path=path, **options)
    table = load(data, data, Wanted(["x", "y"]), Path(), strict=data.categorical)
    for problem in table.unreadable.values():
        raise problem
    read = table.frame["x"]
    return [
        None if gap else value if read.kind == "number" else read.text(value)
        for value, gap in zip(read.values, read.missing, strict=True)
    ]


SAVED = {
    "semicolons and decimal commas": TEXT.replace(",", ";").replace(".", ",").encode(),
    "bars": TEXT.replace(",", "|").encode(),
    "UTF-16 with tabs": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": TEXT.encode("utf-16-le"),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "a Windows code page": TEXT.replace("Plus", "Prämie").encode("cp1252"),
    "old Mac line ends": TEXT.replace("\n", "\r").encode(),
    "title and empty rows": f'Extract of "age", 2026\n\n,,,,\n{HEADER}\n\n{BODY},,,,\n  \n'.encode(),
    "Excel's separator line": ("sep=;\n" + TEXT.replace(",", ";")).encode(),
    "trailing separators": f"{HEADER}\n{BODY.replace(chr(10), ',' + chr(10))}".encode(),
    "padding before quotes": CLEAN.to_csv(index=False, quoting=1).replace(",", ", ").encode(),
    "other letter case": (HEADER.upper() + "\n" + BODY.replace("Basic", "BASIC ", 9)).encode(),
    "currency": CLEAN.assign(dose="$" + CLEAN.dose.astype(str)).to_csv(index=False).encode(),
    "percent": CLEAN.assign(dose=(CLEAN.dose * 100).round().astype(str) + "%").to_csv(index=False).encode(),
    "missing markers": (
        TEXT + ".,1,0,Plus,1\n40,NA,0,Plus,0\n41,2,#N/A,Plus,0\nNULL,2,1,Plus,0\n42,2,1,,0\n42,2,1,NA,0\n"
    ).encode(),
    "a note with a line break": CLEAN.assign(note="one,\ntwo").to_csv(index=False).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(form):
    Path("saved.csv").write_bytes(SAVED[form])
    assert_clean("saved.csv")


def test_utf_8_whose_first_accent_comes_late(monkeypatch):
    monkeypatch.setattr("reportgen.data.readers.text.text_file._SAMPLE_BYTES", 1000)
    assert column(*["plain"] * 500, "Prämie")[-1] == "Prämie"


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zip", None)])
def test_compressed_text(suffix, module):
    if module:
        Path(f"saved.csv.{suffix}").write_bytes(module.compress(TEXT.encode()))
    else:
        with zipfile.ZipFile("saved.csv.zip", "w") as archive:
            archive.writestr("export/people.csv", TEXT)
    assert_clean(f"saved.csv.{suffix}")


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234,5", "2"], [1234.5, 2]),
        (["1,234.5", "(2.5)", "3-", "−4"], [1234.5, -2.5, -3, -4]),
        (["1 234 567", "1'000"], [1234567, 1000]),
        (["12,5 %", "7%"], [0.125, 0.07]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["007", "12"], ["007", "12"]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
        (["ZA", "NA", "BW", ""], ["ZA", "NA", "BW", None]),
        (["rent", "NA", "None", "n/a"], ["rent", None, "None", "n/a"]),
        (["North", "north ", "North"], ["North"] * 3),
        (["TRUE", "false", "NA"], ["TRUE", "FALSE", None]),
        (["31/01/2025", "01/02/2025"], ["2025-01-31", "2025-02-01"]),
        (["1/31/2025 3:05 PM", "2/1/2025"], ["2025-01-31", "2025-02-01"]),
        (
            ["31JAN2025", "1 Feb 2025", "March 3, 2025", "2025-04-05T23:30:00-05:00"],
            ["2025-01-31", "2025-02-01", "2025-03-03", "2025-04-05"],
        ),
    ],
)
def test_cells_are_read_as_meant(cells, values):
    assert column(*cells) == values


@pytest.mark.parametrize(
    ("cells", "says", "options", "values"),
    [
        (["1,234", "5"], "data.decimal", {"decimal": ","}, [1.234, 5]),
        (["1.234", "5"], "data.decimal", {"decimal": ","}, [1234, 5]),
        (["01/02/2025", "03/04/2025"], "data.date_order", {"date_order": "mdy"}, ["2025-01-02", "2025-03-04"]),
        (["50", "5o", "51"], "'5o' in data row 2", {"missing_values": {"x": "5o"}}, [50, None, 51]),
        (["1", "2", "3+"], "data.categorical", {"categorical": ["x"]}, ["1", "2", "3+"]),
        (["$5", "€6"], "mixes units", {"missing_values": {"x": "€6"}}, [5, None]),
    ],
)
def test_an_ambiguous_column_is_refused_until_the_spec_settles_it(cells, says, options, values):
    with pytest.raises(RefusedError, match=says):
        column(*cells)
    assert column(*cells, **options) == values


def test_the_spec_can_keep_spellings_apart_and_read_codes_as_numbers():
    assert column("a", "A", categorical={"x": {"keep_case": True}}) == ["a", "A"]
    assert column("07", "12", numeric="x") == [7, 12]
    assert column("rent", "NA", categorical={"x": {"levels": ["rent", "NA"]}}) == ["rent", "NA"]


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "empty"),
        (HEADER, "no rows"),
        (TEXT.replace("plan", "age", 1), "More than one column"),
        (TEXT + "50,1,5,0,Basic,1\n", "6 values"),
        (HEADER + "\n" + "".join(f"{i},{line}\n" for i, line in enumerate(BODY.split())), "names 5 columns"),
        (TEXT.replace("Basic", '"Basic', 1), "values|quote"),
    ],
)
def test_a_broken_table_is_refused(content, says):
    Path("saved.csv").write_text(content)
    with pytest.raises(RefusedError, match=says):
        run(data={"path": "saved.csv"})


def test_a_workbook_with_a_cover_sheet_numbers_as_text_and_error_cells():
    book = openpyxl.Workbook()
    book.active.append(["Notes on", "age"])
    sheet = book.create_sheet("Data")
    rows = [
        [None, age, str(dose).replace(".", ",") if age % 2 else dose, *rest]
        for age, dose, *rest in CLEAN.to_numpy().tolist()
    ]
    for row in [["Extract"], [], [None, *CLEAN.columns], *rows, [None, 50, "#DIV/0!", 1, "Plus", 1]]:
        sheet.append(row)
    book.save("saved.xlsx")
    assert "sheet: Data; header: row 3" in one(assert_clean("saved.xlsx"), "sources")["read_as"]


def test_stata_labels_extended_missing_values_and_single_precision():
    coded = CLEAN.assign(plan=CLEAN.plan.map({"Basic": 1, "None": 2, "Plus": 3}))
    frame = pd.concat([coded, coded.head(2).assign(age="a")])
    labels = {"plan": {1: "Silver", 2: "Gold", 3: "Gold"}, "y": {0: "alive", 1: "dead"}, "smoker": {0: "no", 1: "yes"}}
    pyreadstat.write_dta(
        frame,
        "saved.dta",
        column_labels={"age": "Age in years"},
        variable_value_labels=labels,
        missing_user_values={"age": ["a"]},
    )
    report = assert_clean("saved.dta")
    assert list(estimates(report))[3:] == ["smoker", "planGold (2)", "planGold (3)"]
    assert one(report, "variables", name="age")["label"] == "Age in years"
    assert one(report, "reading", variable="age")["rows"] == 2
    CLEAN.astype({"dose": "float32", "age": "int8"}).to_stata("single.dta", write_index=False)
    assert one(assert_clean("single.dta", filter="age * age > 0"), "samples")["rows"] == len(CLEAN)
    assert (
        one(run(data={"path": "single.dta", "filter": f"dose != {CLEAN.dose[0]}"}), "samples")["rows"]
        == (CLEAN.dose != CLEAN.dose[0]).sum()
    )


def test_every_value_in_a_range_of_spss_missing_values_is_missing():
    frame = pd.concat([CLEAN, CLEAN.head(3).assign(age=[97, 98, 99])])
    pyreadstat.write_sav(frame, "saved.sav", missing_ranges={"age": [{"lo": 97, "hi": 99}]})
    assert_clean("saved.sav")


def test_spss_user_missing_values_and_a_labelled_code_in_use():
    frame, labels = pd.concat([CLEAN, CLEAN.head(3).assign(age=999)]), {"age": {999: "refused"}}
    pyreadstat.write_sav(
        frame, "saved.sav", variable_value_labels=labels, missing_ranges={"age": [{"lo": 900, "hi": 999}]}
    )
    assert not found(assert_clean("saved.sav"), "labelled_code")
    pyreadstat.write_sav(frame, "undeclared.sav", variable_value_labels=labels)
    assert "999 ('refused')" in found(run(data={"path": "undeclared.sav"}), "labelled_code")[0]["message"]
    assert_clean("undeclared.sav", missing_values={"age": ["refused"]})


WRITERS = {
    "saved.xpt": lambda frame, path: pyreadstat.write_xport(frame, path),
    "saved.sav": lambda frame, path: pyreadstat.write_sav(frame, path),
    "saved.dta": lambda frame, path: pyreadstat.write_dta(frame, path),
    "saved.parquet": lambda frame, path: frame.astype({"age": "Int8", "plan": "category"}).to_parquet(path),
    "saved.feather": lambda frame, path: frame.astype({"smoker": "boolean"}).to_feather(path),
    "saved.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "saved.csv": lambda frame, path: frame.to_csv(path, index=False, date_format="%d.%m.%Y"),
}


@pytest.mark.parametrize("path", WRITERS)
def test_each_format_gives_the_same_numbers_and_dates(path):
    days = [datetime.date(2024, 12, 1) + datetime.timedelta(i % 90) for i in range(len(CLEAN))]
    WRITERS[path](CLEAN.assign(seen=days), path)
    assert_clean(path, filter='seen >= "2024-12-01"')
    report = run(
        data={"path": path, "filter": 'seen > "2024-12-30"'},
        diagnostics={"subgroups": {"by": "seen", "period": "quarter"}},
    )
    assert one(report, "subgroups", level="2024-Q4")["rows"] == days.count(datetime.date(2024, 12, 31))


def test_r_files_and_a_workspace_with_several_frames():
    frame = CLEAN.astype(
        {
            "plan": pd.CategoricalDtype(pd.Index(["Basic", "None", "Plus"], dtype=object)),
            "age": float,
            "smoker": float,
            "y": float,
        }
    )
    rdata.write_rds("saved.rds", frame)
    rdata.write_rda("saved.RData", {"other": pd.DataFrame({"z": [1.0]}), "people": frame, "number": np.ones(2)})
    rdata.write_rda("twice.rda", {"a": frame, "b": frame})
    assert_clean("saved.rds")
    assert_clean("saved.RData")
    assert_clean("twice.rda", object="b")
    assert "data.object" in refusal(data={"path": "twice.rda"})


def test_frames_keep_their_own_order_of_levels():
    order = ["Plus", "Basic", "None"]
    frames = (
        CLEAN.astype({"plan": pd.CategoricalDtype(order)}),
        pl.from_pandas(CLEAN).with_columns(pl.col("plan").cast(pl.Enum(order))),
    )
    assert [list(estimates(run(frame)))[-2:] for frame in frames] == [["planBasic", "planNone"]] * 2
    unordered = pl.from_pandas(CLEAN).with_columns(pl.col("plan").cast(pl.Categorical))
    assert list(estimates(run(unordered)).values()) == pytest.approx(clean())


@pytest.mark.parametrize("values", [("no", "YES"), (False, True), ("0", "1")])
def test_the_event_is_inferred_only_where_it_is_certain(values):
    assert list(estimates(run(CLEAN.assign(y=CLEAN.y.map(dict(enumerate(values)))))).values()) == pytest.approx(clean())
    assert "outcome.event" in refusal(CLEAN.assign(y=CLEAN.y + 1))
    assert "'9' (1 row" in refusal(CLEAN.assign(y=CLEAN.y.mask(CLEAN.index == 0, 9)))


PIECES = st.sampled_from(
    [*'xy,;\t"\n\r .%$-+eE0159()/:', "NA", "x,y\n", "2025-01-31", "TRUE", "1e999", "é", "\x00", "١", "Jan"]
)
GAPS = st.sampled_from(["", ".", "NULL", "#N/A"]).map(lambda marker: (marker, None))
WORDS = st.text("bcdéghß ,;|'\"", min_size=1, max_size=8).map(lambda text: " ".join(f"w{text}".split()))
DAYS = st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 1, 1))
CENTS = st.integers(-(10**10), 10**10)
# Each kind of column that must be accepted, as pairs of a cell and what it means.
MEANT = [
    st.integers(-(10**12), 10**12).map(lambda n: (str(n), n)),
    CENTS.map(lambda n: (f"{n / 100:,.2f}", n / 100)),
    CENTS.map(lambda n: (f"{n / 100:_.2f} €".replace(".", ",").replace("_", "."), n / 100)),
    CENTS.map(lambda n: (f"({abs(n) / 100:.2f})", -abs(n) / 100)),
    st.integers(0, 999).map(lambda n: (f"{n}%", n / 100)),
    st.booleans().map(lambda flag: (str(flag), str(flag).upper())),
    DAYS.map(lambda day: (day.isoformat(), day.isoformat())),
    DAYS.map(lambda day: (f"{day.day} {day:%b %Y}", day.isoformat())),
    WORDS.map(lambda text: (f" {text} ", text)),
]
COLUMNS = st.one_of([st.lists(kind | GAPS, min_size=1, max_size=5) for kind in MEANT])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    COLUMNS,
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_well_formed_table_is_read_as_meant(pairs, separator, encoding, line_end):
    with Path("any.csv").open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=line_end)
        writer.writerows([("x", "y"), *((cell, 1) for cell, _ in pairs)])
    assert column_of("any.csv") == [meant for _, meant in pairs]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.binary(max_size=200),
    st.sampled_from(["xlsx", "dta", "sav", "xpt", "sas7bdat", "rds", "parquet", "feather", "gz", "zip"]),
)
def test_any_bytes_under_a_formats_name_are_refused_as_not_that_format(content, suffix):
    Path(f"any.{suffix}").write_bytes(content)
    with pytest.raises(RefusedError, match=r"^The (\S+ )?file (is not|cannot be|is empty)"):
        column_of(f"any.{suffix}")


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(PIECES, max_size=20).map("".join))
def test_any_text_gives_its_rows_or_a_refusal_of_what_is_wrong_with_it(body):
    Path("any.csv").write_bytes(f"x,y\n1,2\n{body}".encode())
    lines = [line for line in re.split("[\r\n]", body) if line.strip()]
    allowed = []
    if '"' in body or any(line.count(",") != 1 for line in lines):
        allowed += ["[Ll]ine (\\d+ )?has \\d+ value", "has no name but holds", "names 2 columns"]
    if '"' in body:
        allowed.append("quote")
    if "\x00" in body:
        allowed.append("not a text table|has no column 'x'")
    try:
        table = load(DataOptions(path="any.csv"), ColumnRules(categorical=["x"]), Wanted(["x"]), Path())
    except RefusedError as error:
        refused = str(error)
    else:
        assert table.frame["x"].text(table.frame["x"].values[0]) == "1"
        footer = lines[table.frame.size - 1 :]
        assert allowed or bool(footer) == ("footer" in table.how)
        assert allowed or not any(all(map(str.strip, line.split(","))) for line in footer if re.search(r"\w", line))
        return
    assert any(re.search(pattern, refused) for pattern in allowed)


# Each refusal of a column, with what some cell must hold to deserve it.
DESERVED = {
    "holds numbers, but": r"[^\d\s]|\d\s+\d|[^\x00-\x7f]",
    "holds dates, but": r"\d[-/.] ?\d+[-/.]|Jan",
    "more than one order": r"\d[-/.] ?\d+[-/.]",
    "mixes units": "[%$]",
    "no number with the decimal mark": r"[.,]",
    "could separate decimals or thousands": r"\d[.,]\d{3}",
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(st.lists(st.lists(PIECES, max_size=5).map("".join), min_size=1, max_size=4))
def test_any_cells_are_kept_as_a_category_and_otherwise_refused_only_for_a_cause_that_they_hold(cells):
    quoted = [cell.replace('"', '""') for cell in cells]
    assume("\x00" not in "".join(cells))
    kept = column(*quoted, quoted=True, categorical={"x": {"keep_case": True}})
    for cell, value in zip(cells, kept, strict=True):
        assert (value or "").split() == cell.split() or (value is None and cell.strip() in (".", "NA"))
    try:
        read = column(*quoted, quoted=True)
    except RefusedError as error:
        refused = str(error)
    else:
        assert all(
            value is not None or cell.strip() in ("", ".", "NA", ".x", ".y", ".e", ".E")
            for cell, value in zip(cells, read, strict=True)
        )
        return
    assert re.search("[0-9]", "".join(cells)), "text without digits is always a category"
    (cause,) = [pattern for words, pattern in DESERVED.items() if words in refused]
    assert any(re.search(cause, cell) for cell in cells)


def test_numerals_that_a_typed_format_stores_as_text_are_not_taken_for_amounts():
    assert list(estimates(run(CLEAN.assign(code=["250.0", "410.1"] * 100), "y ~ code")))[1:] == ["code410.1"]
    assert "data.numeric" in refusal(CLEAN.astype({"dose": str}))
    assert list(estimates(run(CLEAN.astype({"dose": str}), data={"numeric": "dose"})).values()) == pytest.approx(
        clean()
    )


def test_an_r_workspace_with_a_model_and_sas_files_with_a_catalog():
    """files.R and catalog.py in tests/reference make them."""
    here = TESTS / "reference"
    workspace, sas = (
        run(None, "y ~ x + g", data={"path": str(here / name)}) for name in ("workspace.RData", "small.sas7bdat")
    )
    assert list(estimates(workspace)) == ["(Intercept)", "x", "gb"]
    assert estimates(sas) == pytest.approx(estimates(workspace))
    assert estimates(run(None, "y ~ x + g", data={"path": str(here / "coded.sas7bdat")})) == pytest.approx(
        estimates(sas)
    )
    assert one(sas, "variables", name="x")["label"] == "A count"

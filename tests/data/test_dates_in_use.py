"""Dates that only the spec's use of them can settle: numbers that stand for dates, and times without a zone."""

import datetime
import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from reportgen import RefusedError
from reportgen.data.options import Source
from reportgen.data.reading import Reading, Wanted
from reportgen.data.typing.spec_dates import place_instants
from reportgen.data.typing.times import Instants, local_days
from reportgen.formula.date_uses import DateUses
from reportgen.formula.syntax import parse
from tests.support.runs import estimates, one, people, refusal, rows_of, run
from tests.support.typed_files import REFERENCE

pytestmark = pytest.mark.usefixtures("project")
RANDOM = np.random.RandomState(3)
LOANS = people(300)[["age", "y"]].assign(
    opened=pd.Timestamp("2023-01-01") + pd.to_timedelta(RANDOM.randint(0, 900, 300), "D"),
    born=pd.Timestamp("1940-01-01") + pd.to_timedelta(RANDOM.randint(0, 15_000, 300), "D"),
    term=RANDOM.randint(30, 400, 300),
)
LOANS["closed"] = LOANS.opened + pd.to_timedelta(RANDOM.randint(-50, 400, 300), "D")
DATES = ["opened", "born", "closed"]


def counted_from(origin):
    return LOANS.assign(**{name: (LOANS[name] - pd.Timestamp(origin)).dt.days for name in DATES})


def save_as(form):
    if form == "1904":
        book = openpyxl.Workbook()
        book.epoch = CALENDAR_MAC_1904
        for row in [list(LOANS), *counted_from("1904-01-01").to_numpy().tolist()]:
            book.active.append(row)
        book.save("loans.xlsx")
        return "loans.xlsx"
    serials = counted_from("1899-12-30")
    if form == "workbook":
        serials.assign(opened=serials.opened + 0.75).to_excel("loans.xlsx", index=False)
        return "loans.xlsx"
    digits = LOANS.assign(**{name: LOANS[name].dt.strftime("%Y%m%d") for name in DATES})
    (digits if form == "digits" else serials).to_csv("loans.csv", index=False)
    return "loans.csv"


@pytest.mark.parametrize("form", ["text", "workbook", "1904", "digits"])
@pytest.mark.parametrize(
    ("formula", "data"),
    [
        ("y ~ age", {"filter": 'opened >= "2024-03-01"'}),
        ("y ~ age", {"filter": '"2024-03-01" < opened & closed > opened'}),
        ("y ~ year(opened) + month(born)", {}),
        ('y ~ cut(opened, "year")', {}),
        ("y ~ years", {"filter": "quarter(opened) < 4", "derive": {"years": "(opened - born) / 365.25"}}),
        ("y ~ year(due)", {"derive": {"due": "as.Date(opened) + term"}}),
        ("y ~ age", {"filter": 'as.numeric(as.Date("2024-12-31") - opened) < 90'}),
        ("y ~ I(opened - term)", {"filter": "year(opened) > 2000"}),
    ],
)
def test_numbers_that_are_used_as_dates_give_the_result_of_real_dates(formula, data, form):
    expected = run(LOANS, formula, data=data)
    report = run(formula=formula, data={"path": save_as(form), **data})
    assert one(report, "samples") == one(expected, "samples")
    assert estimates(report) == pytest.approx(estimates(expected))


def test_a_serial_number_that_is_taken_from_a_real_date():
    LOANS.assign(born=counted_from("1899-12-30").born).to_excel("loans.xlsx", index=False)
    expected = estimates(run(LOANS, "y ~ I(opened - born)"))
    assert estimates(run(formula="y ~ I(opened - born)", data={"path": "loans.xlsx"})) == pytest.approx(expected)


def test_the_report_says_so_and_other_numbers_stay_numbers():
    report = run(formula="y ~ born + year(opened)", data={"path": save_as("text")})
    assert one(report, "reading")["variable"] == "opened"
    assert "A spreadsheet&#39;s serial numbers read as dates" in report.files("html")["report.html"].decode()
    assert one(report, "variables", name="born")["kind"] == "number"


@pytest.mark.parametrize("origin", ["1960-01-01", "1970-01-01"])
def test_days_from_another_origin_are_refused_until_it_is_given(origin):
    counted_from(origin).to_csv("loans.csv", index=False)
    said = refusal(formula="y ~ year(opened)", data={"path": "loans.csv"})
    assert "Column 'opened' is used as a date, but holds numbers" in said
    assert 'as.Date(opened, origin = "1899-12-30")' in said
    data = {"path": "loans.csv", "derive": {"opened": f'as.Date(opened, origin = "{origin}")'}}
    expected = estimates(run(LOANS, "y ~ year(opened)"))
    assert estimates(run(formula="y ~ year(opened)", data=data)) == pytest.approx(expected)


@pytest.mark.parametrize("values", [[20250230, 20250131], [202501, 202502], [45000, -1], [35, 70]])
def test_numbers_that_are_no_dates_are_refused(values):
    LOANS.assign(opened=values * 150).to_excel("loans.xlsx", index=False)
    assert "is used as a date, but holds numbers" in refusal(formula="y ~ year(opened)", data={"path": "loans.xlsx"})


def test_a_year_is_its_first_day_and_an_open_end_is_a_serial_number_too():
    years = LOANS.assign(opened=LOANS.opened.dt.year)
    kept = one(run(years, "y ~ age", data={"filter": 'opened >= "2024-01-01"'}), "samples")["rows"]
    assert kept == (years.opened >= 2024).sum()
    ends = LOANS.assign(closed=[2958465, 2958465, 45000] * 100)
    assert one(run(ends, "y ~ age", data={"filter": 'closed == "9999-12-31"'}), "samples")["rows"] == 200


def test_a_later_file_of_serial_numbers_meets_a_model_that_was_fitted_on_dates():
    report = run(LOANS, "y ~ age + opened", samples={"later": {"path": save_as("text")}})
    expected = one(report, "metrics", metric="brier", sample="main")["value"]
    assert one(report, "metrics", metric="brier", sample="later")["value"] == pytest.approx(expected)
    report.write("fitted", "json")
    again = run(formula=None, model={"coefficients": "fitted/model.json"}, data={"path": "loans.csv"})
    assert one(again, "metrics", metric="brier")["value"] == pytest.approx(expected)


def test_a_model_that_was_fitted_on_serial_numbers_is_not_given_dates():
    LOANS.to_csv("dated.csv", index=False)
    serials = counted_from("1899-12-30")
    said = refusal(serials, "y ~ opened", samples={"later": {"path": "dated.csv"}})
    assert "samples.later: Column 'opened' holds dates here, but not in the main data" in said
    run(serials, "y ~ opened").write("fitted", "json")
    assert "not in the saved model's data" in refusal(LOANS, None, model={"coefficients": "fitted/model.json"})


def test_a_model_of_format_1_does_not_say_which_columns_were_dates():
    run(LOANS, "y ~ opened").write("fitted", "json")
    content = json.loads(Path("fitted/model.json").read_text())
    assert content.pop("dates") == ["opened"]
    Path("old.json").write_text(json.dumps(content | {"format": 1}))
    assert one(run(LOANS, None, model={"coefficients": "old.json"}), "samples")["rows"] == 300


def needs_zone(times, *expressions, derive=None):
    seconds = [datetime.datetime.fromisoformat(f"{time}+00:00").timestamp() for time in times]
    reading = Reading({"x": Instants(np.array([*seconds, np.nan]))}, len(times) + 1, ["x"], {})
    uses = DateUses.of(map(parse, expressions), derive or {})
    place_instants(reading, Source(), Wanted(["x"], dates=uses))
    return isinstance(reading.columns["x"], RefusedError)


@pytest.mark.parametrize(
    ("time", "expression", "needed"),
    [
        ("2024-06-30 22:00", "year(x) == 2024", False),
        ("2024-06-30 22:00", "quarter(x) == 2", True),
        ("2024-12-31 09:59", "year(x)", False),
        ("2024-12-31 10:00", "year(x)", True),
        ("2025-01-01 11:59", "year(x)", True),
        ("2025-01-01 12:00", "year(x)", False),
        ("2024-06-15 09:00", 'x < "2025-01-01" & !is.na(x)', False),
        ("2024-06-15 11:00", 'x == "2024-06-15"', True),
        ("2024-06-15 09:00", 'cut(x, "month")', False),
        ("2024-06-30 23:00", 'cut(x, "month")', True),
        ("2024-06-15 09:00", "year(x) + x", True),
        ("2024-06-15 09:00", "x > closed", True),
        ("2024-06-15 09:00", "as.Date(x)", True),
        ("2025-01-01 00:00", "x", False),
    ],
)
def test_a_zone_is_needed_only_where_it_could_change_what_the_spec_computes(time, expression, needed):
    assert needs_zone([time], expression) == needed


def test_derived_columns_count_as_uses():
    assert needs_zone(["2024-06-15 09:00"], "days > 5", derive={"days": "closed - x"})
    assert not needs_zone(["2024-06-15 09:00"], "x > 2000", derive={"x": "year(x)"})


def test_a_run_asks_for_the_zone_of_a_predictor_and_not_of_a_test_for_gaps():
    data = {"path": str(REFERENCE / "classes.rds")}
    assert "Set data.time_zone" in refusal(formula="y ~ no_zone", data=data)
    assert "Set data.time_zone" in refusal(formula="y ~ 1", data=data | {"cluster": "no_zone"})
    assert "Set data.time_zone" in refusal(formula="y ~ . - nested", data=data)
    assert rows_of(run(formula="y ~ 1", data=data | {"filter": "is.na(no_zone) | TRUE"}), "samples")


def test_another_file_is_read_in_the_zone_of_the_main_one():
    late = LOANS.assign(opened=LOANS.opened + pd.Timedelta(hours=2))
    late.to_parquet("loans.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    data = {"path": "loans.parquet", "time_zone": "America/New_York"}
    samples = {"later": {"path": "loans.parquet"}, "abroad": {"path": "loans.parquet", "time_zone": "UTC"}}
    report = run(formula="y ~ year(opened)", data=data, samples=samples)
    assert "America/New_York" in one(report, "sources", sample="later")["read_as"]
    assert "UTC" in one(report, "sources", sample="abroad")["read_as"]


def test_the_last_moment_of_9999_stays_in_that_year():
    last = datetime.datetime(9999, 12, 31, 23, 59, 59, tzinfo=datetime.UTC).timestamp()
    assert local_days(np.array([last]), "Asia/Tokyo").astype("datetime64[D]")[0] == np.datetime64("9999-12-31")

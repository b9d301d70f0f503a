"""A display format of Stata, SAS or SPSS says what a number counts."""

import datetime

import pandas as pd
import pyreadstat
import pytest

from reportgen import RefusedError
from tests.support.typed_files import cells, notes, read

pytestmark = pytest.mark.usefixtures("project")
DAYS = ["2023-05-17", "1959-12-31", "9999-12-31", "1600-02-29"]
WRITERS = {
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
    "sav": pyreadstat.write_sav,
    "por": pyreadstat.write_por,
}


def since(origin, per_day=1, extra=0):
    start = datetime.date.fromisoformat(origin)
    return [(datetime.date.fromisoformat(day) - start).days * per_day + extra for day in DAYS]


def stored(suffix, display_format, values, **options):
    frame = pd.DataFrame({"X": values, "Y": 1.0})
    WRITERS[suffix](frame, f"x.{suffix}", variable_format={"X": display_format}, **options)
    return read(f"x.{suffix}")


def shown(suffix, display_format, values):
    return cells(stored(suffix, display_format, values))


@pytest.mark.parametrize("display_format", "%td %-td %d %-d %dD_m_Y %tdnn/dd/CCYY %tdMonth_dd,_CCYY %tdCCYY".split())
def test_stata_days(display_format):
    assert shown("dta", display_format, [*since("1960-01-01"), None]) == [*DAYS, None]


@pytest.mark.parametrize("display_format", "%tc %-tc %tC %tcDDmonCCYY_HH:MM %tcCCYY-NN-DD!THH:MM:SS %tcHH:MM".split())
def test_stata_milliseconds(display_format):
    assert shown("dta", display_format, since("1960-01-01", 86_400_000, 86_399_999)) == DAYS


def test_stata_leap_seconds():
    """By 2017 there had been 27, of which the last ended 2016."""
    midnight = (datetime.date(2017, 1, 1) - datetime.date(1960, 1, 1)).days * 86_400_000
    around = [midnight + 26_000, midnight + 26_999, midnight + 27_000]
    assert shown("dta", "%tC", around) == ["2016-12-31", "2016-12-31", "2017-01-01"]


@pytest.mark.parametrize(
    ("display_format", "values"),
    [
        ("%tw", [-1, 0, 51, 52, 3300]),
        ("%tm", [-1, 0, 760]),
        ("%tq", [-1, 0, 253]),
        ("%th", [-1, 0, 127]),
    ],
)
@pytest.mark.parametrize("details", ["", "CCYY"])
def test_stata_periods_begin_where_pandas_says(display_format, values, details):
    found = shown("dta", display_format + details, [*values, None])
    assert found == [*(f"{day:%Y-%m-%d}" for day in pd.read_stata("x.dta").X[:-1]), None]


def test_a_stata_year_stays_the_number_that_it_shows():
    assert shown("dta", "%ty", [1959, 2023]) == [1959, 2023]


SAS_DAYS = """DATE9. date11 MONYY7 YYQ6. YYQC YYQRS JULIAN7 YEAR4 WEEKDATE29 WEEKDATX WORDDATE18 WORDDATX DDMMYYP10
    MMDDYYS8 YYMMDDN8 YYMMDDB YYMMD7 YYMMN6 MMYYS YYMON7 MONNAME QTR WEEKV NLDATE20 NLDATEYMM NLDATEW E8601DA10 B8601DA
    IS8601DA EURDFDD10 EURDFDE9 EURDFMY EURDFWKX DEUDFWDX NENGO MINGUO"""
SAS_SECONDS = """DATETIME20. DATETIME22.3 datetime DATEAMPM DTDATE9 DTMONYY7 DTYEAR DTYYQC DTWKDATX MDYAMPM25 E8601DT19
    E8601DN10 E8601DZ E8601DX B8601DT B8601DN IS8601DT IS8601DN NLDATM30 NLDATMYQ NLDATMDT EURDFDT20 TOD8"""


@pytest.mark.parametrize("display_format", SAS_DAYS.split())
def test_sas_days(display_format):
    assert shown("xpt", display_format, [*since("1960-01-01"), None]) == [*DAYS, None]


@pytest.mark.parametrize("display_format", SAS_SECONDS.split())
def test_sas_seconds(display_format):
    assert shown("xpt", display_format, since("1960-01-01", 86_400, 86_399.5)) == DAYS


@pytest.mark.parametrize("suffix", ["sav", "por"])
@pytest.mark.parametrize(
    "display_format", "DATE11 ADATE8 EDATE10 JDATE7 SDATE10 QYR8 MOYR6 WKYR10 DATETIME23.2 YMDHMS19".split()
)
def test_spss_seconds(suffix, display_format):
    assert shown(suffix, display_format, [*since("1582-10-14", 86_400, 86_399), None]) == [*DAYS, None]


@pytest.mark.parametrize(
    ("suffix", "display_format"),
    [
        *(("dta", each) for each in ["%9.0g", "%-12.2fc", "%tg", "%tbmarket"]),
        *(("xpt", each) for each in "TIME8. HHMM TOD TIMEAMPM E8601TM MMSS BEST12. DATEGRP YEARS DAYF".split()),
        *(("sav", each) for each in "TIME8 DTIME12 MTIME5 WKDAY9 MONTH3 F8.2".split()),
    ],
)
def test_times_durations_and_other_numbers_stay_numbers(suffix, display_format):
    assert shown(suffix, display_format, [0, 7, 90_000.5, None]) == [0, 7, 90_000.5, None]


@pytest.mark.parametrize("display_format", ["%tcHH:MM:SS", "%tchh:MM_am", "%tCHH:MM:SS.sss"])
@pytest.mark.parametrize("day", ["1960-01-01", "1899-12-31"])
def test_a_time_of_day_in_stata_is_seconds(display_format, day):
    midnight = (datetime.date.fromisoformat(day) - datetime.date(1960, 1, 1)).days * 86_400_000
    assert shown("dta", display_format, [midnight, midnight + 45_000_500, None]) == [0, 45_000.5, None]


def test_declared_missing_values_among_dates():
    seconds = since("1582-10-14", 86_400)
    table = stored("sav", "ADATE10", [*seconds, -9], missing_ranges={"X": [seconds[2], {"lo": -9, "hi": -1}]})
    assert cells(table) == [*DAYS[:2], None, DAYS[3], None]
    assert notes(table) == [("the file's own missing-value codes", 2)]
    table = stored("dta", "%tm", [0, "a"], missing_user_values={"X": ["a"]})
    assert cells(table) == ["1960-01-01", None]
    assert notes(table) == [("the file's own missing-value codes", 1)]


def test_seconds_under_a_format_for_days_are_refused():
    with pytest.raises(RefusedError, match=r"date format MONYY7.*outside the years 1 to 9999"):
        shown("xpt", "MONYY7", [2e9])


def test_a_portable_file_keeps_text_and_labels():
    frame = pd.DataFrame({"X": ["b", "a"], "AGE": [41.5, None]})
    pyreadstat.write_por(frame, "x.por", column_labels={"AGE": "Age in years"})
    table = read("x.por", "x", "age")
    assert (cells(table), cells(table, "age")) == (["b", "a"], [41.5, None])
    assert table.frame["age"].label == "Age in years"
    assert table.how == {"format": "SPSS portable"}


def test_long_codes_with_one_label_stay_apart():
    labels = {"X": {1_000_001: "Other", 1_000_002: "Other"}}
    table = stored("sav", "F8.0", [1_000_001, 1_000_002], variable_value_labels=labels)
    assert cells(table) == ["Other (1000001)", "Other (1000002)"]

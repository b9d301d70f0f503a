"""Each class of column in an R file is read as R shows it. tests/reference/classes.R makes the files."""

import datetime
import json
import zoneinfo

import numpy as np
import pytest

from reportgen import RefusedError
from reportgen.data.load import load
from reportgen.data.options import ColumnRules, Source
from reportgen.data.reading import Wanted
from reportgen.data.typing.times import find_zone, local_days
from tests.support.typed_files import REFERENCE, cells, notes, read

FILE = REFERENCE / "classes.rds"
SHOWN = json.loads((REFERENCE / "classes.json").read_text())


@pytest.mark.parametrize("name", SHOWN)
def test_a_column_is_what_r_shows(name):
    options = {"categorical": [name]} if name.startswith("as.character") else {}
    assert cells(read(FILE, name, "y", **options), name) == SHOWN[name]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("declared numbers", 3),
        ("declared integers", 2),
        ("declared text", 2),
        ("declared range of text", 2),
        ("tagged", 2),
    ],
)
def test_declared_missing_values_are_counted(name, count):
    assert notes(read(FILE, name)) == [("the file's own missing-value codes", count)]


def test_two_codes_with_one_label_stay_two_levels():
    assert read(FILE, "shared_label").frame["shared_label"].levels == ("Clerk", "Other (2)", "Other (3)")


def test_the_unit_of_a_duration_is_stated():
    assert notes(read(FILE, "difftime", "hms")) == [("durations in days", None), ("durations in seconds", None)]


@pytest.mark.parametrize(("name", "count"), [("open_date", 3), ("open_time", 2)])
def test_an_infinite_date_is_the_last_or_the_first(name, count):
    table = read(FILE, name)
    assert cells(table, name)[:2] == ["9999-12-31", "0001-01-01"]
    assert notes(table) == [("infinite dates read as 9999-12-31 or 0001-01-01", count)]


@pytest.mark.parametrize("name", ["no_zone", "empty_zone", "unknown_zone"])
def test_a_time_without_a_zone_takes_that_of_the_spec(name):
    with pytest.raises(RefusedError, match=rf"'{name}'.*data\.time_zone"):
        read(FILE, name)
    table = read(FILE, name, time_zone="Australia/Sydney")
    assert cells(table, name) == SHOWN["Australia/Sydney"]
    assert table.how["time zone"] == "Australia/Sydney"


def test_a_time_with_a_zone_keeps_it():
    table = read(FILE, "UTC", time_zone="Australia/Sydney")
    assert cells(table, "UTC") == SHOWN["UTC"]
    assert "time zone" not in table.how


def test_a_time_keeps_its_label():
    assert read(FILE, "empty_zone", time_zone="UTC").frame["empty_zone"].label == "Opened at"


def test_columns_that_cannot_be_read_do_not_stop_the_others():
    everything = Wanted(["y"], everything=True)
    table = load(Source(path=str(FILE)), ColumnRules(), everything, REFERENCE)
    assert {"empty_zone", "unknown_zone", "nested"} <= set(table.unreadable)
    assert "Date" in table.frame
    with pytest.raises(RefusedError, match="'nested' is a list"):
        read(FILE, "nested")


def test_a_frame_that_came_from_arrow():
    """tests/reference/from_arrow.R makes the file."""
    table = read(REFERENCE / "from_arrow.rds", "x", "y", "amount", "text")
    assert table.frame["x"].levels == ("low", "mid", "high")
    assert [cells(table, name) for name in table.frame] == [
        ["mid", "high", None, "low"],
        [0, 1, None, 1],
        [1.5, None, 2, 3],
        ["b", None, "a", "b"],
    ]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Sao_Paulo", "Pacific/Apia", "Australia/Lord_Howe"])
def test_local_days_agree_with_a_look_up_of_each_time(zone, monkeypatch):
    """São Paulo changed its clocks at midnight, and Apia left out a day in 2011."""
    monkeypatch.setattr("reportgen.data.typing.times._BLOCK", 5000)
    any_year = np.random.default_rng(1).uniform(-62e9, 253e9, 3000)
    through_2011 = np.arange(1_293_840_000, 1_325_462_400, 1799.5)
    seconds = np.concatenate([any_year, through_2011])
    expected = [datetime.datetime.fromtimestamp(each, zoneinfo.ZoneInfo(zone)).toordinal() for each in seconds]
    assert (local_days(seconds, zone) + datetime.date(1970, 1, 1).toordinal()).tolist() == expected


@pytest.mark.parametrize("name", ["CEST", "Europe", "Mars/Olympus", "GMT+99", "GMT+24", "Zürich1", "../UTC", "+25:00"])
def test_what_is_no_zone(name):
    assert find_zone(name) is None

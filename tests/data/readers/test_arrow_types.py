"""Dictionaries, times and containers of Parquet and Arrow."""

import datetime
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from reportgen import RefusedError
from tests.support.runs import one, people, refusal, run
from tests.support.typed_files import REFERENCE, cells, read

pytestmark = pytest.mark.usefixtures("project")
ORDER = ("low", "unused", "mid", "high")
VALUES = ["mid", "high", None, "low", "mid"]


def write_stream(table, path):
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


WRITERS = {
    "x.parquet": lambda table, path: parquet.write_table(table, path, row_group_size=2),
    "x.feather": feather.write_feather,
    "x.arrows": write_stream,
    "x.arrow": write_stream,
}


def saved(array, **options):
    parquet.write_table(pa.table({"x": array}), "x.parquet", **options)
    return "x.parquet"


@pytest.mark.parametrize("path", WRITERS)
@pytest.mark.parametrize(
    "values",
    [["C", "a", None, "É", "B"], ["10", "9", "2"], ["2025-02-01", "2024-12-31"], ["true", "false"], [30, 1, None, 2]],
)
def test_an_unordered_dictionary_is_read_as_its_plain_values(path, values):
    plain = pa.array(values)
    WRITERS[path](pa.table({"other": plain, "plain": plain, "x": plain.dictionary_encode()}), path)
    table = read(path, "x", "plain")
    assert cells(table) == cells(table, "plain")
    assert (table.frame["x"].kind, table.frame["x"].levels) == (table.frame["plain"].kind, table.frame["plain"].levels)


@pytest.mark.parametrize("path", WRITERS)
@pytest.mark.parametrize("ordered", [True, False])
def test_a_pandas_categorical_keeps_its_order(path, ordered):
    WRITERS[path](pa.table(pd.DataFrame({"x": pd.Categorical(VALUES, ORDER, ordered=ordered)})), path)
    table = read(path)
    assert (table.frame["x"].levels, cells(table)) == (ORDER, VALUES)


@pytest.mark.parametrize(("dtype", "levels"), [(pl.Enum(ORDER), ORDER), (pl.Categorical, ("high", "low", "mid"))])
def test_polars_has_an_order_only_in_an_enum(dtype, levels):
    frame = pl.DataFrame({"x": pl.Series(VALUES, dtype=dtype)})
    frame.write_parquet("x.parquet", row_group_size=2)
    frame.write_ipc("x.ipc")
    frame.write_ipc_stream("x.arrows")
    for table in [read("x.parquet"), read("x.ipc"), read("x.arrows"), read(None, frame=frame)]:
        assert (table.frame["x"].levels, cells(table)) == (levels, VALUES)


def test_a_factor_keeps_its_order():
    """tests/reference/from_arrow.R makes the file."""
    assert read(REFERENCE / "from_arrow.feather").frame["x"].levels == ("low", "mid", "high")


def test_an_order_of_first_appearance_is_not_kept():
    grades = list("CECADBBEDA")
    frame = pd.DataFrame({"x": pd.Categorical(grades, list(dict.fromkeys(grades)))})
    frame.to_parquet("x.parquet")
    assert read("x.parquet").frame["x"].levels == read(None, frame=frame).frame["x"].levels == tuple("ABCDE")
    pd.DataFrame({"x": pd.Categorical(VALUES, ORDER)}).to_parquet("x.parquet", use_dictionary=False)
    assert read("x.parquet").frame["x"].levels == ("high", "low", "mid")


@pytest.mark.parametrize("rows", [[0, 0, 1, 1, 2, 2, 3, 3, 4, 4], [0, 1, 2, 3, 4] * 2, [0, 1, 0, 2]])
def test_rows_that_are_sorted_or_follow_the_levels_by_chance_leave_the_order_alone(rows):
    scale = ("AAA", "AA", "A", "BBB", "BB")[: max(rows) + 1]
    assert read(None, frame=pd.DataFrame({"x": pd.Categorical.from_codes(rows, scale)})).frame["x"].levels == scale


MOMENTS = [
    datetime.datetime(9999, 12, 31),
    datetime.datetime(1600, 1, 1),
    datetime.datetime(2024, 12, 31, 23, 30),
    None,
]


@pytest.mark.parametrize(
    ("zone", "options"), [(None, {"use_deprecated_int96_timestamps": True}), ("UTC", {"store_schema": False})]
)
def test_sparks_timestamps_are_in_utc_unless_the_spec_gives_a_zone(zone, options):
    path = saved(pa.array(MOMENTS, pa.timestamp("us", zone)), **options)
    assert cells(read(path)) == ["9999-12-31", "1600-01-01", "2024-12-31", None]
    assert read(path).how["time zone"] == "UTC"
    assert cells(read(path, time_zone="Europe/Berlin")) == ["9999-12-31", "1600-01-01", "2025-01-01", None]


@pytest.mark.parametrize(
    ("zone", "day"),
    [
        (None, "2024-12-31"),
        ("UTC", "2024-12-31"),
        ("+00:30", "2025-01-01"),
        ("-23:45", "2024-12-30"),
        ("CET", "2025-01-01"),
    ],
)
def test_a_clock_time_or_a_time_with_a_zone_ignores_the_specs(zone, day):
    path = saved(pa.array(MOMENTS[2:], pa.timestamp("us", zone)))
    assert cells(read(path, time_zone="Asia/Tokyo")) == [day, None]


def test_an_unknown_zone_is_refused():
    with pytest.raises(RefusedError, match="time zone 'Mars/Olympus'"):
        read(saved(pa.array([0], pa.timestamp("s", "Mars/Olympus"))))


@pytest.mark.parametrize(
    ("ticks", "kind", "values"),
    [
        ([1_735_689_599_999_999_999, -1, None], pa.timestamp("ns"), ["2024-12-31", "1969-12-31", None]),
        ([2**63 - 1, 1 - 2**63], pa.timestamp("us"), ["9999-12-31", "0001-01-01"]),
        ([2**31 - 1, 1 - 2**31, None], pa.date32(), ["9999-12-31", "0001-01-01", None]),
        ([-86_400_000, None], pa.date64(), ["1969-12-31", None]),
        ([-1500, None], pa.duration("ms"), [-1.5, None]),
        ([45_000, None], pa.time32("s"), [45_000, None]),
        ([45_000_500_000_000], pa.time64("ns"), [45_000.5]),
    ],
)
def test_dates_times_and_durations(ticks, kind, values):
    feather.write_feather(pa.table({"x": pa.array(ticks, kind)}), "x.feather")
    assert cells(read("x.feather")) == values


@pytest.mark.parametrize("value", [datetime.time(12, 30, 0, 500_000), datetime.timedelta(hours=12.5, seconds=0.5)])
def test_times_and_durations_in_frames(value):
    for frame in [pd.DataFrame({"x": [value, None]}), pl.DataFrame({"x": [value, None]})]:
        assert cells(read(None, frame=frame)) == [45_000.5, None]


def test_the_first_version_of_feather():
    frame = pd.DataFrame({"x": pd.Categorical(VALUES, pd.Index(ORDER, dtype=object))})
    with warnings.catch_warnings(action="ignore"):
        feather.write_feather(frame, "x.feather", version=1)
    table = read("x.feather")
    assert (table.frame["x"].levels, cells(table)) == (ORDER, VALUES)


def test_a_stream_that_is_cut_short_is_refused():
    write_stream(pa.table({"x": np.arange(10)}), "x.arrows")
    Path("x.arrows").write_bytes(Path("x.arrows").read_bytes()[:-20])
    with pytest.raises(RefusedError, match="cannot be read as Feather or as an Arrow stream"):
        read("x.arrows")


def test_an_order_that_may_be_only_that_of_first_appearance_decides_no_comparison():
    frame = people(300).assign(grade=pd.Categorical(["C", "A", "B"] * 100, categories=["C", "A", "B"]))
    assert "which is just how they first appear" in refusal(frame, data={"filter": 'grade <= "B"'})
    stated = {"filter": 'grade <= "B"', "categorical": {"grade": {"levels": ["A", "B", "C"]}}}
    assert one(run(frame, data=stated), "samples")["rows"] == 200
    assert one(run(frame[::-1], data={"filter": 'grade <= "A"'}), "samples")["rows"] == 200  # C, then A

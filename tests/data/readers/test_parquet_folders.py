"""A folder of Parquet files is one table."""

import datetime
import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

import fsspec
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from reportgen import RefusedError
from tests.support.runs import ROOT, estimates, one, people, run
from tests.support.typed_files import cells, notes, read

pytestmark = pytest.mark.usefixtures("project")
PEOPLE = people(200)[["age", "dose", "smoker", "plan", "y"]]


def put(name, content=None, **columns):
    path = Path("book", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is None:
        parquet.write_table(pa.table(columns), path)
    else:
        path.write_bytes(content)


@pytest.mark.parametrize(
    "write",
    [
        lambda: PEOPLE.to_parquet("book", partition_cols=["plan", "smoker"]),
        lambda: pl.from_pandas(PEOPLE).write_parquet("book", partition_by=["plan", "smoker"]),
    ],
    ids=["pandas", "Polars"],
)
def test_partitions_give_the_numbers_of_the_whole(write):
    write()
    report = run(data={"path": "book"})
    assert estimates(report) == pytest.approx(estimates(run(PEOPLE)))
    assert one(report, "sources")["read_as"] == "Parquet (files: 6)"


def test_files_come_in_natural_order_without_the_writers_bookkeeping():
    for number in [10, 2, 1]:
        put(f"part-{number}.snappy.parquet", x=[number])
    put("sub/000000_0", x=[11])
    put("empty.parquet", other=pa.array([], pa.string()))
    put("_temporary/0/part-1.parquet", x=[-1])
    for name in ["_SUCCESS", ".part-1.snappy.parquet.crc", "_metadata", "README.md"]:
        put(name, b"")
    assert cells(read("book")) == [1, 2, 10, 11]


@pytest.mark.parametrize(
    ("folders", "values"),
    [
        (["9", "10", "__HIVE_DEFAULT_PARTITION__"], [9, 10, None]),
        (["007", "010"], ["007", "010"]),
        (["A%2FB", "S%C3%A3o%20Paulo", "a+b=c"], ["A/B", "São Paulo", "a+b=c"]),
        (["2025-01-31", "2025-02-28 00%3A00%3A00"], ["2025-01-31", "2025-02-28"]),
        (["false", "true"], ["FALSE", "TRUE"]),
    ],
)
def test_the_values_of_a_partition(folders, values):
    for folder in folders:
        put(f"x={folder}/part-0.parquet", y=[1])
    assert cells(read("book")) == values


DAY = datetime.datetime(2025, 1, 31)


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (pa.array([1], pa.int8()), [2.5], [1, 2.5]),
        ([25.3], pa.array([25.3], pa.float32()), [25.3, 25.3]),
        (pa.array([None], pa.string()), [2], [None, 2]),
        (pa.array(["b"]).dictionary_encode(), pa.array(["a"], pa.large_string()), ["b", "a"]),
        (pa.array([DAY], pa.timestamp("ms")), pa.array([DAY], pa.timestamp("ns")), ["2025-01-31"] * 2),
    ],
)
def test_types_that_differ_are_widened(first, second, values):
    put("a.parquet", x=first, y=[0])
    put("b.parquet", y=[1], X=second)
    assert cells(read("book")) == values


def test_types_that_conflict_are_refused_only_in_a_column_in_use():
    put("a.parquet", x=[1], y=[0])
    put("b.parquet", x=["one"], y=[1])
    with pytest.raises(RefusedError, match=r"'x'.*int64 in the file 'a.parquet', string in the file 'b.parquet'"):
        read("book")
    assert cells(read("book", "y"), "y") == [0, 1]


def test_a_column_that_was_added_later_is_missing_before_and_counted():
    put("a.parquet", y=[0, 1])
    put("b.parquet", y=[1], x=[5])
    table = read("book", "x", "y")
    assert cells(table) == [None, None, 5]
    assert notes(table) == [("the column is absent from 1 of the 2 files", 2)]


def categories(*orders, ordered):
    for i, order in enumerate(orders):
        frame = pd.DataFrame({"x": pd.Categorical(order[::-1], order, ordered=ordered)})
        put(f"{i}.parquet", frame.to_parquet())
    return read("book").frame["x"].levels


def test_levels_keep_an_order_on_which_the_files_agree():
    assert categories(["mid", "high"], ["low", "mid", "high"], ordered=True) == ("low", "mid", "high")
    assert categories(["B", "C"], ["A", "B"], ordered=False) == ("A", "B", "C")
    with pytest.raises(RefusedError, match="do not agree on its levels"):
        categories(["low", "high"], ["high", "low"], ordered=True)


@pytest.fixture
def store():
    memory = fsspec.filesystem("memory")
    yield memory
    if memory.exists("/book"):
        memory.rm("/book", recursive=True)


@pytest.mark.parametrize("place", ["", "memory://"])
@pytest.mark.parametrize(
    ("name", "content", "path", "says"),
    [
        ("_delta_log/00000000000000000000.json", b"{}", "book", "a Delta table"),
        ("_delta_log/00000000000000000000.json", b"{}", "book/data/x=1", "a Delta table"),
        ("metadata/v1.metadata.json", b"{}", "book", "an Iceberg table"),
        ("metadata/00001-ab.metadata.json", b"{}", "book/data", "an Iceberg table"),
        (".hoodie/hoodie.properties", b"", "book", "a Hudi table"),
        ("more.csv", b"x,y\n1,1\n", "book", "'more.csv', which is not a Parquet file"),
        ("data/x=2/cut.parquet", b"PAR1 and no more", "book", "'data/x=2/cut.parquet' cannot be read as Parquet"),
        ("nothing/_SUCCESS", b"", "book/nothing", "holds no Parquet files"),
        ("lookup.parquet", pd.DataFrame({"z": [1]}).to_parquet(), "book", "'lookup.parquet' has none of the columns y"),
        ("loose.parquet", pd.DataFrame({"y": [1]}).to_parquet(), "book", "'loose.parquet' lies in none"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_folder_that_is_not_one_plain_table_is_refused(store, place, name, content, path, says):
    put("data/x=1/part-0.parquet", y=[1])
    put(name, content)
    store.put("book", "/book", recursive=True)
    with pytest.raises(RefusedError, match=says):
        read(place + path, "x", "y")


def test_the_checksum_covers_contents_and_names_and_nothing_else():
    put("x=1/a.parquet", y=[1])
    of_file = hashlib.sha256(Path("book/x=1/a.parquet").read_bytes()).hexdigest()
    digest = hashlib.sha256(f"{of_file}  x=1/a.parquet\n".encode()).hexdigest()
    shutil.copytree("book", "copy.gz")
    put("_SUCCESS", b"")
    assert read("book", sha256=digest).sha256 == read("copy.gz").sha256 == digest
    Path("copy.gz/x=1").rename("copy.gz/x=2")
    put("x=1/a.parquet", y=[0])
    for path in ["book", "copy.gz"]:
        with pytest.raises(RefusedError, match="not the same data"):
            read(path, sha256=digest)


def test_a_folder_on_a_store_is_cached_under_its_checksum(store, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    put("x=1/a.parquet", y=[1])
    put("x=2/a.parquet", y=[0])
    digest = read("book").sha256
    assert read(Path("book").resolve().as_uri()).sha256 == digest
    store.put("book", "/book", recursive=True)
    table = read("memory://book/", sha256=digest)
    assert (table.name, cells(table)) == ("book", [1, 2])
    (tmp_path / "cache" / digest / "x=1/a.parquet").unlink()
    assert cells(read("memory://book/", sha256=digest)) == [1, 2]
    store.rm("/book", recursive=True)
    assert cells(read("memory://book/", sha256=digest)) == [1, 2]


def test_a_missing_file_is_never_offered_as_its_own_correction():
    Path("book").symlink_to("gone")
    with pytest.raises(RefusedError, match=r"book is neither a regular file nor a folder"):
        read("book")
    Path("mortgages_2025.parquet").mkdir()
    with pytest.raises(RefusedError, match=r"no file mortgages_2025\. Did you mean 'mortgages_2025.parquet'"):
        read("mortgages_2025")


def test_a_folder_is_read_without_pandas():
    put("x=1/a.parquet", day=pa.array([DAY], pa.timestamp("us", "CET")), y=pa.array(["b"]).dictionary_encode())
    put("x=2/a.parquet", y=["a"])
    script = (
        "import sys; sys.path.insert(0, sys.argv[1]); from tests.support.typed_files import read;"
        "read('book', 'x', 'y', 'day'); print('pandas' in sys.modules)"
    )
    root = str(ROOT)
    assert subprocess.check_output([sys.executable, "-c", script, root], text=True) == "False\n"

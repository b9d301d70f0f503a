"""The commands on a folder of Parquet files, and on times without a zone."""

import shutil
from pathlib import Path

import pytest

import reportgen
from reportgen import RefusedError
from tests.support.runs import FORMULA, people

pytestmark = pytest.mark.usefixtures("project")
SPEC = {"profile": "custom", "data": "book", "model": {"formula": FORMULA}}


@pytest.fixture
def report():
    people().to_parquet("book", partition_cols=["plan"])
    return reportgen.run(SPEC)


def test_verify_finds_a_folder_and_notices_a_change_in_it(report, invoke):
    report.write("out", "pdf")
    Path("data").mkdir()
    Path("book").rename("data/book")
    Path("book").mkdir()
    assert invoke("verify", "out/report.pdf").exit_code == 0
    shutil.rmtree("data/book/plan=Plus")
    result = invoke("verify", "out/report.pdf")
    assert result.exit_code != 0
    assert "SHA-256" in result.output


@pytest.mark.parametrize("folder", ["book", "book/out"])
def test_nothing_is_written_into_the_data(report, folder):
    before = sorted(path for path in Path("book").rglob("*") if path.is_file())
    with pytest.raises(RefusedError, match="the data of this run"):
        report.write(folder, "json")
    assert sorted(path for path in Path("book").rglob("*") if path.is_file()) == before


def test_a_samples_refusal_names_the_samples_key():
    people().to_csv("later.csv", index=False, header=False)
    with pytest.raises(RefusedError, match=r"samples\.later\.columns"):
        reportgen.run(SPEC | {"data": {}, "samples": {"later": {"path": "later.csv"}}}, people())


def test_a_wildcard_points_to_the_folder(report):
    with pytest.raises(RefusedError, match=r"name the folder: \S*book\.$"):
        reportgen.run(SPEC | {"data": "book/*.parquet"})

"""A variable with the name of a secret does its work in a source, and its value is written nowhere."""

import contextlib
import io
import sqlite3
import zipfile
from pathlib import Path

import pypdf
import pytest

from reportgen.spec import tree
from tests.support.runs import one, people, refusal, run

SECRET = "zq7hunter2"


@pytest.fixture(autouse=True)
def _sources(project):
    people().to_csv(project / f"{SECRET}.csv", index=False)
    with contextlib.closing(sqlite3.connect("people.db")) as connection:
        people().assign(tenant=[SECRET, "another"] * 300).to_sql("people", connection, index=False)


def query(variable):
    return {
        "connection": "sqlite:///people.db",
        "sql": "select * from people where tenant = :tenant",
        "parameters": {"tenant": f"${{{variable}}}"},
    }


def recorded(report):
    return tree.parse(report.results.provenance["spec"].encode(), "spec").values


def unpacked(path):
    content = path.read_bytes()
    if path.suffix in (".docx", ".xlsx"):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    if path.suffix == ".pdf":
        pdf = pypdf.PdfReader(io.BytesIO(content))
        attached = b"".join(b"".join(versions) for versions in pdf.attachments.values())
        return attached + "".join(page.extract_text() for page in pdf.pages).encode()
    return content


@pytest.mark.parametrize("name", ["DB_PASSWORD", "CLIENT_SECRET", "API_TOKEN", "TENANT_KEY", "db_pwd", "CREDENTIALS"])
def test_a_secret_parameter_is_used_and_is_recorded_by_its_name(monkeypatch, name):
    monkeypatch.setenv(name, SECRET)
    report = run(data=query(name), samples={"again": query(name)})
    assert [one(report, "samples", sample=sample)["rows"] for sample in ("main", "again")] == [300, 300]
    spec = recorded(report)
    assert spec["data"]["parameters"] == spec["samples"]["again"]["parameters"] == {"tenant": f"${{{name}}}"}


@pytest.mark.parametrize("name", ["TENANT", "MONKEY", "PASSENGER"])
def test_any_other_variable_is_recorded_by_its_value(monkeypatch, name):
    monkeypatch.setenv(name, "another")
    assert recorded(run(data=query(name)))["data"]["parameters"] == {"tenant": "another"}


@pytest.mark.parametrize("data", [query("API_TOKEN"), {"path": "${API_TOKEN}.csv"}], ids=["parameter", "path"])
def test_no_file_holds_the_secret(monkeypatch, data):
    monkeypatch.setenv("API_TOKEN", SECRET)
    run(data=data, history="out/past").write("out/report", "html,pdf,docx,xlsx,json")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert {path.parent.name for path in files} == {"past", "report"}
    assert [path.name for path in files if SECRET.encode() in unpacked(path)] == []


def test_a_secret_is_masked_in_an_error(monkeypatch):
    monkeypatch.setenv("API_TOKEN", SECRET)
    problem = refusal(data={"path": "absent-${API_TOKEN}.csv"})
    assert "absent-***.csv" in problem
    assert SECRET not in problem

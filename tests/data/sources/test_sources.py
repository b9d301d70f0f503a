"""URLs, databases and object stores, on servers that the tests start."""

import base64
import contextlib
import hashlib
import http.server
import os
import socket
import sqlite3
import sys
import threading
import zipfile
from pathlib import Path

import fsspec
import pytest
import sqlalchemy

import reportgen
from reportgen.spec import tree
from tests.support.runs import estimates, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
PASSWORD = "hunter2-s3cret"


@pytest.fixture
def server(project, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(project / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            service.seen.append(self.headers.get("Authorization"))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as service:
        service.seen, service.address = [], f"127.0.0.1:{service.server_port}"
        threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
        yield service
        service.shutdown()


@pytest.fixture
def reserved_port():
    """Ours, and refusing connections until it is told to listen."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held


def test_a_url_with_a_checksum_is_downloaded_once(server):
    data = {
        "path": f"http://{server.address}/people.csv",
        "sha256": hashlib.sha256(Path("people.csv").read_bytes()).hexdigest(),
    }
    assert estimates(run(data=data)) == estimates(run(data=data)) == pytest.approx(estimates(run()))
    assert len(server.seen) == 1
    assert "not the same data" in refusal(data=data | {"sha256": "0" * 64})
    assert "404" in refusal(data={"path": f"http://{server.address}/absent.csv"})
    assert len(list(Path("cache/reportgen").iterdir())) == 1


def test_a_refused_connection_and_a_time_out_are_clear(server, reserved_port):
    address = f"127.0.0.1:{reserved_port.getsockname()[1]}"
    with pytest.raises(reportgen.FaultError, match="refused"):
        run(data={"path": f"http://{address}/people.csv"})
    with pytest.raises(reportgen.FaultError, match="Cannot connect") as caught:
        run(data={"sql": "select 1", "connection": f"postgresql://me:{PASSWORD}@{address}/loans"})
    assert PASSWORD not in str(caught.value)
    reserved_port.listen()
    with pytest.raises(reportgen.FaultError, match="timed out"):
        run(data={"path": f"http://{address}/people.csv", "timeout": 0.2})


@pytest.mark.parametrize(
    "url",
    [
        "http://me:${PW}@HOST/people.csv",
        f"http://me:{PASSWORD}@HOST/people.csv",
        "http://HOST/people.csv?sig=${PW}",
        "http://me:${PW}@HOST/absent.csv",
        "${WHOLE}",
    ],
)
def test_a_password_reaches_no_file_and_no_log(server, invoke, monkeypatch, url):
    monkeypatch.setenv("PW", PASSWORD)
    monkeypatch.setenv("WHOLE", f"http://me:{PASSWORD}@{server.address}/people.csv")
    done = invoke(
        "run",
        "spec.yaml",
        "--format",
        "html,json",
        "--set",
        f"data.path={url.replace('HOST', server.address)}",
        "--set",
        "history=past",
    )
    written = b"".join(path.read_bytes() for path in Path().rglob("*") if path.is_file())
    assert done.exit_code == (2 if "absent" in url else 0)
    assert PASSWORD not in done.output + written.decode(errors="ignore")
    assert "sig=" in url or server.seen[0] == "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()


@pytest.mark.parametrize(
    "line",
    [
        "title: ${DB_PASSWORD}",
        f"samples: {{a: {{conection: 'x://u:{PASSWORD}@h'}}}}",
        f"samples: {{a: {{connection: [{PASSWORD}",
        f"samples: {{a: {{connection: [{PASSWORD}]}}}}",
    ],
)
def test_an_error_in_the_spec_shows_no_password(invoke, monkeypatch, line):
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    Path("spec.yaml").write_text(Path("spec.yaml").read_text() + line)
    done = invoke("run", "spec.yaml")
    assert done.exit_code == 2
    assert PASSWORD not in done.output


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    if request.param == "sqlite":
        with contextlib.closing(sqlite3.connect("people.db")) as connection:
            people().to_sql("people", connection, index=False)
        yield "sqlite:///people.db", "people"
        return
    url, table = (
        os.environ.get("TEST_POSTGRES_URL") or pytest.skip("TEST_POSTGRES_URL is not set"),
        f"people_{os.getpid()}",
    )
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool)
    people().to_sql(table, engine, index=False, if_exists="replace")
    yield url, table


def test_a_query_binds_its_parameters(database):
    url, table = database
    data = {
        "connection": url,
        "sql": f"select * from {table} where age > :age and area <> :area",
        "parameters": {"age": 30, "area": "x' or 1=1 --"},
    }
    report = run(data=data)
    assert estimates(report) == pytest.approx(estimates(run(people().query("age > 30"))))
    assert url.partition("://")[2] not in report.files("json")["results.json"].decode()


@pytest.mark.parametrize(
    "query",
    [
        "delete from {} returning *",
        "select 1; commit; delete from {}",
        "with gone as (delete from {} returning *) select * from gone",
    ],
)
def test_a_query_cannot_write(database, query):
    url, table = database
    assert "query failed" in refusal(data={"connection": url, "sql": query.format(table)})
    assert one(run(data={"connection": url, "sql": f"select * from {table}"}), "samples")["rows"] == 600


def test_a_slow_query_times_out(database):
    slow = "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1e9) select count(*) as y from n"
    with pytest.raises(reportgen.FaultError, match="timed out"):
        run(data={"connection": database[0], "sql": slow, "timeout": 0.2})


def test_an_object_store():
    fsspec.filesystem("memory").pipe("/bucket/people.csv", Path("people.csv").read_bytes())
    assert estimates(run(data={"path": "memory://bucket/people.csv"})) == pytest.approx(estimates(run()))
    assert "Cannot open" in refusal(data={"path": "memory://bucket/absent.csv"})


@pytest.mark.parametrize(
    ("module", "data", "extra"),
    [
        ("sqlalchemy", {"sql": "select 1", "connection": "sqlite://"}, "sql"),
        ("fsspec", {"path": "memory://x.csv"}, "cloud"),
    ],
)
def test_a_missing_extra_is_named_with_its_command(monkeypatch, module, data, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(reportgen.FaultError, match=rf"pip install 'reportgen\[{extra}\]'"):
        run(data=data)


@pytest.mark.parametrize(
    ("url", "recorded"),
    [
        ("file://{here}/people.csv", "people.csv"),
        ("local://{here}/people.csv", "people.csv"),
        ("file://${{HERE}}/people.csv", "people.csv"),
        ("${{UNSET:-file://{here}}}/people.csv", "people.csv"),
        ("simplecache::file://{here}/people.csv", "people.csv"),
        ("simplecache::{here}/people.csv", "people.csv"),
        ("zip://people.csv::file://{here}/all.zip", "zip://people.csv::all.zip"),
    ],
)
def test_a_url_of_a_local_file_records_no_folder(project, monkeypatch, url, recorded):
    monkeypatch.setenv("HERE", str(project))
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("people.csv")
    report = run(data={"path": url.format(here=project)})
    assert estimates(report) == pytest.approx(estimates(run()))
    assert tree.parse(report.results.provenance["spec"].encode(), "spec").values["data"]["path"] == recorded
    for content in report.files("html,json").values():
        assert project.name.encode() not in content


@pytest.mark.parametrize("variable", ["SHARE_TOKEN", "FOLDER"])
def test_a_url_is_recorded_as_written_so_that_no_file_holds_a_token_in_its_path(server, monkeypatch, variable):
    token = "zq7hunter2"
    monkeypatch.setenv(variable, token)
    Path(token).mkdir()
    people().to_csv(f"{token}/shared.csv", index=False)
    source = {"path": f"http://{server.address}/${{{variable}}}/shared.csv"}
    report = run(data=source, samples={"again": source}, history="out/past")
    assert estimates(report) == pytest.approx(estimates(run()))
    assert report.results.provenance["spec"].count(source["path"]) == 2
    report.write("out/report", "html,json")
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert {path.parent.name for path in files} == {"past", "report"}
    assert [path.name for path in files if token.encode() in path.read_bytes()] == []

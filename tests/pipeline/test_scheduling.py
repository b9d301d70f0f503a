"""Reproducing, verifying and tracking runs, and running many."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pypdf
import pytest

import reportgen
from reportgen.results import results_json
from reportgen.study import parallel
from tests.support.pdf_edits import replace_in_attachment
from tests.support.runs import cli, people, rows_of, run

pytestmark = pytest.mark.usefixtures("project")


def test_bytes_repeat_in_another_folder_and_time_zone():
    shutil.copytree(".", "elsewhere/deep", ignore=shutil.ignore_patterns("elsewhere"))
    for folder, zone, jobs in ((".", "Pacific/Kiritimati", 1), ("elsewhere/deep", "America/Adak", 2)):
        environment = os.environ | {"SOURCE_DATE_EPOCH": "1750000000", "TZ": zone, "PYTHONHASHSEED": str(jobs)}
        arguments = (
            "-o",
            "out",
            "--jobs",
            jobs,
            "--set",
            "data.path=people.csv",
            "--set",
            "diagnostics.cross_validation=true",
        )
        assert cli("run", Path(folder, "spec.yaml").resolve(), *arguments, cwd=folder, env=environment).returncode == 0
    for name in ("report.html", "report.pdf", "results.json", "model.json"):
        assert Path("out", name).read_bytes() == Path("elsewhere/deep/out", name).read_bytes()
    assert str(Path.cwd()) not in Path("out/results.json").read_text()


def test_workers_change_no_number(monkeypatch):
    spec = {
        "profile": "custom",
        "model": {"formula": "y ~ age + noise + plan", "select": "both"},
        "diagnostics": {"bootstrap": {"resamples": 30}},
    }
    alone = reportgen.run(spec, people(), jobs=1).files("json")
    monkeypatch.setattr(parallel, "_WORTH_STARTING_WORKERS", 0)
    monkeypatch.setattr(parallel, "_TRIAL", 0)
    assert reportgen.run(spec, people(), jobs=2).files("json") == alone


@pytest.fixture
def signed(invoke):
    invoke("run", "spec.yaml", "--jobs", 1, "--format", "pdf")
    return Path("reports/spec/report.pdf")


def altered(pdf, name, old, new):
    writer = pypdf.PdfWriter(clone_from=pdf)
    replace_in_attachment(writer, name, old, new)
    writer.write(pdf)


def test_verify_confirms_a_report_and_notices_other_data(invoke, signed):
    done = invoke("verify", signed)
    assert (done.exit_code, "Compared the text" in done.output) == (0, True)
    Path("people.csv").rename("moved.csv")
    assert invoke("verify", signed).exit_code == 2
    assert invoke("verify", signed, "--set", "data.path=moved.csv").exit_code == 0
    people(seed=1).to_csv("people.csv", index=False)
    assert (
        invoke("verify", signed).exit_code == invoke("verify", signed, "--set", "data.path=people.csv").exit_code == 1
    )


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("results.json", b'"auc", "value": 0.6', b'"auc", "value": 0.9', "metric=auc"),
        ("model.json", b'"age": 0.0', b'"age": 0.1', "model.json"),
        ("spec.yaml", b"profile", b"seed: 1\nprofile", "spec"),
    ],
)
def test_verify_notices_an_altered_attachment(invoke, signed, name, old, new, says):
    altered(signed, name, old, new)
    done = invoke("verify", signed)
    assert (done.exit_code, says in done.output) == (1, True)


@pytest.mark.parametrize("url", ["file://{here}/people.csv", "zip://people.csv::file://{here}/all.zip"])
def test_verify_finds_the_file_behind_a_local_url(invoke, project, url):
    with zipfile.ZipFile("all.zip", "w") as archive:
        archive.write("people.csv")
    run(data={"path": url.format(here=project)}).write("out", "pdf")
    assert invoke("verify", "out/report.pdf").exit_code == 0


@pytest.mark.parametrize(
    ("new", "says"),
    [
        (b"path: memory://people.csv", "opens no URL"),
        (b"sql: select 1\n  connection: sqlite:///people.db", "runs none"),
        (b"path: people.csv\nextends: spec.yaml", "extends"),
        (b"path: ${HOME}/people.csv", "--set"),
    ],
)
def test_verify_follows_nothing_that_a_pdf_supplies(invoke, signed, new, says):
    altered(signed, "spec.yaml", b"path: people.csv", new)
    done = invoke("verify", signed)
    assert (done.exit_code, says in done.output) == (2, True)


def test_verify_loads_no_template_unasked(invoke):
    Path("house").mkdir()
    Path("house/report.html.j2").write_text('{% extends "base.html.j2" %}{% block closing %}Ours{% endblock %}')
    invoke("run", "spec.yaml", "--jobs", 1, "--set", "document.templates=house")
    assert "was not compared" in invoke("verify", "reports/spec/report.pdf").output
    assert (
        "Compared the text" in invoke("verify", "reports/spec/report.pdf", "--set", "document.templates=house").output
    )


def test_a_saved_models_report_with_history_verifies(invoke):
    run().write("developed", "json")
    for period in ("2026-01", "2026-02"):
        invoke(
            "run",
            "spec.yaml",
            "--jobs",
            1,
            "--set",
            "model.coefficients=developed/model.json",
            "--set",
            "history=past",
            "--set",
            f"period={period}",
        )
    shutil.rmtree("developed")
    assert invoke("verify", "reports/spec/report.pdf").exit_code == 0


def test_history_tracks_changes_and_a_period_can_be_run_again(invoke):
    def month(period, formula):
        report = run(
            None,
            formula,
            history="past",
            period=period,
            thresholds={"discrimination": 0.6},
            diagnostics={"discrimination": True},
        )
        report.write(f"out/{period}", "json")
        return report

    month("2026-9", "y ~ age + dose + smoker")
    second = month("2026-10", "y ~ noise")
    assert rows_of(second, "history").column("period") == ["2026-9", "2026-10"]
    assert [(row["change"], row["rule"]) for row in rows_of(second, "history_findings")] == [
        ("opened", "discrimination")
    ]
    assert rows_of(second, "history_inputs").first(subject="Spec: model.formula")["after"] == "y ~ noise"
    assert rows_of(month("2026-11", "y ~ age + dose + smoker"), "history_findings").column("change") == ["closed"]
    assert results_json.to_json(month("2026-10", "y ~ noise").results) == results_json.to_json(second.results)
    assert len(list(Path("past").glob("*.json"))) == 3
    done = invoke("diff", "past/2026-9.json", "out/2026-10")
    assert (done.exit_code, "metric=auc" in done.output, "Finding opened" in done.output) == (1, True, True)
    assert "history of 'report'" in invoke("run", "spec.yaml", "--format", "json", "--set", "history=past").output


def test_a_batch_goes_on_past_a_failure_and_keeps_namesakes_apart():
    for folder, extra in (
        ("retail", "title: <b>Retail</b>"),
        ("trade", "acceptance: [{metric: auc, min: 0.99}]"),
        ("broken", "sed: 1"),
    ):
        Path(folder).mkdir()
        Path(folder, "pd.yaml").write_text(f"extends: ../spec.yaml\n{extra}")
    done = cli(
        "run",
        "retail/pd.yaml",
        "broken/pd.yaml",
        "trade/pd.yaml",
        "--jobs",
        2,
        "--format",
        "html,json",
        "--log",
        "json",
    )
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 2
    assert [event["exit"] for event in events if "exit" in event] == [0, 2, 1]
    index = Path("reports/index.html").read_text()
    assert all(
        words in index for words in ("retail-pd/report.html", "trade-pd/report.html", "Refused", "&lt;b&gt;Retail")
    )
    assert Path("reports/trade-pd/report.html").exists()


def test_quiet_prints_nothing_and_timings_name_the_steps(invoke):
    assert invoke("run", "spec.yaml", "--format", "json", "-q").output == ""
    assert "json" in invoke("run", "spec.yaml", "--format", "json", "--timings", "--log", "json").output


def test_a_report_of_a_data_frame_verifies_against_a_parquet_copy(invoke):
    run().write("out", "pdf")
    people().to_parquet("copy.parquet")
    assert invoke("verify", "out/report.pdf").exit_code == 2
    assert invoke("verify", "out/report.pdf", "--set", "data.path=copy.parquet").exit_code == 0

"""No failure loses a report or mixes two."""

import dataclasses
import hashlib
import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from reportgen.pipeline import assemble, computing, output
from reportgen.render import pdf
from tests.support.runs import cli, command, people, run

pytestmark = pytest.mark.usefixtures("project")
OLD = {"a": b"old a", "model.json": b"old model", "gone": b"old c"}
NEW = {"a": b"new a", "model.json": b"new model", "added": b"new d"}
AFTER = NEW | {"model-earlier-1.json": b"old model"}
AS_CHALLENGER = ("--set", "challengers.old.coefficients=out/model.json", "--set", "model.formula=y ~ age")
KILLED_AT_A_STEP = f"""
import os, signal, sys
from pathlib import Path
from reportgen.pipeline.output import replace_set
left = int(sys.argv[1])
def count(event, _):
    global left
    if event in ("os.rename", "os.remove", "os.link", "os.mkdir", "os.rmdir"):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
replace_set(Path(sys.argv[2]), {NEW!r})
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir() if not path.name.startswith(".")}


def test_a_kill_at_any_step_leaves_one_whole_set():
    for step in range(1, 100):
        output.replace_set(folder := Path(f"out{step}"), OLD)
        status = subprocess.run([sys.executable, "-c", KILLED_AT_A_STEP, str(step), folder]).returncode
        left = contents(folder)
        assert "model.json" in left
        assert left.items() <= OLD.items() or left.items() <= AFTER.items()
        assert left in (OLD, AFTER) or contents(folder / output.BACKUP) == OLD
        with output.locked(folder):
            output._restore(folder)
        assert contents(folder) in (OLD, AFTER)
        output.replace_set(folder, {"a": b"later", "model.json": b"new model"})
        assert contents(folder) == {"a": b"later", "model.json": b"new model", "model-earlier-1.json": b"old model"}
        if status != -signal.SIGKILL:
            break
    assert (status, step > 10) == (0, True)


def test_a_write_that_fails_for_space_keeps_the_report_and_the_history(invoke):
    arguments = ("run", "spec.yaml", "-o", "out", "--format", "html,json", "--set", "history=past")
    invoke(*arguments)
    before = contents("out"), contents("past")
    done = cli(
        *arguments, "--set", "seed=2", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
    )
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert (contents("out"), contents("past")) == before


def test_runs_at_once_leave_one_runs_files():
    arguments = ("run", "spec.yaml", "-q", "-o", "out", "--format", "html,json", "--set", "history=past")
    running = [subprocess.Popen(command(*arguments, "--set", f"title=Run {i}")) for i in range(3)]
    assert [process.wait() for process in running] == [0, 0, 0]
    files = contents("out")
    assert json.loads(files["results.json"])["provenance"]["title"].encode() in files["report.html"]
    assert json.loads(Path("out", output.MANIFEST).read_text())["files"] == {
        k: hashlib.sha256(v).hexdigest() for k, v in files.items()
    }
    assert list(contents("past").values()) == [files["results.json"]]


def test_a_new_run_removes_formats_that_it_does_not_write_and_keeps_other_files(invoke):
    invoke("run", "spec.yaml", "-o", "out", "--format", "html,json")
    Path("out/notes.txt").write_text("mine")
    invoke("run", "spec.yaml", "-o", "out", "--format", "json")
    assert sorted(contents("out")) == ["model.json", "notes.txt", "results.json"]


def test_an_edited_file_and_an_input_are_never_overwritten(invoke):
    invoke("run", "spec.yaml", "-o", "out", "--format", "html,json")
    before = contents("out")
    done = invoke("run", "spec.yaml", "-o", "out", "--format", "html", *AS_CHALLENGER)
    assert (done.exit_code, "is an input" in done.output, contents("out")) == (2, True, before)
    Path("out/report.html").write_text("my comments")
    assert invoke("run", "spec.yaml", "-o", "out", "--format", "html").exit_code == 2
    assert Path("out/report.html").read_text() == "my comments"


def test_any_format_leaves_the_current_model(invoke):
    invoke("run", "spec.yaml", "-o", "out", "--format", "json")
    model = contents("out")["model.json"]
    done = invoke("run", "spec.yaml", "-o", "out", "--format", "html")
    assert sorted(contents("out")) == ["model.json", "report.html"]
    assert contents("out")["model.json"] == model
    assert "earlier" not in done.output


def test_each_earlier_model_is_kept_once_and_named(invoke):
    def rerun(seed, *options):
        people(seed=seed).to_csv("people.csv", index=False)
        done = invoke("run", "spec.yaml", "-o", "out", "--format", "html", *options)
        return contents("out")["model.json"], done.output

    first, _ = rerun(1)
    second, said = rerun(2)
    assert "The earlier model is kept as out/model-earlier-1.json" in said
    _, said = rerun(1, "--log", "json")
    events = [json.loads(line) for line in said.splitlines()]
    assert [event["path"] for event in events if event["event"] == "model_kept"] == ["out/model-earlier-2.json"]
    third, said = rerun(3)
    assert "kept as out/model-earlier-1.json" in said
    assert len({first, second, third}) == 3
    models = {name: content for name, content in contents("out").items() if name != "report.html"}
    assert models == {"model.json": third, "model-earlier-1.json": first, "model-earlier-2.json": second}


def test_an_earlier_model_is_kept_after_an_older_copy_was_deleted():
    for number in (1, 2, 3):
        output.replace_set(Path("out"), {"model.json": b"model %d" % number})
    Path("out/model-earlier-1.json").unlink()
    output.replace_set(Path("out"), {"model.json": b"model 4"})
    kept = {"model-earlier-2.json": b"model 2", "model-earlier-3.json": b"model 3"}
    assert contents("out") == {"model.json": b"model 4", **kept}


def test_writing_from_python_says_that_a_model_was_kept(caplog):
    assert run().write("out", "html") == [Path("out/report.html"), Path("out/model.json")]
    assert "earlier" not in caplog.text
    assert run(formula="y ~ age").write("out", "html")[-1] == Path("out/model-earlier-1.json")
    assert "kept as out/model-earlier-1.json" in caplog.text


@pytest.mark.parametrize("copied_by_hand", [False, True])
def test_a_model_is_monitored_into_the_folder_that_holds_it(invoke, copied_by_hand):
    if copied_by_hand:
        Path("out").mkdir()
        Path("out/model.json").write_text(json.dumps(json.loads(run().files("json")["model.json"])))
    else:
        run().write("out", "json")
    model = contents("out")["model.json"]
    people(seed=2).to_csv("people.csv", index=False)
    for formats in ("html", "json"):
        done = invoke(
            "run", "spec.yaml", "-o", "out", "--format", formats, "--set", "model.coefficients=out/model.json"
        )
        assert done.exit_code == 0
    assert sorted(contents("out")) == ["model.json", "results.json"]
    assert contents("out")["model.json"] == model


@pytest.mark.parametrize(
    ("module", "stage", "verdict"), [(computing, "compute", "fail"), (assemble, "present", "no_criteria")]
)
def test_a_crashing_section_sends_the_rest_to_a_failed_folder(invoke, monkeypatch, module, stage, verdict):
    arguments = (
        "run",
        "spec.yaml",
        "-o",
        "out",
        "--format",
        "html,json",
        "--set",
        "diagnostics.gains=true",
        "--set",
        "history=past",
    )
    invoke(*arguments)
    before = contents("out"), contents("past")
    broken = [dataclasses.replace(s, **{stage: lambda *_: 1 / 0}) if s.name == "gains" else s for s in module.SECTIONS]
    monkeypatch.setattr(module, "SECTIONS", broken)
    assert invoke(*arguments, "--set", "seed=2").exit_code == 3
    assert (contents("out"), contents("past")) == before
    assert b"This run failed" in contents("out.failed")["report.html"]
    assert json.loads(contents("out.failed")["results.json"])["verdict"] == verdict


def test_without_pango_the_command_is_named_and_html_still_works(invoke, monkeypatch, tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library')")
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    monkeypatch.syspath_prepend(tmp_path)
    done = invoke("run", "spec.yaml", "-o", "out")
    assert (done.exit_code, pdf.install_command() in done.output, "Traceback" in done.output) == (3, True, False)
    assert sorted(contents("out")) == ["model.json", "report.html", "results.json"]

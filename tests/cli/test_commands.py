"""What each command and the Python API give back: exit statuses, files, and the numbers that they print."""

import dataclasses
import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.errors import FaultError
from reportgen.pipeline import analysis, batch, computing, index_page, output
from reportgen.pipeline.job import run_spec
from reportgen.pipeline.verify import numbers
from reportgen.render import pdf
from reportgen.results import results_json
from reportgen.spec import tree
from reportgen.study.parallel import Workers
from tests.support.runs import FORMULA, ROOT, metric, people, run

pytestmark = pytest.mark.usefixtures("project")
PEOPLE = people()
RUN = ("run", "spec.yaml", "-o", "out", "--format", "json")


def spec(name, text):
    Path(name).write_text(f"extends: spec.yaml\n{text}")
    return name


def events(done, kind):
    return [event for event in map(json.loads, done.stdout.splitlines()) if event["event"] == kind]


def stored(folder="out"):
    return json.loads(Path(folder, "results.json").read_text())


def names(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(
    ("criteria", "verdict", "status"),
    [
        ("[]", "no_criteria", 0),
        ("[{metric: auc, min: 0.5}]", "pass", 0),
        ("[{metric: auc, min: 0.5, warn_min: 0.9}]", "warn", 0),
        ("[{metric: auc, min: 0.9}]", "fail", 1),
    ],
)
def test_the_log_has_the_verdict_the_open_findings_and_the_files(invoke, criteria, verdict, status):
    done = invoke(*RUN, "--log", "json", "--set", f"acceptance={criteria}")
    assert done.exit_code == status
    assert [(event["verdict"], event["exit"]) for event in events(done, "verdict")] == [(verdict, status)]
    keys = ("rule", "status", "value", "threshold", "message")
    expected = [[finding[key] for key in keys] for finding in stored()["findings"] if finding["status"] != "pass"]
    assert [[event[key] for key in keys] for event in events(done, "finding")] == expected != []
    assert [event["path"] for event in events(done, "written")] == ["out/results.json", "out/model.json"]


@pytest.mark.parametrize(
    ("error", "status"),
    [(reportgen.RefusedError("No."), 2), (FaultError("Down."), 3), (MemoryError(), 3), (ZeroDivisionError(), 3)],
)
@pytest.mark.parametrize("arguments", [(*RUN, "--quiet"), ("check", "spec.yaml")])
def test_a_refusal_exits_2_and_any_fault_3_and_neither_is_quiet(invoke, monkeypatch, arguments, error, status):
    monkeypatch.setattr(analysis, "Study", raising(error))
    done = invoke(*arguments)
    assert (done.exit_code, done.output[:5], names("out")) == (status, "ERROR", [])


@pytest.mark.parametrize("section", ["data", "models", "discrimination"])
def test_a_secret_is_masked_in_a_crash(invoke, monkeypatch, section):
    monkeypatch.setenv("FILE_TOKEN", secret := "people")
    crash = raising(ValueError(secret))
    broken = [dataclasses.replace(each, compute=crash) if each.name == section else each for each in computing.SECTIONS]
    monkeypatch.setattr(computing, "SECTIONS", broken)
    done = invoke("run", spec("secret.yaml", "data: {path: '${FILE_TOKEN}.csv'}"), "--format", "json")
    assert (done.exit_code, "ValueError" in done.output, secret in done.output) == (3, True, False)
    assert names("reports") == (["secret.failed"] if section == "discrimination" else [])


def test_a_secret_in_a_files_name_is_not_recorded(invoke, monkeypatch):
    monkeypatch.setenv("FILE_TOKEN", "people")
    invoke("run", spec("secret.yaml", "data: {path: '${FILE_TOKEN}.csv'}"), "--format", "json")
    assert "people.csv" not in json.dumps(stored("reports/secret"))


def test_a_section_that_crashes_half_way_leaves_none_of_its_numbers(monkeypatch):
    def half(study, options, results):
        results.add("lift", lift=9.0)
        results.add("metrics", model="primary", sample="main", metric="half", value=9.0)
        results.flag("section_failed", subject="half")
        raise ValueError

    broken = [dataclasses.replace(each, compute=half) if each.name == "gains" else each for each in computing.SECTIONS]
    monkeypatch.setattr(computing, "SECTIONS", broken)
    report = reportgen.run(spec("gains.yaml", "diagnostics: {gains: true}"))
    assert (report.crashed, "lift" in report.tables) == (["gains"], False)
    assert "half" not in report.files("json")["results.json"].decode()


@pytest.mark.parametrize(
    ("setting", "epoch", "date"),
    [
        ("seed=1", "1767225599", "2025-12-31"),
        ("seed=1", "0", "1970-01-01"),
        ("document.date=2024-02-29", "0", "2024-02-29"),
    ],
)
def test_the_date_is_the_specs_or_the_epochs_and_names_the_period(invoke, monkeypatch, setting, epoch, date):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", epoch)
    invoke(*RUN, "--set", setting, "--set", "history=past")
    assert (stored()["provenance"]["date"], names("past")) == (date, [f"{date}.json"])


def test_provenance_has_the_checksum_of_each_input():
    run().write("old", "json")
    people(seed=1).to_csv("later.csv", index=False)
    more = "seed: 5\nsamples: {later: {path: later.csv}}\nchallengers: {old: {coefficients: old/model.json}}"
    about = reportgen.run(spec("more.yaml", f"{more}\ndocument: {{id: PD-7}}")).results.provenance

    def digest(name):
        return hashlib.sha256(Path(name).read_bytes()).hexdigest()

    assert about["data"] == {"main": digest("people.csv"), "later": digest("later.csv")}
    assert about["models"] == {"old": digest("old/model.json")}
    assert (about["seed"], about["name"]) == (5, "PD-7")


def test_the_history_lies_beside_its_spec():
    Path("specs").mkdir()
    Path("specs/own.yaml").write_text("extends: ../spec.yaml\nhistory: past\nperiod: 2026-01")
    report = reportgen.run("specs/own.yaml")
    report.files("json")
    assert names("specs/past") == []
    report.write("out", "json")
    assert names("specs/past") == ["2026-01.json"]


def test_a_refused_write_adds_nothing_to_the_history(invoke):
    Path("out").mkdir()
    Path("out/results.json").write_text("mine")
    assert invoke(*RUN, "--set", "history=past").exit_code == 2
    assert (names("past"), names("out"), Path("out/results.json").read_text()) == ([], ["results.json"], "mine")


def test_without_pango_an_earlier_pdf_is_kept(invoke, monkeypatch):
    output.replace_set(Path("out"), {"report.pdf": b"signed", "results.json": b"old"})
    monkeypatch.setattr(pdf, "render", raising(pdf.NoPdfEngineError("No Pango.")))
    assert invoke("run", "spec.yaml", "-o", "out", "--jobs", 1).exit_code == 3
    assert (names("out"), Path("out/results.json").read_text()) == (["report.pdf", "results.json"], "old")


def test_an_edited_file_of_a_format_that_is_no_longer_asked_for_stays():
    output.replace_set(Path("out"), {"report.html": b"old", "report.docx": b"old"})
    Path("out/report.docx").write_text("my comments")
    output.replace_set(Path("out"), {"report.html": b"new"})
    assert Path("out/report.docx").read_text() == "my comments"


def test_an_input_of_a_format_that_is_no_longer_asked_for_is_not_removed():
    output.replace_set(Path("out"), {"report.html": b"old", "tables.xlsx": b"old"})
    with pytest.raises(reportgen.RefusedError, match="is an input"):
        output.replace_set(Path("out"), {"report.html": b"new"}, [Path("out/tables.xlsx")])
    assert names("out") == ["report.html", "tables.xlsx"]


@pytest.mark.parametrize(("first", "second"), [("index.html", "report.html"), ("report.html", "index.html")])
def test_an_index_and_a_report_do_not_displace_each_other(first, second):
    output.replace_set(Path("out"), {first: b"first"})
    with pytest.raises(reportgen.RefusedError, match="another kind of run"):
        output.replace_set(Path("out"), {second: b"second"})
    assert names("out") == [first]


def test_a_list_of_files_reaches_nothing_outside_its_folder():
    output.replace_set(Path("out"), {"report.html": b"old"})
    digest = hashlib.sha256(Path("people.csv").read_bytes()).hexdigest()
    Path("out", output.MANIFEST).write_text(json.dumps({"files": {"../people.csv": digest}}))
    output.replace_set(Path("out"), {"results.json": b"new"})
    assert Path("people.csv").exists()


def test_more_than_ten_earlier_models_are_all_kept():
    for number in range(1, 14):
        output.replace_set(Path("out"), {"model.json": b"%d" % number})
    assert [int(Path(f"out/model-earlier-{number}.json").read_text()) for number in range(1, 13)] == [*range(1, 13)]


@pytest.mark.parametrize(("formats", "status"), [("JSON, json", 0), ("json,xml", 2), ("", 2)])
def test_formats_are_read_in_any_case_and_an_unknown_one_is_refused(invoke, formats, status):
    assert invoke("run", "spec.yaml", "--format", formats).exit_code == status
    assert names("reports/spec") == ([] if status else ["model.json", "results.json"])


def test_a_file_in_place_of_the_folder_is_refused(invoke):
    assert invoke("run", "spec.yaml", "-o", "people.csv", "--format", "json").exit_code == 2


@pytest.mark.parametrize(
    ("specs", "folders"),
    [
        ("a/pd.yaml b/lgd.yaml", "pd lgd"),
        ("a/pd.yaml b/PD.yaml c/lgd.yaml", "a-pd b-PD lgd"),
        ("a/x/pd.yaml b/x/pd.yaml", "a-x-pd b-x-pd"),
        ("a/pd.yaml a/pd.yml", "pd-1 pd-2"),
        ("a/index.html.yaml b/pd.yaml", "a-index.html pd"),
    ],
)
def test_each_spec_of_a_batch_has_a_folder_of_its_own(specs, folders):
    assert batch.folder_names([Path(each) for each in specs.split()]) == folders.split()


def test_a_batch_applies_settings_to_each_spec_once_and_exits_with_the_worst_status(invoke):
    strict = spec("strict.yaml", "acceptance: [{metric: auc, min: 0.9}]")
    specs = ("spec.yaml", strict, Path("spec.yaml").resolve(), spec("last.yaml", ""))
    done = invoke("run", *specs, "-o", "out", "--format", "json", "--jobs", 1, "--set", "seed=9")
    assert (done.exit_code, names("out")) == (1, ["index.html", "last", "spec", "strict"])
    assert [stored(f"out/{name}")["provenance"]["seed"] for name in ("spec", "strict", "last")] == [9, 9, 9]


def test_the_index_has_the_worst_first_with_the_measures_of_the_sample_under_review():
    specs = [
        spec("passed.yaml", "acceptance: [{metric: auc, min: 0.5}]"),
        spec("warned.yaml", "acceptance: [{metric: auc, warn_min: 0.9}]"),
        spec("failed.yaml", "acceptance: [{metric: auc, min: 0.9}]\nsamples: {held: {where: fold <= 2}}"),
        spec("refused.yaml", "sed: 1"),
    ]
    summaries = [run_spec(Path(each), Path("out", Path(each).stem), ["json"], [], Workers(1)) for each in specs]
    page = index_page.write_index(Path("out"), summaries).read_text().partition("<tbody>")[2]
    assert re.findall(r"(\w+)\.yaml", page) == ["refused", "failed", "warned", "passed"]
    cells = np.reshape(re.findall(r'<td class="n">(.*?)</td>', page), (4, 4))
    failed = reportgen.run("failed.yaml")
    auc, slope, ratio = (metric(failed, name, "held") for name in ("auc", "calibration_slope", "observed_expected"))
    raised = sum(finding["status"] in ("warn", "fail") for finding in failed.findings)
    assert cells[1].tolist() == [f"{auc:.3f}", f"{slope:.2f}", f"{ratio:.2f}", str(raised)]
    assert cells[3, :3].tolist() == [f"{metric(run(), 'auc'):.3f}", "—", "—"]


def test_diff_goes_from_the_first_run_to_the_second_and_counts_what_it_does_not_list(invoke):
    criteria = [{"metric": "auc", "min": 0.6}]
    reports = [run(None, formula, acceptance=criteria) for formula in (FORMULA, "y ~ noise")]
    for name, report in zip("ab", reports, strict=True):
        report.write(name, "json")
    short, full = (invoke("diff", "a", "b/results.json", *flag).output.splitlines() for flag in ([], ["--all"]))
    assert {"verdict: pass → fail", f"Spec: model.formula: {FORMULA} → y ~ noise"} <= set(short)
    assert any(line.startswith("Finding opened") for line in short)
    assert "coefficients model=primary link=logit name=age row: present → (absent)" in short
    (line,) = (line for line in short if line.startswith("metrics") and "metric=auc" in line)
    shown = [float(value) for value in line.partition("value: ")[2].split(" → ")]
    assert shown == pytest.approx([metric(report, "auc") for report in reports], rel=2e-3)
    assert short[-1].startswith(f"{len(full) - len(short) + 1:,} more values differ")
    assert invoke("diff", "a", "absent").exit_code == 2


def test_diff_exits_1_for_a_value_that_it_does_not_list(invoke):
    run().write("out", "json")
    content = stored()
    content["tables"]["fit"][0]["deviance"] *= 1 + 1e-6
    Path("other.json").write_text(json.dumps(content))
    assert invoke("diff", "out", "other.json").exit_code == 1


def test_check_counts_people_events_and_gaps_in_each_sample(invoke):
    frame = PEOPLE.assign(dose=PEOPLE.dose.mask(PEOPLE.noise > 1))
    frame.to_csv("people.csv", index=False)
    more = "data: {path: people.csv, weights: fold}\noutcome: {event: 0}\nsamples: {old: {where: age > 70}}"
    said = invoke("check", spec("more.yaml", more)).output
    assert f"age: number: {frame.age.min()} to {frame.age.max()}\n" in said
    assert f"; {frame.dose.isna().sum()} missing" in said
    assert "the event is '0'" in said
    for name, rows in (("main", frame.query("age <= 70").dropna()), ("old", frame.query("age > 70").dropna())):
        assert re.search(rf"{name}: {rows.fold.sum():,} of \S+ rows kept, {rows.fold @ (1 - rows.y):,} events", said)
    assert names("reports") == []


def test_check_refuses_risks_that_a_run_would_refuse_in_any_sample(invoke):
    PEOPLE.assign(risk=PEOPLE.age / 80).to_csv("people.csv", index=False)
    text = "data: people.csv\noutcome: {column: y}\nmodel: {predictions: risk}\nsamples: {old: {where: age > 70}}"
    Path("given.yaml").write_text(text)
    assert invoke("check", "given.yaml").exit_code == 2


def started(invoke, frame, *options):
    frame.to_csv("new.csv", index=False)
    assert invoke("init", "new.csv", "--outcome", "y", *options).exit_code == 0
    return tree.parse(Path("new.yaml").read_text(), "the spec").values


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        (PEOPLE.y + PEOPLE.dose / 100, False),
        (PEOPLE.dose / 100 - PEOPLE.y, False),
        (PEOPLE.y + PEOPLE.noise / 2, True),
        (np.where(PEOPLE.y, "b", np.where(PEOPLE.smoker, "a", "c")), False),
        (PEOPLE.dose.where((PEOPLE.y == 0) | (PEOPLE.index < 15)), False),
        (PEOPLE.dose.where(PEOPLE.index < 290), False),
        (PEOPLE.dose.where(PEOPLE.index < 310), True),
        ([f"k{row % 30}" for row in range(600)], True),
        ([f"k{row % 31}" for row in range(600)], False),
        (PEOPLE.age.map("19{}-01-15".format), False),
        (3, False),
    ],
)
def test_init_leaves_out_leaks_and_what_cannot_be_fitted(invoke, values, kept):
    formula = started(invoke, PEOPLE[["y", "age"]].assign(extra=values))["model"]["formula"]
    assert formula == ("y ~ age + extra" if kept else "y ~ age")


def test_init_drops_the_emptiest_column_until_half_the_rows_are_complete(invoke):
    frame = PEOPLE[["y"]].assign(age=PEOPLE.age.mask(PEOPLE.index < 150), dose=PEOPLE.dose.mask(PEOPLE.index > 400))
    assert started(invoke, frame)["model"] == {"formula": "y ~ age"}


@pytest.mark.parametrize(
    ("labels", "options", "event"),
    [(("a", "b"), (), "b"), (("b", "a"), (), "a"), (("a", "b"), ("--event", "a"), "a"), (("yes", "no"), (), "yes")],
)
def test_init_takes_the_stated_the_evident_or_the_rarer_event(invoke, labels, options, event):
    frame = PEOPLE[["age"]].assign(y=np.take(labels, PEOPLE.y))
    assert started(invoke, frame, *options)["outcome"] == {"event": event}


def test_init_refuses_an_event_that_is_not_there(invoke):
    assert invoke("init", "people.csv", "--outcome", "y", "--event", "bad").exit_code == 2


def test_init_asks_for_firth_under_separation_and_finds_the_data_from_another_folder(invoke):
    PEOPLE[["y", "age"]].assign(marker=PEOPLE.y * PEOPLE.smoker).to_csv("new.csv", index=False)
    Path("specs").mkdir()
    invoke("init", "new.csv", "--outcome", "y", "-o", "specs/first.yaml")
    values = tree.parse(Path("specs/first.yaml").read_text(), "the spec").values
    assert (values["data"]["path"], values["model"]["penalty"]) == ("../new.csv", "firth")


def test_an_example_is_copied_and_replaces_nothing(invoke):
    assert invoke("example", "credit").exit_code == 0
    assert Path("credit.yaml").read_bytes() == (ROOT / "specs/credit.yaml").read_bytes()
    Path("credit.yaml").write_text("mine")
    assert (invoke("example", "credit").exit_code, Path("credit.yaml").read_text()) == (2, "mine")


def test_risks_have_the_frames_index_but_another_files_positions():
    frame = PEOPLE.set_axis([f"p{row}" for row in range(600)])
    samples = {"old": {"where": "age > 70"}, "file": {"path": "people.csv"}}
    report = run(frame, data={"filter": "fold > 1"}, samples=samples)
    assert list(report.risks("old").index) == list(frame.query("age > 70 and fold > 1").index)
    assert list(report.risks("file").index) == list(PEOPLE.query("fold > 1").index)
    from_frame = pd.concat([report.risks(), report.risks("old")])
    assert report.risks("file").rename("p{}".format).to_dict() == pytest.approx(from_frame.to_dict())


@pytest.mark.parametrize("penalty", ["ridge", "firth"])
def test_a_penalised_model_has_no_statsmodels_form(penalty):
    with pytest.raises(reportgen.RefusedError, match="without a penalty"):
        run(None, "y ~ age", {"penalty": penalty} | ({"lambda": 0.1} if penalty == "ridge" else {})).to_statsmodels()


def test_changing_what_a_report_hands_out_changes_no_file():
    report = run()
    before = report.files("json")
    report.findings[0]["status"] = "edited"
    assert report.files("json") == before


def test_verify_finds_each_samples_file_and_each_saved_challenger_by_its_checksum(invoke):
    Path("data").mkdir()
    people(200, 1).to_csv("data/later.csv", index=False)
    run(None, "y ~ age").write("old", "json")
    more = "samples: {later: {path: data/later.csv}}\nchallengers: {old: {coefficients: old/model.json}}"
    invoke("run", spec("more.yaml", more), "-o", "out", "--format", "pdf", "--jobs", 1)
    run(None, "y ~ dose").write("old", "json")
    assert invoke("verify", "out/report.pdf").exit_code == 1
    done = invoke("verify", "out/report.pdf", "--set", "challengers.old.coefficients=old/model.json")
    assert (done.exit_code, "models (old): the SHA-256" in done.output) == (1, True)
    earlier = ("--set", "challengers.old.coefficients=old/model-earlier-1.json")
    assert invoke("verify", "out/report.pdf", *earlier).exit_code == 0
    people(200, 1).assign(noise=0).to_csv("other.csv", index=False)
    done = invoke("verify", "out/report.pdf", *earlier, "--set", "samples.later.path=other.csv")
    assert (done.exit_code, "data (later): the SHA-256" in done.output) == (1, True)


@pytest.mark.parametrize("same_version", [True, False])
@pytest.mark.parametrize(("error", "differences"), [(1e-6, 1), (1e-9, 0)])
def test_verify_compares_to_seven_digits(same_version, error, differences):
    files = run().files("json")
    results, model = json.loads(files["results.json"]), json.loads(files["model.json"])
    results["tables"]["fit"][0]["aic"] *= 1 + error
    model["coefficients"]["smoker"] *= 1 + error
    edited, fresh = (
        results_json.from_json(each, "results") for each in (json.dumps(results).encode(), files["results.json"])
    )
    in_results = numbers.changes(edited, fresh, same_version=same_version)
    in_model = numbers.model_changes(json.dumps(model).encode(), files["model.json"], same_version=same_version)
    assert [len(list(in_results)), len(list(in_model))] == [differences, differences]


def test_verify_lets_another_version_add_keys_to_a_model_but_no_coefficient():
    attached = json.dumps({"coefficients": {"age": 1}}).encode()
    fresh = json.dumps({"coefficients": {"age": 1, "dose": 2}, "added": 1}).encode()
    changes = numbers.model_changes(attached, fresh, same_version=False)
    assert [change.column for change in changes] == ["coefficients.dose"]

"""What a history says of earlier findings, and which number it follows."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reportgen.pipeline.history import history
from reportgen.pipeline.history.follow_up import finding_changes
from reportgen.pipeline.history.inputs import changed_inputs
from reportgen.pipeline.verify import conventions
from reportgen.pipeline.verify.change import Change
from reportgen.results import results_json
from reportgen.results.differences import ABSENT, Difference
from reportgen.spec import tree
from tests.support.reading_back import Page
from tests.support.runs import ROOT, found, one, people, rows_of, run
from tests.support.scenarios import counts

pytestmark = pytest.mark.usefixtures("project")
PDS = {"A": 0.05, "B": 0.2, "C": 0.5}
JEFFREYS = {"metric": "p_jeffreys", "min": 0.01, "warn_min": 0.05}
GRADES = {"grades": {"column": "grade"}}


def book(**defaults):
    """400 loans in each grade, with the expected defaults unless others are given."""
    events = {grade: round(400 * risk) for grade, risk in PDS.items()} | defaults
    parts = [pd.DataFrame({"grade": name, "pd": PDS[name], "y": np.arange(400) < events[name]}) for name in PDS]
    return pd.concat(parts, ignore_index=True).astype({"y": float})


GOOD, BAD = book(), book(B=120)
PENDING = GOOD.assign(y=np.nan)


def jeffreys(events, risk, rows=400):
    return stats.beta.cdf(risk, events + 0.5, rows - events + 0.5)


def given(frame, **spec):
    return run(frame, None, {"predictions": "pd"}, outcome={"column": "y"}, **spec)


def period(name, frame, **spec):
    report = given(frame, history="past", period=name, **{"diagnostics": GRADES, "acceptance": [JEFFREYS]} | spec)
    report.write("out", "json")
    return report


def changes(report, subject="p_jeffreys grade B"):
    return rows_of(report, "history_findings").where(subject=subject).column("change")


def periods_table(report):
    return Page.of(report).table("measures of each period")


def test_a_period_without_outcomes_closes_nothing(invoke):
    was_open = [row for row in period("2024", BAD).findings if row["status"] in ("warn", "fail")]
    section = Page.of(period("2025", PENDING))["changes"]
    assert f"closed: 0. {len(was_open)} earlier findings were not reassessed, and stay open." in section.lead
    assert section.table("not reassessed").rows[1][:3] == ["Not reassessed", "Fail", "2024"]
    output = invoke("diff", "past/2024.json", "past/2025.json").output
    assert output.count("Finding not reassessed") == len(was_open)
    assert "Finding closed" not in output


@pytest.mark.parametrize(("frame", "expected"), [(BAD, []), (GOOD, ["closed"]), (book(B=95), ["changed"])])
@pytest.mark.parametrize("shown", [24, 2])
def test_a_finding_stays_open_until_it_is_reassessed(frame, expected, shown, monkeypatch):
    monkeypatch.setattr(history, "_PERIODS_SHOWN", shown)
    period("2022", BAD)
    period("2023", PENDING)
    assert changes(period("2024", PENDING)) == ["not_reassessed"]
    report = period("2025", frame)
    assert changes(report) == expected
    assert changes(report, "p_jeffreys") == ["closed"]  # that it could not be assessed


@pytest.mark.parametrize(
    ("frame", "spec"),
    [
        (GOOD.query("grade != 'B'"), {}),
        (GOOD, {"diagnostics": {}, "acceptance": []}),
        (GOOD.query("grade != 'B'"), {"acceptance": [JEFFREYS | {"grade": "A"}]}),
        (PENDING, {"acceptance": [JEFFREYS | {"grade": "B"}]}),
    ],
)
def test_a_grade_that_is_not_tested_again_is_not_closed(frame, spec):
    period("2024", BAD)
    report = period("2025", frame, **spec)
    assert changes(report) == changes(report, "B") == ["not_reassessed"]


def test_too_few_events_close_nothing():
    period("2024", BAD)
    assert changes(period("2025", GOOD[::40]), "B") == ["not_reassessed"]
    assert changes(period("2026", GOOD), "B") == ["closed"]


def two_samples(name, frame):
    rows = pd.concat([GOOD.assign(own=0), frame.assign(own=1)], ignore_index=True)
    return given(rows, samples={name: {"where": "own == 1"}}, diagnostics=GRADES, acceptance=[JEFFREYS]).results


def test_only_a_new_sample_under_review_answers_for_the_old_one():
    def outcome(*later):
        return [row.change for row in finding_changes([two_samples("y2024", BAD), *later]) if row.subject == "B"]

    without = given(GOOD, diagnostics=GRADES).results
    assert outcome(without) == ["not_reassessed"]
    assert outcome(without, two_samples("y2026", GOOD)) == ["closed"]
    assert outcome(without, two_samples("y2026", BAD)) == []


@pytest.mark.parametrize(
    ("rule", "bad", "diagnostics"),
    [
        ("subgroup_calibration", book(A=80, C=140), {"subgroups": {"by": "grade"}}),
        ("grade_order", book(B=300), GRADES),
        ("reversed", book(A=300, C=10), {}),
        ("missing_outcome", GOOD.assign(y=GOOD.y[:900]), {}),
        ("one_class", GOOD.assign(y=0.0), {}),
    ],
)
def test_a_rule_that_records_no_pass_is_closed_only_where_it_was_tried(rule, bad, diagnostics):
    before = given(bad, diagnostics=diagnostics).results
    for frame, expected in ((GOOD, "closed"), (PENDING, "not_reassessed")):
        rows = finding_changes([before, given(frame, diagnostics=diagnostics).results])
        assert {row.change for row in rows if row.rule == rule} == {expected}


def drifting(name, shift, *criteria, stability=True):
    frame = people(2000)
    frame["dose"] += shift * (frame.fold > 3)
    spec = {"samples": {"later": {"where": "fold > 3"}}, "diagnostics": {"stability": stability}}
    report = run(frame, "y ~ age + dose", **spec, history="past", period=name, acceptance=list(criteria))
    report.write("out", "json")
    return report


def test_a_predictors_shift_is_closed_only_by_its_own_psi():
    drifting("2023", 1)
    assert changes(drifting("2024", 0, stability=False), "dose") == ["not_reassessed"]
    assert changes(drifting("2025", 0), "dose") == ["closed"]


def test_the_history_follows_the_worst_grade():
    period("2024", book(A=10, C=218))
    report = period("2025", book(B=95, C=170))
    values = [jeffreys(218, 0.5), jeffreys(95, 0.2)]
    assert rows_of(report, "history_trend").where(metric="p_jeffreys").column("value") == pytest.approx(values)
    table = periods_table(report)
    assert table.column("Verdict") == ["Warning", "Warning"]
    assert table.column("Jeffreys p, worst grade") == [f"{values[0]:.3f} (grade C)", f"{values[1]:.3f} (grade B)"]


def test_the_history_follows_each_named_grade_with_its_own_bounds():
    criteria = [JEFFREYS | {"grade": "A"}, {"metric": "p_jeffreys", "grade": "(all)", "min": 0.001}]
    period("2024", BAD)
    report = period("2025", GOOD, acceptance=criteria)
    row = one(report, "history_trend", pick="A", period="2024")
    assert (row["value"], row["min"]) == pytest.approx((jeffreys(20, 0.05), 0.01))
    row = one(report, "history_trend", pick="(all)", period="2024")
    assert (row["value"], row["min"]) == pytest.approx((jeffreys(340, 0.25, 1200), 0.001))
    assert periods_table(report).headers[2:4] == ["Jeffreys p, grade A", "Jeffreys p, all grades"]


def test_the_history_follows_a_criterions_g_and_model():
    criteria = [{"metric": "hosmer_lemeshow", "g": 6, "min": 0.01}, {"metric": "auc", "model": "lean", "min": 0.5}]
    spec = {"acceptance": criteria, "challengers": {"lean": {"formula": "y ~ age"}}, "history": "past"}
    judged = []
    for seed in (1, 2):
        report = run(people(seed=seed), **spec, diagnostics={"hosmer_lemeshow": True}, period=f"202{seed}")
        report.write("out", "json")
        judged.append(rows_of(report, "acceptance").column("value"))
    assert rows_of(report, "history_trend").column("value")[:4] == list(np.transpose(judged).flat)
    assert periods_table(report).headers[2:4] == ["Hosmer-Lemeshow p, G = 6", "AUC, for the challenger 'lean'"]


@pytest.mark.parametrize(("pick", "title"), [({"variable": "dose"}, "PSI of dose"), ({}, "PSI, worst variable")])
def test_the_history_follows_the_psi_that_is_judged(pick, title):
    reports = [drifting(f"202{shift}", shift, {"metric": "psi", "max": 0.25, **pick}) for shift in (1, 2)]
    values = [one(report, "stability", variable="dose")["psi"] for report in reports]
    assert rows_of(reports[1], "history_trend").column("value")[:2] == values
    assert {title, "PSI of the risk"} <= set(periods_table(reports[1]).headers)


def test_a_withheld_grade_that_decides_is_not_replaced_by_another():
    rare = pd.DataFrame({"grade": "Z", "pd": 0.6, "y": np.ones(8)})
    options = {"document": {"min_cell": 10}}
    period("2024", pd.concat([GOOD, rare], ignore_index=True), **options)
    report = period("2025", pd.concat([BAD, rare], ignore_index=True), **options)
    trend = rows_of(report, "history_trend").where(metric="p_jeffreys")
    assert [(np.isnan(row["value"]), row["withheld"]) for row in trend] == [(True, True)] * 2


def test_a_grade_that_is_worse_than_all_withheld_ones_is_followed():
    sizes = [("A", 0.01, 300, 2), ("B", 0.02, 300, 5), ("C", 0.04, 400, 14), ("D", 0.1, 400, 40), ("E", 0.2, 400, 102)]
    frame = counts("grade pd", *sizes)
    period("2024", frame, document={"min_cell": 10})
    report = period("2025", frame, document={"min_cell": 10})
    assert rows_of(report, "grades").where(withheld=True)
    assert (
        periods_table(report).column("Jeffreys p, worst grade")
        == [f"{stats.beta.cdf(0.2, 102.5, 298.5):.3f} (grade E)"] * 2
    )


def test_a_period_of_format_1_is_followed():
    stored = json.loads((ROOT / "tests/stored/results.json").read_text())
    Path("past").mkdir()
    Path("past/2024.json").write_text(json.dumps(stored))
    criterion = {"metric": "hosmer_lemeshow", "g": 10, "min": 0.01}
    spec = {"diagnostics": {"hosmer_lemeshow": True}, "acceptance": [criterion], "thresholds": {"discrimination": 0.6}}
    report = run(**spec, history="past", period="2025")
    (then,) = [row for row in stored["tables"]["hosmer_lemeshow"] if row["g"] == 10]
    assert one(report, "history_trend", pick=10, period="2024")["value"] == then["p_value"]
    assert one(report, "history_findings", rule="discrimination")["change"] == "closed"
    assert "age, spline 1" in Page.of(report).table("Coefficients that changed").column("Coefficient")


def test_changed_coefficients_have_their_labels_and_one_number_of_decimals():
    for seed in (1, 2):
        frame = people(seed=seed).assign(income=lambda frame: frame.noise * 1e7)
        report = run(frame, "y ~ age + plan + income", history="past", period=f"202{seed}")
        report.write("out", "json")
    *rows, income = Page.of(report).table("Coefficients that changed").rows
    assert [row[0] for row in rows] == ["Intercept", "age", "plan: None vs Basic", "plan: Plus vs Basic"]
    assert len({len(text.partition(".")[2]) for row in rows for text in row[1:]}) == 1
    assert all("e−" in text for text in income[1:])


LONG = {
    "title": "A title of many words, " * 12 + "ends",
    "levels": [f"level {n}" for n in range(40)],
    "id": "a\tb " * 60,
}


def test_the_recorded_spec_folds_no_line():
    text = tree.dump(LONG)
    assert len(text.splitlines()) == len(LONG)
    assert tree.parse(text, "spec").values == LONG


@pytest.mark.parametrize(("stored", "changed"), [("one", False), ("two", True)])
def test_a_spec_that_was_stored_folded_is_no_change(stored, changed):
    """The fold after a line break is that of ruamel.yaml 0.18.10, and reads back with a space."""
    now = run(title="Line\none").results
    before = results_json.from_json(results_json.to_json(now), "before")
    assert '"Line\\none"' in now.provenance["spec"]
    before.provenance["spec"] = now.provenance["spec"].replace("Line\\none", f"Line\\n\n  {stored}")
    assert bool(changed_inputs(before, now)) == changed


def explained(report, table, about, stored=(), column="row"):
    runs = conventions.Runs(report.results, report.results, report._loaded.spec, report.study)
    change = Change(Difference(table, "", column, "present", ABSENT), about, stored)
    return conventions.explain(runs, [change])[0]


def test_verify_excuses_a_fall_in_auc_only_on_the_rows_of_development():
    report = run(samples={"later": {"where": "fold > 3"}})
    assert "new to the model" in explained(report, "findings", {"rule": "auc_decline", "sample": "main"})
    assert explained(report, "findings", {"rule": "auc_decline", "sample": "later"}) is None


@pytest.mark.parametrize("data", [{"population_rate": 0.01}, {}])
def test_verify_excuses_shares_of_migration_only_under_a_population_rate(data):
    report = given(GOOD, data=data, diagnostics={"grades": {"column": "grade", "previous": "grade"}})
    assert bool(explained(report, "migration", {"sample": "main"}, column="share")) == bool(data)


def test_the_released_name_for_rows_without_a_grade_is_recognised():
    report = given(BAD.replace({"grade": {"B": None}}), diagnostics=GRADES, acceptance=[JEFFREYS])
    finding = found(report, "acceptance")[0]
    about = {"rule": "acceptance", "subject": "p_jeffreys grade (no grade)"}
    assert "without a grade" in explained(report, "findings", about, [finding])
    assert explained(report, "findings", about, [finding | {"value": 0.5}]) is None
    before = results_json.from_json(results_json.to_json(report.results), "before")
    (renamed,) = [row for row in before.findings if row.subject == finding["subject"]]
    renamed.subject = about["subject"]
    assert finding_changes([before, report.results]) == []


def test_criteria_on_one_number_are_followed_apart():
    def results(*bounds):
        criteria = [{"metric": "p_jeffreys", "grade": "B", "min": bound} for bound in bounds]
        return given(GOOD, diagnostics=GRADES, acceptance=criteria).results

    rows = finding_changes([results(0.9, 0.01), results(0.01, 0.9)])
    expected = [("opened", "p_jeffreys grade B (2)"), ("closed", "p_jeffreys grade B")]
    assert [(row.change, row.subject) for row in rows] == expected


def test_a_second_criterion_on_a_measure_is_closed_when_it_gets_a_value():
    criteria = [JEFFREYS, {"metric": "p_jeffreys", "min": 0.001}]
    period("2024", PENDING, acceptance=criteria)
    assert changes(period("2025", GOOD, acceptance=criteria), "p_jeffreys (2)") == ["closed"]

"""The first page, the criteria, the list of checks, and the numbers that an author quotes."""

from functools import cache

import pytest

from tests.sections.performance.test_calibration import assert_calibration
from tests.sections.performance.test_discrimination import assert_roc
from tests.support import shown
from tests.support.by_hand import Risks
from tests.support.reading_back import printed
from tests.support.stored import Run, covers
from tests.support.studies import FORMULAS, LATER, MAIN, SAMPLES, development, fitted, risks, with_later

SPEC = {
    "model": {"formula": FORMULAS["primary"]},
    "samples": {"later": {"where": "later == 1"}},
    "diagnostics": {"cross_validation": {"fold_column": "fold"}},
}
CRITERIA = [
    {"metric": "auc", "min": 0.55},
    {"metric": "brier", "max": 0.1, "sample": "later"},
    {"metric": "observed_expected", "min": 0.5, "warn_min": 0.95, "warn_max": 1.05, "max": 2, "sample": "later"},
]


@cache
def judged():
    opinion = "It ranks at [[auc]], down to [[auc.low sample=main]] when fitted, with [[samples.events sample=later]]."
    return Run(with_later(), **SPEC, acceptance=CRITERIA, document={"opinion": opinion})


def results():
    """One of each result: a criterion's number, its sample, and its status."""
    assert 0.5 < risks("later").value("observed_expected") < 0.95
    return [(1, "later", "pass"), (1, "cross_validated", "pass"), (2, "later", "fail"), (3, "later", "warn")]


def value(number, sample):
    return risks(sample).value(CRITERIA[number - 1]["metric"])


@covers("acceptance")
def test_each_criterion_in_each_sample():
    assert len(judged().rows("acceptance")) == len(results())
    for number, sample, status in results():
        expected = dict.fromkeys(["min", "max", "warn_min", "warn_max"]) | CRITERIA[number - 1]
        expected |= {"value": value(number, sample), "status": status, "too_few": False, "backwards": False}
        judged().holds("acceptance", expected, criterion=number, sample=sample)
    required = ["At least 0.55", "At most 0.1", "At least 0.5 and at most 2; warning below 0.95 or above 1.05"]
    columns = {
        "Criterion": ["AUC", "AUC", "Brier score", "Observed/expected"],
        "Sample": [SAMPLES[sample] for _, sample, _ in results()],
        "Value": [value(number, sample) for number, sample, _ in results()],
        "Required": [required[0], *required],
        "Result": ["Pass", "Pass", "Fail", "Warning"],
    }
    shown.assert_shows(judged().page.table("Every acceptance criterion"), columns)


def test_the_summary_has_the_worst_result_of_each_criterion():
    weakest = min(["later", "cross_validated"], key=lambda sample: value(1, sample))
    (table,) = judged().page["summary"].tables
    assert table.column("Criterion") == ["Brier score", "Observed/expected", "AUC"]
    assert table.column("Sample") == ["Later", "Later", f"{SAMPLES[weakest]} (worst of 2)"]
    assert table.column("Value") == [printed(value(2, "later")), printed(value(3, "later")), printed(value(1, weakest))]
    assert table.column("Result") == ["Fail", "Warning", "Pass"]


@pytest.mark.parametrize(
    ("bounds", "word"), [({"min": 0.55}, "Pass"), ({"min": 0.55, "warn_min": 0.9}, "Warning"), ({"min": 0.9}, "Fail")]
)
def test_the_verdict_on_the_page(bounds, word):
    summary = Run(MAIN, model=SPEC["model"], acceptance=[{"metric": "auc", **bounds}]).page["summary"]
    assert summary.verdict.startswith(f"{word}.")
    assert summary.tables[0].cell("AUC", "Result") == word


@covers("review")
def test_the_sample_under_review():
    expected = {"sample": list(SAMPLES), "under_review": [True, False, False], "judged": [True, True, False]}
    development().holds("review", expected | {"reference": False, "too_few": False})


@covers("quotes")
def test_quoted_numbers():
    values = [risks("later").auc[0], risks("main").auc[1], LATER.y.sum()]
    judged().holds("quotes", {"value": values})
    assert judged().page["opinion"].text == printed(*values)


def test_the_cards():
    cards = development().page["summary"].cards
    measures = {
        "AUC": "auc",
        "Calibration slope": "calibration_slope",
        "Observed/expected": "observed_expected",
        "Brier score": "brier",
    }
    assert list(cards) == list(measures)
    estimates = risks("later").metrics | {"brier": risks("later").brier_with_limits}
    for title, (*numbers, sample) in cards.items():
        assert " ".join(numbers).replace("95% CI", "") == printed(*estimates[measures[title]])
        assert sample == "later sample"


def test_the_figure():
    figure = development().page["summary"].figure("(later sample)")
    assert_roc(figure.panel("Discrimination"), {None: risks("later")})
    assert_calibration(figure.panel("Calibration"), risks("later"))


def test_several_samples_under_review_stand_side_by_side():
    samples = {name: {"where": f"later == 1 & smoker == {code}"} for name, code in (("clear", 0), ("smoking", 1))}
    summary = Run(with_later(), model=SPEC["model"], samples=samples).page["summary"]
    parts = {name.title(): LATER[LATER.smoker == code] for code, name in enumerate(samples)}
    own = {name: Risks(part.y, fitted().predict(part)) for name, part in parts.items()}
    columns = {"Sample": own, "Rows": map(len, parts.values()), "Events": [part.y.sum() for part in parts.values()]}
    for header, name in (("AUC", "auc"), ("O/E", "observed_expected"), ("Slope", "calibration_slope")):
        columns[f"{header} (95% CI)"] = [each.metrics[name] for each in own.values()]
    shown.assert_shows(summary.tables[0], columns)
    assert_roc(summary.figures[0].panel("Discrimination"), own)
    chart = summary.figures[0].panel("Calibration")
    shown.assert_axes(chart, "Predicted risk", "Observed rate")
    for name, each in own.items():
        shown.assert_in_view(chart.mark("line", name), each.curve.x, each.curve.y)


def test_the_list_of_checks():
    table = development().page.table("Every built-in check")
    assert table.headers == ["Check", "Sample", "Value", "Raised when", "Result"]
    rows = {(check, sample): rest for check, sample, *rest in table.rows}
    assert rows["Discrimination", "Later"] == [printed(risks("later").auc[0]), "below 0.7", "Pass"]
    assert rows["Population shift: Age in years", "Later"][-1] == "Warning"
    assert rows["Events per parameter", ""] == [printed(MAIN.y.sum() / 5), "below 10", "Pass"]
    words = {"pass": "Pass", "note": "Note", "warn": "Warning"}
    assert table.column("Result") == [words[finding["status"]] for finding in development().report.findings]


def test_the_authors_findings_and_signatures():
    findings = [
        {"title": "Stale data", "severity": "low", "owner": "Finance", "due": "2030-01-31"},
        {"title": "No monitoring", "severity": "high", "owner": "Risk", "due": "2029-06-30"},
    ]
    document = {"findings": findings, "sign_off": [{"role": "Validator", "name": "Model risk team"}]}
    page = Run(MAIN, model=SPEC["model"], document=document).page
    columns = {"Finding": ["No monitoring", "Stale data"], "Severity": ["High", "Low"], "Owner": ["Risk", "Finance"]}
    shown.assert_shows(page.table("raised by the author"), columns | {"Due": ["2029-06-30", "2030-01-31"]})
    columns = {"Role": ["Validator"], "Name": ["Model risk team"], "Date": [""], "Signature": [""]}
    shown.assert_shows(page["sign_off"].tables[0], columns)


def test_an_apparent_card_carries_its_corrected_value():
    run = Run(MAIN, model=SPEC["model"], diagnostics={"bootstrap": {"resamples": 3}})
    value, _, source, limits = run.page["summary"].cards["AUC"]
    assert value == printed(risks("main").auc[0])
    assert source == printed(run.rows("optimism", metric="auc").corrected[0])
    corrected = run.rows("metrics", metric="auc", sample="optimism_corrected")
    assert limits == f"(95% CI {corrected.low[0]:.3f} to {corrected.high[0]:.3f})"


def test_a_reference_is_only_described_and_a_small_sample_cannot_pass():
    samples = {"earlier": {"where": "later == 1 & fold > 1"}, "small": {"where": "later == 1 & fold == 1 & age < 60"}}
    assert 0 < LATER.query("fold == 1 and age < 60").y.sum() < 20
    spec = {"model": SPEC["model"], "samples": samples, "diagnostics": {"stability": {"reference": "earlier"}}}
    run = Run(with_later(), **spec, acceptance=[{"metric": "brier", "max": 0.5}])
    run.holds("review", {"under_review": True, "judged": True, "reference": False, "too_few": True}, sample="small")
    run.holds("review", {"under_review": False, "judged": False, "reference": True}, sample="earlier")
    run.holds("acceptance", {"sample": "small", "status": "warn", "too_few": True})

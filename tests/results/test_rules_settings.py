"""What the spec changes about the built-in rules: their thresholds, the samples judged, and the author's criteria."""

import numpy as np
import pytest

from tests.support.reading_back import Page
from tests.support.runs import found, people, run
from tests.support.scenarios import LATER, counts, given, parts, ranked, scaled, showing, sloped

MET = ("That meets the author's criterion.", " is met.")


def statuses(report, rule):
    return {finding["sample"]: finding["status"] for finding in report.findings if finding["rule"] == rule}


@pytest.mark.parametrize(
    ("rule", "frame", "loose", "strict", "limit"),
    [
        ("discrimination", ranked(0.75, 200), 0.749, 0.751, "below 0.751"),
        ("observed_expected", scaled(1.15), 0.151, 0.149, "more than 0.149 from 1"),
        ("dropped_rows", counts("p", (0.3, 190, 57), (np.nan, 10, 3)), 0.051, 0.049, "above 4.9%"),
    ],
)
def test_a_threshold_in_the_spec_replaces_the_default(rule, frame, loose, strict, limit):
    assert statuses(given(frame, thresholds={rule: loose}), rule) == {"main": "pass"}
    report = given(frame, thresholds={rule: strict})
    assert statuses(report, rule) == {"main": "warn"}
    assert f"[{rule}: {limit}]" in Page.of(report)["summary"].text


TOO_LOW = scaled(1.5)
GRADES = {"grades": {"edges": [0.2], "initial_auc": 0.9}}


@pytest.mark.parametrize(
    ("rule", "frame", "diagnostics", "criterion"),
    [
        ("calibration_slope", sloped(0.7), {}, {"metric": "calibration_slope", "min": 0.6}),
        ("observed_expected", TOO_LOW, {}, {"metric": "calibration_in_the_large", "max": 2}),
        ("hosmer_lemeshow", TOO_LOW, showing("hosmer_lemeshow"), {"metric": "hosmer_lemeshow", "min": 0}),
        ("hosmer_lemeshow", TOO_LOW, showing("hosmer_lemeshow"), {"metric": "hosmer_lemeshow_large", "min": 0}),
        ("grade_underestimated", TOO_LOW, GRADES, {"metric": "p_jeffreys", "min": 0}),
        ("grade_underestimated", TOO_LOW, GRADES, {"metric": "p_binomial", "min": 0}),
        ("auc_decline", TOO_LOW, GRADES, {"metric": "p_auc_decline", "min": 0}),
    ],
)
def test_a_criterion_that_is_met_turns_its_warning_into_a_note(rule, frame, diagnostics, criterion):
    assert statuses(given(frame, diagnostics=diagnostics), rule) == {"main": "warn"}
    softened = found(given(frame, diagnostics=diagnostics, acceptance=[criterion]), rule)
    assert {(finding["status"], finding["message"].endswith(MET)) for finding in softened} == {("note", True)}


@pytest.mark.parametrize(("rule", "rows"), [("psi", 200), ("psi_moderate", 300)])
def test_a_criterion_on_the_psi_speaks_only_for_its_variable(rule, rows):
    main = counts("x", (0, 500, 100), (1, 500, 250))
    later = counts("x", (0, rows, rows // 5), (1, 1000 - rows, 400))
    criterion = {"metric": "psi", "variable": "x", "max": 0.5}
    report = run(
        parts(main=main, later=later), "y ~ x", samples=LATER, diagnostics=showing("stability"), acceptance=[criterion]
    )
    assert {each["subject"]: each["message"].endswith(MET) for each in found(report, rule)} == {
        "x": True,
        "(risk)": False,
    }


def test_a_criterion_on_the_corrected_slope_settles_overfitting():
    criterion = {"metric": "calibration_slope", "sample": "optimism_corrected", "min": 0.1}
    formula = "y ~ age + noise + area + visits + fold + family"
    report = run(people(200), formula, diagnostics={"bootstrap": {"resamples": 10}}, acceptance=[criterion])
    assert statuses(report, "optimism") == {"optimism_corrected": "note"}


def test_a_criterion_speaks_only_for_its_sample_and_its_model():
    poor = ranked(0.65, 200).assign(q=lambda frame: frame.p)
    criterion = {"metric": "auc", "min": 0.6}
    report = given(parts(main=poor, later=poor), samples=LATER, acceptance=[criterion | {"sample": "later"}])
    assert statuses(report, "discrimination") == {"main": "warn", "later": "note"}
    report = given(poor, challengers={"rival": {"predictions": "q"}}, acceptance=[criterion | {"model": "rival"}])
    assert statuses(report, "discrimination") == {"main": "warn"}


def test_fitted_rows_are_judged_only_where_there_are_no_others():
    poor = ranked(0.65).assign(x=lambda frame: 1 * (frame.p > 0.5), q=lambda frame: frame.p / 2)
    spec = {"challengers": {"rival": {"predictions": "q"}}, "diagnostics": showing("discrimination", "calibration")}
    alone = run(poor, "y ~ x", **spec)
    beside = run(parts(main=poor, later=poor), "y ~ x", samples=LATER, **spec)
    for rule in ("discrimination", "observed_expected"):
        assert [finding["sample"] for finding in found(alone, rule)] == ["main"]
        assert [finding["sample"] for finding in found(beside, rule)] == ["later"]


def test_the_hosmer_lemeshow_tests_caveats_are_not_repeated_out_of_fold():
    diagnostics = {"hosmer_lemeshow": {"g": list(range(3, 30))}, "cross_validation": {"fold_column": "fold"}}
    report = run(people(300), diagnostics=diagnostics, thresholds={"hosmer_lemeshow": 0.4})
    for rule in ("depends_on_g", "few_groups", "small_expected"):
        assert statuses(report, rule) == {"main": "note"}
    p_values = report.tables["hosmer_lemeshow"].query("sample == 'cross_validated'").p_value
    assert p_values.min() < 0.4 < p_values.max()

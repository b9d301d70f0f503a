"""Which sample a report speaks of and judges, and what its verdict may claim."""

import dataclasses
import json
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import reportgen
from reportgen.pipeline import assemble
from tests.support.reading_back import Page
from tests.support.runs import found, metric, one, people, refusal, rows_of, run

SIGNALS = {2023: 1.6, 2024: 1.0, 2025: 0.3}
AUC = {"metric": "auc", "min": 0.7}


@cache
def years():
    rng = np.random.RandomState(3)
    year, z = np.repeat(list(SIGNALS), 1000), rng.normal(size=3000)
    y = rng.binomial(1, expit(-1.5 + z * pd.Series(year).map(SIGNALS)))
    return pd.DataFrame({"year": year, "z": z, "pd": expit(-1.5 + z), "y": y})


def auc_in(year):
    rows = years().query(f"year == {year}")
    return roc_auc_score(rows.y, rows.pd)


def by_year(*names):
    return {f"y{year}": {"where": f"year == {year}"} for year in names}


def given(frame=None, **spec):
    return run(years() if frame is None else frame, None, {"predictions": "pd"}, outcome={"column": "y"}, **spec)


def brief(report):
    document = assemble.assemble_brief(report.results, report._loaded.spec.document)
    return " ".join(getattr(block, "text", "") for block in document.summary.blocks)


@pytest.mark.parametrize(
    ("spec", "year"),
    [
        ({"samples": by_year(2025), "data": {"filter": "year != 2024"}}, 2025),
        ({"samples": by_year(2024, 2025), "acceptance": [AUC | {"sample": "y2025"}, AUC]}, 2025),
        ({"samples": by_year(2024, 2025), "acceptance": [AUC | {"sample": "y2025"}], "headline": "y2024"}, 2024),
        ({"samples": by_year(2024, 2025), "diagnostics": {"stability": {"reference": "y2024"}}}, 2025),
    ],
)
def test_everything_speaks_of_the_sample_under_review(spec, year):
    sections = dict.fromkeys(
        ("discrimination", "calibration", "hosmer_lemeshow", "classification", "gains", "grades"), True
    )
    sections |= {"decision_curve": True, "stability": True} | spec.get("diagnostics", {})
    report = given(**spec | {"diagnostics": sections}, document={"opinion": "It is [[auc]]."})
    page, events = Page.of(report), years().query(f"year == {year}").y.sum()
    assert json.loads(report.files("json")["results.json"])["headline"] == f"y{year}"
    assert f"Under review is the y{year} sample: 1,000 rows with {events} events" in page["summary"].text
    assert f"{auc_in(year):.3f}" in page["summary"].text
    assert f"It is {auc_in(year):.3f}." in page["opinion"].text
    assert f"riskier {100 * auc_in(year):.0f} times in 100" in brief(report)
    for name in sections:
        first = page[name].lead.split(" sample")[name == "stability"]
        assert first.endswith(f"y{year}"), name


@pytest.mark.parametrize(("diagnostics", "headline"), [({}, "main"), ({"cross_validation": True}, "cross_validated")])
def test_without_a_named_sample_the_most_independent_one_leads(diagnostics, headline):
    assert run(years(), "y ~ z", diagnostics=diagnostics).results.headline == headline


def test_a_sample_without_outcomes_leads_only_where_it_is_asked_to():
    frame = years().assign(y=lambda f: f.y.mask(f.year == 2025))
    assert given(frame, samples=by_year(2024, 2025)).results.headline == "y2024"
    assert given(frame, samples=by_year(2025)).results.headline == "main"


def test_several_samples_stand_side_by_side_and_a_bare_quote_is_refused():
    report = given(samples=by_year(2024, 2025))
    summary = Page.of(report)["summary"]
    assert report.results.headline is None
    assert f"from {auc_in(2025):.3f} in the y2025 sample to {auc_in(2024):.3f} in the y2024 sample" in summary.verdict
    assert summary.tables[0].column("Sample") == ["Y2024", "Y2025", "Main"]
    spec = {"outcome": {"column": "y"}, "samples": by_year(2024, 2025), "document": {"opinion": "[[auc]]"}}
    assert "headline" in refusal(years(), None, {"predictions": "pd"}, **spec)


def test_a_misspelt_headline_is_refused():
    assert "Did you mean 'y2025'" in refusal(years(), "y ~ z", samples=by_year(2025), headline="y2052")


def test_a_reference_is_judged_only_by_a_criterion_that_names_it():
    spec = {"samples": by_year(2025), "diagnostics": {"stability": {"reference": "y2025"}, "grades": True}}
    report = given(**spec, acceptance=[AUC])
    assert auc_in(2025) < 0.7
    assert (report.verdict, report.results.headline) == ("pass", "main")
    assert not [row for row in report.findings if row["sample"] == "y2025"]
    assert metric(report, "auc", "y2025") == pytest.approx(auc_in(2025))
    assert given(**spec, acceptance=[AUC, AUC | {"sample": "y2025"}], headline="main").verdict == "fail"


def test_the_history_follows_the_sample_under_review_under_any_name(project):
    for year in (2024, 2025):
        report = given(
            samples=by_year(year),
            history="past",
            period=str(year),
            acceptance=[{"metric": "auc", "min": 0.9, "sample": f"y{year}"}],
        )
        report.write(f"out{year}", "json")
    assert rows_of(report, "history_trend").where(metric="auc").column("value") == pytest.approx(
        [auc_in(2024), auc_in(2025)]
    )
    assert "acceptance" not in rows_of(report, "history_findings").column("rule")
    changes = Page.of(report)["changes"]
    assert "The verdict for 2025 is ‘Fail’, as it was for 2024" in changes.lead
    assert changes.tables[0].column("Under review") == ["Y2024", "Y2025"]


def ranked(events, others=300):
    """Nearly perfect ranking."""
    return pd.DataFrame(
        {"y": [0] * (others - 1) + [1, 0] + [1] * (events - 1), "pd": np.linspace(0.01, 0.6, others + events)}
    )


@pytest.mark.parametrize(
    ("events", "others", "verdict", "few"),
    [
        (19, 300, "warn", True),
        (300, 19, "warn", True),
        (20, 300, "pass", True),
        (99, 300, "pass", True),
        (100, 100, "pass", False),
    ],
)
def test_few_events_are_flagged_and_very_few_cannot_pass(events, others, verdict, few):
    report = given(ranked(events, others), acceptance=[AUC])
    summary = Page.of(report)["summary"]
    assert (report.verdict, bool(found(report, "few_events"))) == (verdict, few)
    assert summary.tables[0].column("Result") == ["Pass" if verdict == "pass" else "Warning"]
    assert ("too thin for a pass" in summary.verdict) == (verdict == "warn")


def test_very_few_events_under_review_hold_back_a_pass_on_stability_and_spare_no_failure():
    frame = pd.concat([ranked(300).assign(year=2024), ranked(5).assign(year=2025)])
    spec = {"samples": by_year(2025), "diagnostics": {"stability": True}}
    assert given(frame, **spec, acceptance=[{"metric": "psi", "max": 1}]).verdict == "warn"
    assert given(frame, **spec, acceptance=[{"metric": "auc", "min": 1}]).verdict == "fail"
    assert given(frame, **spec).verdict == "no_criteria"


@pytest.mark.parametrize("risks", [np.linspace(0.01, 0.5, 23), np.full(23, 0.1)])
def test_an_interval_of_no_width_is_withheld(risks):
    row = one(given(pd.DataFrame({"y": [0] * 20 + [1] * 3, "pd": risks})), "metrics", metric="auc")
    assert row["value"] in (1, 0.5)
    assert np.isnan([row["low"], row["high"]]).all()


@pytest.mark.parametrize(
    ("change", "criterion", "reason"),
    [
        ({"y": np.nan}, {"metric": "auc"}, "no row there has an outcome yet"),
        ({"y": 0}, {"metric": "auc"}, "all rows there have the same outcome"),
        ({"pd": 0.2}, {"metric": "calibration_slope"}, "the risks are all equal"),
        ({"pd": 0.0}, {"metric": "deviance_loss"}, "an outcome occurred that the model gave no chance"),
        ({}, {"metric": "p_auc_decline"}, "no initial AUC is given"),
    ],
)
def test_a_criterion_without_a_value_is_not_assessed(change, criterion, reason):
    frame = years().assign(**{name: years()[name].mask(years().year == 2025, value) for name, value in change.items()})
    report = given(
        frame,
        samples=by_year(2025),
        diagnostics={"grades": True},
        acceptance=[criterion | {"min": 0.1, "sample": "y2025"}],
    )
    summary = Page.of(report)["summary"]
    assert report.verdict == "fail"
    assert summary.verdict.startswith("Not assessed.")
    assert f"because {reason}" in summary.verdict
    assert summary.tables[0].column("Result") == ["Not assessed"]
    assert "misses" not in summary.text + brief(report)


def test_a_missed_criterion_outweighs_one_that_is_not_assessed():
    frame = years().assign(y=lambda f: f.y.mask(f.year == 2025))
    criteria = [AUC | {"sample": "y2025"}, {"metric": "brier", "max": 0.01, "sample": "main"}]
    verdict = Page.of(given(frame, samples=by_year(2025), acceptance=criteria))["summary"].verdict
    assert verdict.startswith("Fail. The model misses 1 of its 2 criteria: Brier score. The criterion on AUC could not")


def test_no_word_of_ours_contradicts_the_authors_criterion():
    weak, strong = (years().query(f"year == {year}") for year in (2025, 2023))
    assert "poorly" in Page.of(given(weak))["summary"].verdict
    lenient = given(weak, acceptance=[{"metric": "auc", "min": 0.55}])
    assert "poorly" not in Page.of(lenient)["summary"].text + brief(lenient)
    assert found(lenient, "discrimination")[0]["status"] == "note"
    assert "discriminates well" in Page.of(given(strong))["summary"].verdict
    assert "well" not in Page.of(given(strong, acceptance=[{"metric": "auc", "min": 0.95}]))["summary"].verdict


@pytest.mark.parametrize(("bound", "status"), [({"max": 3}, "note"), ({"min": 0.5}, "warn"), ({"max": 1.5}, "warn")])
def test_a_criterion_softens_only_the_finding_that_it_answers(bound, status):
    report = given(years().assign(pd=lambda f: f.pd / 2), acceptance=[{"metric": "observed_expected", **bound}])
    assert found(report, "observed_expected")[0]["status"] == status


def test_no_note_is_shown_while_a_warning_is_left_out():
    samples = {f"part{i}": {"fraction": 0.15} for i in range(5)}
    report = given(years().assign(pd=lambda f: f.pd / 8), samples=samples, profile="credit")
    page = Page.of(report)
    assert "more warnings" in page["summary"].text
    assert "more note" in page["summary"].text
    for name in ("summary", "hosmer_lemeshow"):
        assert {finding.status for finding in page[name].findings} == {"Warning"}


@pytest.mark.parametrize(("factor", "raised"), [(0.4, True), (1, False)])
def test_a_badly_calibrated_challenger_is_a_finding(factor, raised):
    frame = years().query("year == 2024").assign(other=lambda f: f.pd * factor)
    findings = found(given(frame, challengers={"rival": {"predictions": "other"}}), "observed_expected")
    assert [(row["model"], "challenger 'rival'" in row["message"]) for row in findings] == [("rival", True)] * raised


def test_repeated_folds_steady_a_small_samples_headline():
    def spread(**folds):
        runs = (run(people(150), seed=seed, diagnostics={"cross_validation": folds}) for seed in range(8))
        return np.std([metric(report, "auc", "cross_validated") for report in runs])

    assert spread() < spread(repeats=1) / 2
    assert one(run(people(2500), diagnostics={"cross_validation": True}), "folds")["repeats"] == 1


def test_a_crash_in_presenting_leaves_the_verdict(monkeypatch):
    broken = [dataclasses.replace(s, present=lambda _: 1 / 0) if s.name == "models" else s for s in assemble.SECTIONS]
    monkeypatch.setattr(assemble, "SECTIONS", broken)
    report = reportgen.run({"profile": "custom", "model": {"formula": "y ~ z"}, "acceptance": [AUC]}, years())
    files = report.files("html,json")
    assert (report.crashed, json.loads(files["results.json"])["verdict"]) == (["models"], "pass")
    assert b"the report is incomplete" in files["report.html"]


@pytest.mark.parametrize(("risk", "status"), [(0.1, "warn"), (0.002, "note")])
def test_no_event_at_all_is_not_put_down_to_chance_where_many_were_expected(risk, status):
    report = given(pd.DataFrame({"y": [0] * 400, "pd": risk}))
    high = stats.binomtest(0, 400).proportion_ci(method="wilson").high
    assert one(report, "metrics", metric="observed_expected")["high"] == pytest.approx(high / risk)
    assert found(report, "observed_expected")[0]["status"] == status


def test_not_assessed_exits_1_is_printed_so_and_verifies_with_templates_of_its_own(project, invoke):
    years().assign(y=lambda f: f.y.mask(f.year == 2025)).to_csv("years.csv", index=False)
    (project / "house").mkdir()
    (project / "house" / "report.html.j2").write_text('{% extends "base.html.j2" %}')
    (project / "spec.yaml").write_text(
        "profile: custom\ndata: years.csv\nmodel: {formula: y ~ z}\nsamples: {latest: {where: year == 2025}}\n"
        "acceptance: [{metric: auc, min: 0.7}]\ndocument: {templates: house}"
    )
    done = invoke("run", "spec.yaml", "--jobs", 1, "--format", "pdf")
    assert (done.exit_code, "Verdict: not assessed" in done.output, "FAIL" in done.output) == (1, True, False)
    assert invoke("verify", "reports/spec/report.pdf").exit_code == 0

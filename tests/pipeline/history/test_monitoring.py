"""A saved model on later rows, and a history of three periods."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.sections.performance.test_grades import by_band
from tests.sections.validation.test_stability import compared, index, shifts
from tests.support import by_hand, shown
from tests.support.by_hand import Risks, limited
from tests.support.reading_back import printed
from tests.support.runs import people
from tests.support.stored import Run, covers
from tests.support.studies import LATER, MAIN, development, risks


@pytest.fixture(scope="module")
def monitored(tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model.json"
    path.write_bytes(development().report.files("json")["model.json"])
    return Run(LATER, model={"coefficients": str(path)}, diagnostics={"stability": True, "grades": True})


@covers("baseline")
def test_the_baseline_is_the_development_sample(monitored):
    aucs = {"auc": risks("main").auc[0], "cross_validated_auc": risks("cross_validated").auc[0]}
    monitored.holds("baseline", {"observations": len(MAIN), "rate": MAIN.y.mean(), "counts_gaps": True} | aucs)


def test_a_saved_model_keeps_its_bins_and_its_deciles(monitored):
    for name, bins in shifts().items():
        monitored.holds("stability", index(bins), variable=name, reference="baseline")
    monitored.holds("grades", by_band(risks("later"), np.quantile(risks("main").p, np.arange(1, 10) / 10)))


def test_a_saved_models_auc_is_compared_on_risks(monitored):
    now, then = risks("later"), risks("cross_validated").auc[0]
    p_value = stats.norm.cdf(now.auc[0], then, now.auc_error)
    monitored.holds("rating_scale", {"compared_auc": now.auc[0], "initial_auc": then, "p_auc_decline": p_value})
    columns = {"Sample": ["Main"], "AUC on risks": [now.auc[0]], "Initial AUC": [then], "p of a fall": [p_value]}
    shown.assert_shows(monitored.page.table("concentration of the rating scale"), columns)


# The model is refitted in each period, and judged on that period's later rows. In the last, its outcomes are shuffled.

FORMULA = "y ~ age + smoker"
BOUNDS = {"min": 0.58, "warn_min": 0.6}
PERIODS = {f"2025-Q{i + 1}": people(1400 + 100 * i, seed=30 + i) for i in range(3)}
PERIODS["2025-Q3"] = PERIODS["2025-Q3"].assign(y=lambda frame: frame.y.mask(frame.fold > 3, np.roll(frame.y, 1)))


def fit(period):
    return by_hand.glm(FORMULA, PERIODS[period].query("fold <= 3"))


def later(period):
    rows = PERIODS[period].query("fold > 3")
    return Risks(rows.y, fit(period).predict(rows))


@pytest.fixture(scope="module")
def latest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("periods")
    spec = {"model": {"formula": FORMULA}, "samples": {"later": {"where": "fold > 3"}}, "history": str(folder / "past")}
    for seed, (period, frame) in enumerate(PERIODS.items()):
        run = Run(frame, **spec, period=period, seed=seed, acceptance=[{"metric": "auc", **BOUNDS}])
        run.report.write(folder / "report", "json")
    return run


METRICS = {"auc": "AUC", "observed_expected": "Observed/expected", "calibration_slope": "Calibration slope"}


@covers("history")
def test_the_verdict_and_measures_of_each_period(latest):
    assert [later(period).auc[0] > 0.6 for period in PERIODS] == [True, True, False]
    latest.holds("history", {"period": list(PERIODS), "verdict": ["pass", "pass", "fail"], "headline": "later"})
    columns = {title: [later(period).value(name) for period in PERIODS] for name, title in METRICS.items()}
    table = latest.page.table("measures of each period")
    shown.assert_shows(table, {"Period": PERIODS, "Verdict": ["Pass", "Pass", "Fail"]} | columns)


@covers("history_trend")
@pytest.mark.parametrize("metric", METRICS)
def test_the_trend(latest, metric):
    rows = pd.DataFrame({"period": period, **limited(later(period).metrics[metric])} for period in PERIODS)
    bounds = dict.fromkeys(["min", "max", "warn_min", "warn_max"]) | (BOUNDS if metric == "auc" else {})
    latest.holds("history_trend", rows.assign(**bounds, worst=False), metric=metric, sample="later")
    chart = latest.page["changes"].figure("Measures by period").panel(METRICS[metric])
    shown.assert_axes(chart, "Period", "Later sample")
    assert chart.x.ticks == list(PERIODS)
    shown.assert_in_view(chart.mark("dots"), rows.period, rows.value)
    shown.assert_in_view(chart.mark("line"), rows.period, rows.value)
    shown.assert_whiskers(chart.mark("whiskers"), rows.period, rows.low, rows.high)
    if metric == "auc":
        shown.assert_level(chart.mark("guide", "Criterion"), BOUNDS["min"])
        shown.assert_level(chart.mark("guide", "Warning"), BOUNDS["warn_min"])


@covers("history_findings")
def test_a_missed_criterion_is_an_opened_finding(latest):
    latest.holds("history_findings", {"change": "opened", "status": "fail", "subject": "auc"}, rule="acceptance")
    table = latest.page.table("Findings opened and closed")
    assert table.headers == ["Change", "Status", "Finding"]
    assert table.rows[0] == ["Opened", "Fail", printed(later("2025-Q3").auc[0], *BOUNDS.values())]


@covers("history_inputs")
def test_changes_to_the_spec_and_the_data(latest):
    before, now = later("2025-Q2").y, later("2025-Q3").y
    changes = {
        "Spec: seed": (1, 2),
        "Rows (later)": (len(before), len(now)),
        "Events (later)": (before.sum(), now.sum()),
    }
    table = latest.page.table("Changes to the spec and the data")
    for subject, (then, today) in changes.items():
        latest.holds("history_inputs", {"before": str(then), "after": str(today)}, subject=subject)
        assert (table.cell(subject, "Before"), table.cell(subject, "Now")) == (str(then), str(today))


@covers("history_coefficients")
def test_coefficients_that_changed(latest):
    names, before, now = ["(Intercept)", "age", "smoker"], fit("2025-Q2").params, fit("2025-Q3").params
    latest.holds("history_coefficients", {"name": names, "before": before, "after": now})
    columns = {"Coefficient": ["Intercept", "age", "smoker"], "Before": before, "Now": now}
    shown.assert_shows(latest.page.table("Coefficients that changed"), columns)


def test_the_trend_follows_the_sample_under_review_when_its_name_changes(tmp_path):
    periods, values = list(PERIODS)[:2], []
    for period, name in zip(periods, ("spring", "summer"), strict=True):
        spec = {"model": {"formula": FORMULA}, "samples": {name: {"where": "fold > 3"}}, "period": period}
        run = Run(PERIODS[period], **spec, history=str(tmp_path / "past"), diagnostics={"stability": True})
        run.report.write(tmp_path / "report", "json")
        values.append(index(compared(fit(period).fittedvalues.round(13), pd.Series(later(period).p)))["psi"])
    run.holds("history_trend", {"value": values}, metric="psi")
    assert run.page.table("measures of each period").column("Under review") == ["Spring", "Summer"]
    chart = run.page["changes"].figures[0].panel("PSI of the risk")
    shown.assert_axes(chart, "Period", "Under review")
    shown.assert_in_view(chart.mark("dots"), periods, values)
    shown.assert_level(chart.mark("guide", "Moderate shift"), 0.1)


def test_a_finding_changes_and_is_closed(tmp_path):
    spec = {"model": {"formula": FORMULA}, "history": str(tmp_path / "past")}
    steps = {"2023": ({"min": 0.9}, None), "2024": ({"warn_min": 0.9}, "changed"), "2025": ({"min": 0.5}, "closed")}
    for period, (bounds, change) in steps.items():
        run = Run(MAIN, **spec, period=period, acceptance=[{"metric": "auc", **bounds}])
        run.report.write(tmp_path / "report", "json")
        if change:
            run.holds("history_findings", {"change": change, "status": "warn"}, rule="acceptance")
            assert run.page.table("Findings opened and closed").rows[0][:2] == [change.title(), "Warning"]


@pytest.mark.parametrize("step", [1, -1])
def test_criteria_on_one_measure_share_a_trend_with_the_tightest_bounds(tmp_path, step):
    tightest = {"min": 0.55, "warn_min": 0.6, "warn_max": 0.8, "max": 0.85}
    criteria = [
        {"metric": "auc", "min": 0.55, "warn_min": 0.57, "warn_max": 0.8, "max": 0.95},
        {"metric": "auc", "min": 0.5, "warn_min": 0.6, "warn_max": 0.83, "max": 0.85},
        {"metric": "auc", "min": 0.4},
    ]
    spec = {"model": {"formula": FORMULA}, "history": str(tmp_path / "past"), "acceptance": criteria[::step]}
    for period in ("2024", "2025"):
        run = Run(MAIN, **spec, period=period)
        run.report.write(tmp_path / "report", "json")
    run.holds("history_trend", {"period": ["2024", "2025"], **tightest}, metric="auc")
    chart = run.page["changes"].figure("Measures by period").panel("AUC")
    levels = sorted(guide.y[0] for guide in chart.marks("guide"))
    assert levels == pytest.approx(sorted(tightest.values()), abs=0.003)

"""Measures of each sample, ranking, and what follows from acting on a threshold."""

import numpy as np
import pandas as pd
import pytest

from tests.sections.performance.accuracy import accuracy_of, net_benefits_of
from tests.support import by_hand, shown
from tests.support.by_hand import Risks, limited
from tests.support.stored import Run, covers
from tests.support.studies import (
    EVALUATIONS,
    FORMULAS,
    LOW_THRESHOLDS,
    SAMPLES,
    SCORED,
    THRESHOLDS,
    UNDERSAMPLED,
    development,
    risks,
    scorecard,
    undersampled,
    undersampled_risks,
)

POINTS = Risks(SCORED.y, -SCORED.points)


def holds_metrics(run, measures, **where):
    assert sorted(run.rows("metrics", **where).metric) == sorted(measures)
    for metric, estimate in measures.items():
        expected = {"value": estimate[0]} if metric == "ici" else limited(estimate)  # tests/evaluation has its limits
        # Undersampled rows get n/(n - 1) once, and by hand within each outcome.
        is_rough = run is undersampled() and metric in ("brier", "scaled_brier", "nagelkerke")
        run.holds("metrics", expected, tolerance=1e-3 if is_rough else 1e-6, metric=metric, **where)


@covers("metrics")
def test_measures():
    for model, sample in EVALUATIONS:
        own = risks(sample, model)
        holds_metrics(development(), own.metrics | accuracy_of(own), model=model, sample=sample)
    holds_metrics(undersampled(), undersampled_risks().metrics | accuracy_of(undersampled_risks()))
    holds_metrics(scorecard(), POINTS.ranking_metrics)


@covers("evaluations")
def test_the_rows_that_each_model_is_measured_on():
    roles = {"main": "fitted", "cross_validated": "out_of_fold", "later": "new"}
    for model, sample in EVALUATIONS:
        y = risks(sample, model).y
        expected = {"role": roles[sample], "rows": len(y), "events": y.sum(), "both_outcomes": True, "few_risks": False}
        development().holds("evaluations", expected, model=model, sample=sample)


def test_the_table_of_discrimination():
    own = [risks(sample) for sample in SAMPLES]
    columns = {
        "Sample": SAMPLES.values(),
        "Rows": [len(each.y) for each in own],
        "Events": [each.y.sum() for each in own],
        "AUC (95% CI)": [each.metrics["auc"] for each in own],
        "Gini (95% CI)": [each.metrics["gini"] for each in own],
        "KS": [each.metrics["ks"] for each in own],
    }
    shown.assert_shows(development().page.table("Discrimination in each sample"), columns)


def holds_corners(run, table, curve, **where):
    """The stored corners lie on the whole curve, from end to end and without a long gap."""
    along = run.rows(table, **where).eval("x + y")
    x, y = curve
    run.holds(table, {"x": np.interp(along, x + y, x), "y": np.interp(along, x + y, y)}, **where)
    assert along.iloc[[0, -1]].tolist() == pytest.approx([0, 2])
    assert along.diff().max() < 0.02 + np.diff(x + y).max()


@covers("roc_curve")
def test_roc_curves():
    for model, sample in EVALUATIONS:
        holds_corners(development(), "roc_curve", risks(sample, model).roc, model=model, sample=sample)
    holds_corners(scorecard(), "roc_curve", POINTS.roc)


def assert_roc(chart, curves):
    shown.assert_axes(chart, "1 − specificity", "Sensitivity")
    shown.assert_diagonal(chart)
    assert chart.x_limits == pytest.approx((0, 1), abs=0.002)
    assert len(chart.marks("line")) == len(curves)
    for label, own in curves.items():
        assert chart.mark("line", label).follows(*own.roc)


def test_the_roc_chart_has_each_sample_under_its_name():
    chart = development().page["discrimination"].figure("ROC curve").panel("ROC curve")
    assert_roc(chart, {label: risks(sample) for sample, label in SAMPLES.items()})


def safer_points_histogram():
    bins = by_hand.histogram(POINTS.y, POINTS.p)
    return bins.assign(**{"from": -bins["from"], "to": -bins["to"]})


@covers("risk_histogram")
def test_histograms_of_risk():
    for model, sample in EVALUATIONS[:3]:
        own = risks(sample, model)
        development().holds("risk_histogram", by_hand.histogram(own.y, own.p), model=model, sample=sample)
    scorecard().holds("risk_histogram", safer_points_histogram())


def assert_by_outcome(chart, label, bins):
    shown.assert_axes(chart, label, "Share of rows")
    shown.assert_steps(chart.mark("area", "No event"), by_hand.edges(bins), bins.share_of_others)
    shown.assert_steps(chart.mark("line", "Event"), by_hand.edges(bins), bins.share_of_events)


def test_the_spread_of_risks_by_outcome():
    chart = development().page["discrimination"].figure("are spread (later sample)").panel("By outcome")
    assert_by_outcome(chart, "Predicted risk", by_hand.histogram(risks("later").y, risks("later").p))
    assert chart.x.percent
    assert chart.y.percent


def test_points_are_drawn_as_points():
    figure = scorecard().page["discrimination"].figure("are spread")
    assert_roc(figure.panel("ROC curve"), {"Main": POINTS})
    assert_by_outcome(figure.panel("By outcome"), "Score", safer_points_histogram())
    assert not figure.panel("By outcome").x.percent


@covers("cap_curve")
def test_cap_curves():
    for sample in SAMPLES:
        holds_corners(development(), "cap_curve", risks(sample).cap, sample=sample)
    holds_corners(undersampled(), "cap_curve", undersampled_risks().cap)
    holds_corners(scorecard(), "cap_curve", POINTS.cap)


def assert_cap(chart, judged, curves):
    shown.assert_axes(chart, "Share of rows, riskiest first", "Share of events")
    shown.assert_diagonal(chart)
    shown.assert_in_view(chart.mark("line", "Perfect model"), [0, judged.mean(judged.y), 1], [0, 1, 1])
    for label, own in curves.items():
        assert chart.mark("line", label).follows(*own.cap)


def test_the_cap_chart():
    chart = development().page["gains"].figures[0].panel("CAP curve")
    assert_cap(chart, risks("later"), {label: risks(sample) for sample, label in SAMPLES.items()})


def test_the_cap_chart_speaks_of_the_population():
    chart = undersampled().page["gains"].figures[0].panel("CAP curve")
    assert_cap(chart, undersampled_risks(), {"Main": undersampled_risks()})


def classification(own, thresholds):
    return pd.DataFrame(map(own.classification, thresholds))


@covers("classification")
def test_classification():
    for sample in SAMPLES:
        development().holds("classification", classification(risks(sample), THRESHOLDS), sample=sample)
    undersampled().holds("classification", classification(undersampled_risks(), LOW_THRESHOLDS))
    scorecard().holds("classification", classification(POINTS, [-600, -550]).assign(threshold=[600, 550]))


def test_default_thresholds_are_round_quantiles_of_the_risk():
    run = Run(
        UNDERSAMPLED, outcome={"column": "y"}, model={"predictions": "risk"}, diagnostics={"classification": True}
    )
    thresholds = [float(f"{value:.2g}") for value in UNDERSAMPLED.risk.quantile([0.25, 0.5, 0.75, 0.9, 0.95])]
    run.holds("classification", classification(Risks(UNDERSAMPLED.y, UNDERSAMPLED.risk), thresholds))


def assert_classification(table, rows):
    columns = {"Threshold": rows.threshold, "Flagged": 100 * rows.flagged}
    for header in ("Sensitivity", "Specificity", "PPV", "NPV"):
        name = header.lower()
        columns[header] = shown.cells(rows, name, f"{name}_low", f"{name}_high", times=100)
    shown.assert_shows(table, columns)


def test_the_tables_of_classification():
    page = development().page
    assert_classification(page["classification"].table("(later sample)"), classification(risks("later"), THRESHOLDS))
    for sample in ("main", "cross_validated"):
        table = page["details"].table("Classification at each threshold").group(SAMPLES[sample])
        assert_classification(table, classification(risks(sample), THRESHOLDS))
    by_points = classification(POINTS, [-600, -550]).assign(threshold=[600, 550])
    assert_classification(scorecard().page.table("Classification at each threshold"), by_points)


CURVE = np.linspace(0, THRESHOLDS[-1], 51)[1:]


@covers("net_benefit", "decision_curve")
def test_net_benefit():
    for model, sample in EVALUATIONS:
        own = risks(sample, model)
        development().holds("net_benefit", net_benefits_of(own, THRESHOLDS), model=model, sample=sample)
        development().holds("decision_curve", own.net_benefit(CURVE), model=model, sample=sample)
    undersampled().holds("net_benefit", undersampled_risks().net_benefit(LOW_THRESHOLDS))
    undersampled().holds("net_benefit", net_benefits_of(undersampled_risks(), LOW_THRESHOLDS), tolerance=1e-3)


def test_the_table_of_net_benefit():
    rows = net_benefits_of(risks("later"), THRESHOLDS)
    assert rows.treat_all.min() < 0 < rows.treat_all.max()
    columns = {
        "Threshold": THRESHOLDS,
        "Acting on the model (95% CI)": shown.cells(rows, "net_benefit", "low", "high", times=100),
        "Acting on everyone": 100 * rows.treat_all,
        "Gain over everyone or no one": 100 * (rows.net_benefit - rows.treat_all.clip(lower=0)),
    }
    shown.assert_shows(development().page.table("for each 100 rows (later sample)"), columns)


@pytest.mark.parametrize("sample", SAMPLES)
def test_the_decision_curves(sample):
    chart = development().page["decision_curve"].figure("Net benefit").panel(SAMPLES[sample])
    shown.assert_axes(chart, "Threshold risk", "Net benefit")
    shown.assert_level(chart.mark("guide", "No one"), 0)
    shown.assert_lands(chart.mark("line", "Everyone"), CURVE, risks(sample).net_benefit(CURVE).treat_all)
    best = risks(sample).net_benefit(CURVE).net_benefit.max()
    top, foot = chart.y.value([chart.window[0][1], chart.window[1][1]])
    assert -best / 2 < foot < 0 < best < top < 1.5 * best
    for model in FORMULAS:
        benefit = risks(sample, model).net_benefit(CURVE).net_benefit
        shown.assert_lands(chart.mark("line", model.title()), CURVE, benefit)

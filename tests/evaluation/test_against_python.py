"""Figures that R's stored answers do not cover, worked out again with SciPy, pandas and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats
from sklearn.metrics import log_loss, recall_score

from tests.support.runs import metric, one, people, run

SCORED = people().assign(risk=lambda frame: frame.age / 100)


def given(data=None, **diagnostics):
    return run(SCORED, None, {"predictions": "risk"}, data, outcome={"column": "y"}, diagnostics=diagnostics)


def test_bic_counts_people_when_equal_rows_are_merged():
    frame = people(6000)
    counts = frame.value_counts(["y", "smoker", "plan"]).reset_index()
    report = run(counts, "y ~ smoker + plan", {"select": "backward", "criterion": "bic"}, {"weights": "count"})
    deviance = 2 * log_loss(frame.y, frame.groupby("smoker").y.transform("mean"), normalize=False)
    assert one(report, "selection", term="plan")["bic"] == pytest.approx(deviance + 2 * np.log(6000))
    fit = one(report, "fit")
    assert fit["bic"] == pytest.approx(fit["deviance"] + 4 * np.log(6000))


def test_a_risk_on_the_threshold_is_flagged():
    row = one(given(classification={"thresholds": [0.7]}), "classification")
    assert row["sensitivity"] == pytest.approx(recall_score(SCORED.y, SCORED.age >= 70))
    assert row["specificity"] == pytest.approx(recall_score(1 - SCORED.y, SCORED.age < 70))


def test_calibration_in_the_large_allows_for_undersampling():
    offset = special.logit(SCORED.risk) + special.logit(SCORED.y.mean()) - special.logit(0.05)
    intercept = optimize.brentq(lambda a: (SCORED.y - special.expit(a + offset)).sum(), -9, 9)
    assert metric(given({"population_rate": 0.05}), "calibration_in_the_large") == pytest.approx(intercept)


def test_the_interval_of_observed_to_expected_is_that_of_debray_2017():
    row = one(given(), "metrics", metric="observed_expected")
    margin = stats.norm.ppf(0.975) * np.sqrt((1 - SCORED.y.mean()) / SCORED.y.sum())
    assert [row["low"], row["high"]] == pytest.approx(SCORED.y.sum() / SCORED.risk.sum() * np.exp([-margin, margin]))


def test_a_reversal_of_grades_is_fishers_test():
    frame = pd.DataFrame({"risk": [0.05, 0.05, 0.1, 0.1], "y": [1, 0, 1, 0], "n": [14, 186, 4, 146]})
    spec = {"outcome": {"column": "y"}, "diagnostics": {"grades": {"edges": [0.07]}}}
    report = run(frame, None, {"predictions": "risk"}, {"weights": "n"}, **spec)
    (finding,) = (finding for finding in report.findings if finding["rule"] == "grade_order")
    assert finding["value"] == pytest.approx(stats.fisher_exact([[4, 146], [14, 186]], alternative="less").pvalue)


def test_lift_is_the_deciles_rate_over_the_overall_rate():
    rates = SCORED.y.groupby(pd.qcut(SCORED.age, 10), observed=True).mean()
    assert given(gains=True).tables["lift"].lift.tolist() == pytest.approx((rates / SCORED.y.mean()).tolist()[::-1])


def test_the_band_of_chance_holds_95_percent_of_a_groups_rates():
    row = one(given(calibration=True), "calibration_groups", group=5)
    error = stats.binom.std(row["rows"], row["predicted"]) / row["rows"]
    assert (row["chance_low"], row["chance_high"]) == pytest.approx(stats.norm.interval(0.95, row["predicted"], error))


def test_a_binned_residual_is_observed_less_predicted():
    report = run(diagnostics={"residuals": True})
    bins, risks = report.tables["binned_residuals"], report.risks()
    means = (people().y - risks).groupby(pd.qcut(risks, len(bins)), observed=True).mean()
    assert bins.residual.tolist() == pytest.approx(means.tolist())


def test_the_anticipated_r2_is_shrunk_as_by_van_houwelingen():
    report, y = run(diagnostics={"sample_size": True}), people().y
    gain = 2 * (log_loss(y, np.full(600, y.mean()), normalize=False) - log_loss(y, report.risks(), normalize=False))
    assert one(report, "sample_size", test="shrinkage")["r2"] == pytest.approx(-np.expm1(-gain / 600) * (1 - 5 / gain))

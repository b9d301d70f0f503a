"""Gaps, penalties, selection, counts and quantile outcomes under sampling weights, against R."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support.runs import TESTS, estimates, metric, one, rows_of, run
from tests.support.small_survey import DESIGN, survey

R = json.loads((TESTS / "reference" / "survey_fits.json").read_text())
SURVEY = survey()
WEIGHTED = {"sampling_weights": "w"}
COUNTS = "cbind(events, trials - events) ~ age + smoker"
CANDIDATES = "y ~ age + dose + smoker + noise"


@pytest.mark.parametrize(
    ("case", "formula", "data"),
    [
        ("gaps", "y ~ patchy + smoker", DESIGN),
        ("imputed", "y ~ patchy + smoker", DESIGN | {"impute": {"patchy": "median"}}),
        ("filtered", "y ~ age + smoker", DESIGN | {"filter": "block > 2 | area == 'east'"}),
        ("spline", "y ~ ns(age, 3)", DESIGN),
        ("counts_in_clusters", COUNTS, DESIGN),
        ("counts_as_people", COUNTS, WEIGHTED),
        ("counts_as_units", COUNTS, WEIGHTED | {"cluster": "record"}),
    ],
)
def test_estimates_and_errors_are_those_of_svyglm(case, formula, data):
    coefficients = rows_of(run(SURVEY, formula, data=data), "coefficients")
    assert coefficients.column("estimate") == pytest.approx(R[case]["estimates"], rel=1e-6)
    assert coefficients.column("std_error") == pytest.approx(R[case]["errors"], rel=1e-6)


def test_counts_are_of_the_people_seen():
    counted = one(run(SURVEY, COUNTS, data=DESIGN), "samples", sample="main")
    assert (counted["rows"], counted["events"]) == (SURVEY.trials.sum(), SURVEY.events.sum())


def test_a_term_that_the_others_determine_has_no_test():
    frame = SURVEY.assign(twin=2 * SURVEY.age)
    report = run(frame, "y ~ age + twin", {"penalty": "firth"}, DESIGN, diagnostics={"term_tests": True})
    assert np.isnan(one(report, "term_tests", term="twin")["p_value"])


@pytest.mark.parametrize("penalty", ["lasso", "ridge"])
def test_a_penalised_fit_is_glmnets_with_weights(penalty):
    report = run(SURVEY, CANDIDATES, {"penalty": penalty, "lambda": 0.02}, DESIGN)
    assert list(estimates(report).values()) == pytest.approx(R[penalty], abs=1e-6)


def test_lambda_is_chosen_for_the_population():
    """A predictor foretells the outcome only among rows that stand for hardly anyone."""
    frame = SURVEY.assign(noise=SURVEY.noise.mask(SURVEY.plan != "Basic", 4 * SURVEY.y - 2))
    frame["w"] = np.where(frame.plan == "Basic", 1000, 1)
    model = {"penalty": "lasso", "lambda": "1se"}
    assert estimates(run(frame, "y ~ noise", model))["noise"] > 0.5
    assert estimates(run(frame, "y ~ noise", model, WEIGHTED))["noise"] == 0


@pytest.mark.parametrize("model", [{"penalty": "lasso"}, {"penalty": "firth"}, {"select": "both"}])
def test_the_unit_of_the_weights_changes_no_choice(model):
    first, second = (run(SURVEY.assign(w=SURVEY.w * unit), CANDIDATES, model, DESIGN) for unit in (1, 1000))
    assert estimates(first) == pytest.approx(estimates(second))


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_selection_is_not_misled_by_copies_in_a_cluster(criterion):
    formula, model = CANDIDATES + " + area + fold", {"select": "backward", "criterion": criterion}
    copies = pd.concat([SURVEY] * 20)
    once = estimates(run(SURVEY, formula, model))
    assert estimates(run(copies, formula, model, {"cluster": "record"})) == pytest.approx(once)
    assert len(estimates(run(copies, formula, model))) > len(once)


def test_selection_is_not_misled_by_uneven_weights():
    """AIC admits one useless term in six. Taken as frequencies, these weights would admit over half."""
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.normal(size=(2000, 30))).add_prefix("x")
    frame = noise.assign(y=rng.binomial(1, 0.4, 2000), w=np.where(np.arange(2000) % 8, 1, 100))
    report = run(frame, "y ~ .", {"select": "backward"}, WEIGHTED)
    assert len(estimates(report)) - 1 <= stats.binom.ppf(0.99, 30, 1 / 6)


def test_a_fold_is_scored_by_the_weighted_model_of_the_other_folds():
    frame = SURVEY.assign(half=SURVEY.block % 2)
    risks = pd.Series(np.nan, frame.index)
    for half in (0, 1):
        held_out = run(frame, CANDIDATES, data=DESIGN, samples={"out": {"where": f"half == {half}"}})
        risks.update(held_out.risks("out"))
    report = run(frame, CANDIDATES, data=DESIGN, diagnostics={"cross_validation": {"fold_column": "half"}})
    brier = np.average((frame.y - risks) ** 2, weights=frame.w)
    assert metric(report, "brier", "cross_validated") == pytest.approx(brier)


def limit(method, formula="dose ~ age", frame=SURVEY, data=DESIGN):
    outcome = {"below_quantile": {"formula": formula, "quantile": 0.2, "method": method}}
    return run(frame, "low ~ smoker", data=data, outcome=outcome).study.built.limit


def test_a_quantile_about_the_mean_is_the_populations():
    residual, normal = limit("residual"), limit("normal")
    assert residual.coefficients == normal.coefficients == pytest.approx(R["mean_line"])
    assert residual.shift == pytest.approx(R["residual_quantile"], abs=0.005)  # R does not interpolate
    assert normal.shift == pytest.approx(stats.norm.ppf(0.2) * R["residual_sd"], rel=1e-3)


def test_a_quantile_regression_is_quantregs_with_weights():
    assert limit("quantile_regression").coefficients == pytest.approx(R["quantile_line"])


def test_the_quantile_of_an_oversampled_stratum_is_as_good_as_the_others():
    assert limit("stratified", "dose ~ plan").strata == pytest.approx(R["quantile_by_plan"], abs=0.011)


def test_weights_that_are_equal_within_each_stratum_leave_its_quantile_alone():
    frame = SURVEY.assign(w=SURVEY.plan.map({"Basic": 7.3, "None": 110, "Plus": 0.3}))
    expected = frame.groupby("plan").dose.quantile(0.2).to_dict()
    assert limit("stratified", "dose ~ plan", frame).strata == pytest.approx(expected)

"""Fits that go wrong, given models, saved models, samples and the population rate."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from tests.support.runs import FORMULA, TESTS, estimates, found, metric, one, people, refusal, rows_of, run

GIVEN = {"(Intercept)": -3, "age": 0.03, "dose": 0.3, "smoker": 0.7, "planNone": 0.5, "planPlus": 0}


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "loglog", "cauchit"])
@pytest.mark.parametrize("marker", ["y * (noise > 1)", "y + dose / 100", "(1 - y) * (noise > 2)"])
def test_separation_is_named_and_inference_withheld(link, marker):
    report = run(None, "y ~ age + marker + plan", {"links": [link]}, {"derive": {"marker": marker}})
    assert (report.verdict, one(report, "fit")["status"]) == ("fail", "separated")
    assert found(report, "separation")[0]["subject"] == "marker"
    assert report.tables["coefficients"].p_value.isna().all()


def test_extreme_risks_are_not_separation():
    frame = people().assign(dose=lambda f: np.where((f.y == 1) & (f.noise > 1.5), 500, f.dose))
    assert one(run(frame), "fit")["status"] == "ok"


def test_firth_is_finite_under_separation_and_has_profile_intervals():
    spec = {"model": {"penalty": "firth"}, "diagnostics": {"coefficients": {"interval": "profile"}}}
    row = one(
        run(None, "y ~ marker", data={"derive": {"marker": "y * (noise > 1)"}}, **spec), "coefficients", name="marker"
    )
    counts = pd.crosstab(people().y * (people().noise > 1), people().y).to_numpy() + 0.5
    assert row["estimate"] == pytest.approx(np.log(counts[0, 0] * counts[1, 1] / counts[0, 1] / counts[1, 0]))
    assert 0 < row["estimate"] - row["low"] < row["high"] - row["estimate"]


def test_an_aliased_column_is_dropped_and_named():
    report = run(None, f"{FORMULA} + months", data={"derive": {"months": "12 * age + 3"}})
    assert found(report, "aliased")[0]["subject"] == "months"
    assert estimates(report) == pytest.approx(estimates(run()) | {"months": np.nan}, nan_ok=True)


def test_the_log_link_reports_its_boundary_and_stops_no_other_link():
    frame = people().assign(y=lambda f: np.where(f.age > 70, 1, f.y))
    report = run(frame, "y ~ age", {"links": ["logit", "log"]})
    assert rows_of(report, "fit").column("status") == ["ok", "boundary"]
    assert report.verdict == "no_criteria"


def test_identity_risks_outside_zero_to_one_are_counted():
    report = run(None, "y ~ age * dose * plan * smoker", {"links": ["identity"]})
    outside = ((report.risks() < 0) | (report.risks() > 1)).sum()
    assert f"{outside} rows" in found(report, "risks_outside")[0]["message"]
    assert np.isnan(metric(report, "deviance_loss"))


def test_few_distinct_risks_spend_their_parameters():
    row = one(run(None, "y ~ smoker + plan"), "hosmer_lemeshow", g=10)
    assert (row["groups"], row["df"]) == (6, 2)
    assert np.isnan(one(run(None, "y ~ smoker"), "hosmer_lemeshow", g=10)["p_value"])


def test_given_coefficients_are_scored_as_they_stand():
    frame, report = people(), run(model={"coefficients": GIVEN})
    eta = -3 + 0.03 * frame.age + 0.3 * frame.dose + 0.7 * frame.smoker + 0.5 * (frame.plan == "None")
    assert report.risks().to_numpy() == pytest.approx(1 / (1 + np.exp(-eta)))
    assert one(report, "hosmer_lemeshow", g=10)["df"] == 10


@pytest.mark.parametrize(
    ("formula", "coefficients", "says"),
    [
        (FORMULA, {k: v for k, v in GIVEN.items() if k != "smoker"}, "smoker"),
        (FORMULA, GIVEN | {"planGold": 1}, "planGold"),
        ("y ~ ns(age, df = 2)", {"(Intercept)": 0}, "knots"),
        ("y ~ scale(age)", {"(Intercept)": 0, "scale(age)": 1}, "centre"),
    ],
)
def test_coefficients_that_do_not_fit_the_formula_are_refused(formula, coefficients, says):
    assert says in refusal(None, formula, {"coefficients": coefficients})


def test_predictions_and_scores():
    frame = people().assign(risk=lambda f: f.age / 100, points=lambda f: 900 - 3 * f.age)
    risks = run(frame, None, {"predictions": "risk"}, outcome={"column": "y"})
    score = run(frame, None, {"score": {"column": "points", "higher": "safer"}}, outcome={"column": "y"})
    assert metric(risks, "brier") == pytest.approx(brier_score_loss(frame.y, frame.risk))
    assert metric(score, "auc") == metric(risks, "auc") == pytest.approx(roc_auc_score(frame.y, frame.risk))
    assert "between 0 and 1" in refusal(frame, None, {"predictions": "age"}, outcome={"column": "y"})


def test_a_saved_model_reproduces_its_risks_on_other_files(project):
    frame = people().assign(dose=lambda f: f.dose.mask(f.noise > 1), y=lambda f: f.y.map({0: "good", 1: "bad"}))
    data = {
        "derive": {"load": "scale(dose) * smoker"},
        "impute": {"dose": "median", "load": 0},
        "categorical": {"plan": {"reference": "Plus"}},
    }
    formula = "y ~ ns(age, 3) + poly(noise, 2) + log(dose) + load + plan + as.numeric(area) + offset(visits / 9)"
    first = run(frame, formula, {"links": ["probit"]}, data, outcome={"event": "bad"})
    first.write("first", "json")
    part = frame[(frame.age > 50) & (frame.area != "east") & (frame.plan != "Plus")]
    part.assign(plan=part.plan.str.upper()).to_csv("part.csv", index=False)
    later = run(
        None,
        None,
        {"coefficients": "first/model.json"},
        {"path": "part.csv"},
        diagnostics={"stability": True, "grades": True},
    )
    assert later.risks().to_numpy() == pytest.approx(first.risks()[part.index].to_numpy(), rel=1e-12)
    assert one(later, "stability", variable="age")["psi"] > 1
    assert one(later, "rating_scale")["initial_auc"] == metric(first, "auc")
    assert later.files("json")["model.json"] == Path("first/model.json").read_bytes()


def test_a_saved_model_monitors_rows_without_outcomes(project):
    run().write("first", "json")
    report = run(people(seed=1).drop(columns="y"), None, {"coefficients": "first/model.json"}, profile="credit")
    assert 0 < one(report, "stability", variable="(risk)")["psi"] < 0.1
    assert found(report, "no_outcome")
    assert report.files("html")


def test_a_saved_quantile_outcome_is_applied_unchanged(project):
    first = run(None, "low ~ noise", outcome={"below_quantile": {"formula": "dose ~ ns(age, 2)"}})
    first.write("first", "json")
    heavier = people().assign(dose=lambda f: f.dose + 0.1)
    same, fewer = (run(each, None, {"coefficients": "first/model.json"}) for each in (people(), heavier))
    assert one(first, "samples")["events"] == one(same, "samples")["events"] > one(fewer, "samples")["events"]


def test_files_of_format_1_still_open(invoke):
    stored = TESTS / "stored"
    report = run(people(), None, {"coefficients": str(stored / "model.json")})
    (auc,) = [
        row for row in json.loads((stored / "results.json").read_text())["tables"]["metrics"] if row["metric"] == "auc"
    ]
    assert metric(report, "auc") == pytest.approx(auc["value"])
    assert invoke("diff", stored, stored).exit_code == 0


@pytest.mark.parametrize(
    ("content", "says"), [('{"format": 3}', "later"), ("[", "model.json"), ('{"format": 1}', "outcome")]
)
def test_a_broken_saved_model_is_refused(project, content, says):
    Path("model.json").write_text(content)
    assert says in refusal(None, None, {"coefficients": "model.json"})


def test_every_row_is_counted_once():
    frame = people().assign(dose=lambda f: f.dose.mask(f.noise > 1), age=lambda f: f.age.mask(f.noise < -2))
    samples = {"north": {"where": 'area == "north"'}, "holdout": {"fraction": 0.25}}
    report = run(frame, data={"filter": "age >= 30"}, samples=samples)
    flow = report.tables["flow"].query("sample == 'main'")
    assert flow.reason.tolist() == ["source", "filter", "condition", "sample", "missing", "sample", "analysed"]
    assert flow.rows.iloc[1:].sum() == len(frame)
    rows = [set(report.risks(name).index) for name in ("main", *samples)]
    assert sum(map(len, rows)) == len(set.union(*rows)) == ((frame.age >= 30) & frame.dose.notna()).sum()
    assert estimates(report) == pytest.approx(estimates(run(frame.iloc[sorted(rows[0])])))


def test_rows_lost_with_another_event_rate_are_flagged():
    assert found(run(people().assign(dose=lambda f: f.dose.mask((f.y == 1) & (f.noise > 0)))), "dropped_event_rate")


def test_a_formula_that_provides_for_gaps_keeps_the_rows():
    frame = people().assign(dose=lambda f: f.dose.mask(f.noise > 1))
    assert one(run(frame, "y ~ ifelse(is.na(dose), 0, dose) + is.na(dose)"), "samples")["rows"] == len(frame)


def test_an_unseen_level_leaves_a_sample_but_not_a_fold():
    frame = people()
    frame.loc[frame.query("fold == 1").index[:12], "plan"] = "Trial"
    apart = run(frame, samples={"first": {"where": "fold == 1"}})
    assert "Trial" in found(apart, "unseen_level")[0]["message"]
    assert one(apart, "samples", sample="first")["rows"] == (frame.fold == 1).sum() - 12
    folded = run(frame, diagnostics={"cross_validation": {"fold_column": "fold"}})
    assert one(folded, "refits")["unseen"] == 12
    assert one(folded, "evaluations", sample="cross_validated")["rows"] == len(frame)


def test_a_challenger_with_gaps_is_compared_on_shared_rows():
    frame = people().assign(noise=lambda f: f.noise.mask(f.fold == 1))
    report = run(frame, challengers={"more": {"formula": f"{FORMULA} + noise"}}, diagnostics={"comparison": True})
    shared = frame.noise.notna()
    assert one(report, "samples")["rows"] == len(frame)
    assert one(report, "comparison", model="primary")["auc"] == pytest.approx(
        roc_auc_score(frame.y[shared], report.risks()[shared])
    )
    assert not rows_of(report, "nested_tests")


def test_models_that_are_not_nested_get_no_likelihood_ratio_test():
    report = run(
        None, "y ~ age", challengers={"other": {"formula": "y ~ log(age) + dose"}}, diagnostics={"comparison": True}
    )
    assert rows_of(report, "auc_tests")
    assert not rows_of(report, "nested_tests")


def test_a_population_rate_undoes_undersampling():
    frame = people().assign(risk=lambda f: f.age / 1000)
    population = pd.concat([frame, *[frame.query("y == 0")] * 4])
    spec = {
        "outcome": {"column": "y"},
        "diagnostics": {"classification": {"thresholds": [0.05]}, "decision_curve": {"thresholds": [0.05]}},
    }
    whole = run(population, None, {"predictions": "risk"}, **spec)
    seen = run(frame, None, {"predictions": "risk"}, {"population_rate": population.y.mean()}, **spec)
    for name in ("brier", "observed_expected", "deviance_loss", "auc"):
        assert metric(seen, name) == pytest.approx(metric(whole, name))
    assert one(seen, "net_benefit")["net_benefit"] == pytest.approx(one(whole, "net_benefit")["net_benefit"])
    assert one(seen, "classification")["ppv"] == pytest.approx(one(whole, "classification")["ppv"])
    assert one(seen, "classification")["ppv_high"] > one(whole, "classification")["ppv_high"]
    fitted = run(frame, "y ~ smoker", data={"population_rate": population.y.mean()})
    assert sorted(fitted.risks().unique()) == pytest.approx(sorted(population.groupby("smoker").y.mean()))


def test_the_bootstrap_sees_through_selection_among_noise():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(150, 12))).add_prefix("x").assign(y=rng.binomial(1, 0.5, 150))
    report = run(frame, "y ~ .", {"select": "backward"}, diagnostics={"bootstrap": {"resamples": 60}})
    assert metric(report, "auc") - metric(report, "auc", "optimism_corrected") > 0.08
    assert metric(report, "brier", "optimism_corrected") > metric(report, "brier")
    assert report.tables["selection_frequency"].share.between(0.05, 0.95).all()


def test_repeats_average_each_repeats_measure():
    first, both = (run(diagnostics={"cross_validation": {"repeats": count}}) for count in (1, 2))
    second = both.study.out_of_fold["primary"].repeats[1]
    mean = (metric(first, "auc", "cross_validated") + roc_auc_score(second.y, second.risks)) / 2
    assert metric(both, "auc", "cross_validated") == pytest.approx(mean)


def test_lambda_is_the_lowest_loss_or_within_one_error_of_it():
    report = run(None, "y ~ . - family - fold", {"penalty": "lasso", "lambda": "1se"})
    path, best = report.tables["penalty_path"], report.tables["penalty_path"].y.idxmin()
    assert one(report, "penalty", rule="min")["lambda"] == path.x[best]
    assert one(report, "penalty", used=True)["lambda"] == path.x[path.y <= path.high[best]].max()


def test_given_folds_may_not_split_a_cluster():
    assert "more than one fold" in refusal(
        data={"cluster": "family"}, diagnostics={"cross_validation": {"fold_column": "fold"}}
    )


def test_migration_counts_moves_between_grades():
    frame = people().assign(
        risk=lambda f: f.age / 100,
        now=lambda f: np.where(f.age > 50, "B", "A"),
        then=lambda f: np.where(f.age > 60, "B", "A"),
    )
    report = run(
        frame,
        None,
        {"predictions": "risk"},
        outcome={"column": "y"},
        diagnostics={"grades": {"column": "now", "previous": "then"}},
    )
    assert one(report, "migration", move="riskier")["rows"] == frame.age.between(51, 60).sum()


def test_to_statsmodels_gives_the_same_fit():
    report = run()
    assert report.to_statsmodels().params.to_dict() == pytest.approx(estimates(report))


def test_an_order_of_levels_holds_in_a_file_that_has_none(project):
    frame = people().astype({"plan": pd.CategoricalDtype(["None", "Plus", "Basic"], ordered=True)})
    report = run(
        frame, 'y ~ age + I(plan >= "Plus")', samples={"text": {"path": "people.csv"}}, data={"filter": 'area <= "sz"'}
    )
    assert metric(report, "brier", "text") == pytest.approx(metric(report, "brier"))
    assert metric(report, "brier") == pytest.approx(
        metric(run(people().query("area != 'west'"), 'y ~ age + I(plan != "None")'), "brier")
    )


def test_learnt_bands_are_open_at_their_ends():
    report = run(None, "y ~ cut(age, 3)", samples={"oldest": {"where": "age > 80"}})
    assert set(report.risks("oldest")) == set(report.risks()[people().age == 80])


def test_selection_refuses_terms_whose_coding_depends_on_each_other():
    assert "Add age" in refusal(None, "y ~ age:plan + age:area", {"select": "backward"})

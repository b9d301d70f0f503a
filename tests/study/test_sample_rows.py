"""Which rows and columns reach each sample, and what they count for."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.frame import Column
from reportgen.study.codes import are_codes
from tests.support.runs import estimates, metric, one, people, refusal, run

pytestmark = pytest.mark.usefixtures("project")
MAIN = people(200).assign(risk=lambda frame: frame.age / 200)
OTHER = people(150, seed=8).assign(risk=lambda frame: frame.age / 200)
FILE = {"other": {"path": "other.csv"}}


def given(frame=MAIN, data=None, **spec):
    return run(frame, None, {"predictions": "risk"}, data, outcome={"column": "y"}, **spec)


def rows(report, sample="main"):
    return list(report.risks(sample).index)


def events(report, sample="main"):
    return one(report, "samples", sample=sample)["events"]


def test_conditions_may_overlap_and_a_row_that_none_can_place_leaves():
    frame = MAIN.assign(dose=MAIN.dose.mask(MAIN.fold == 1))
    report = given(frame, samples={"high": {"where": "dose > 1.5"}, "old": {"where": "age > 60"}})
    for sample, query in {"high": "dose > 1.5", "old": "age > 60", "main": "dose <= 1.5 and age <= 60"}.items():
        assert rows(report, sample) == list(frame.query(query).index)
    steps = ["dose > 1.5", "age > 60 and not dose > 1.5", "fold == 1 and age <= 60"]
    flow = report.tables["flow"].query("sample == 'main'")
    assert flow.rows.tolist()[1:-1] == [len(frame.query(step)) for step in steps]


def test_a_condition_learns_from_the_main_data():
    OTHER.assign(age=OTHER.age + 20).to_csv("other.csv", index=False)
    report = given(data={"filter": "scale(age) > 0"}, samples=FILE)
    assert rows(report, "other") == list(OTHER.index[OTHER.age + 20 > MAIN.age.mean()])


def test_derived_columns_build_on_each_other_after_missing_values_and_before_the_filter():
    frame = MAIN.assign(dose=MAIN.dose.mask(MAIN.fold == 1, 99))
    frame.to_csv("other.csv", index=False)
    derive = {"dose": "dose * 2", "load": "dose + age", "top": "load > 50"}
    report = given(frame, {"missing_values": {"dose": 99}, "derive": derive, "filter": "top"}, samples=FILE)
    assert rows(report) == rows(report, "other") == list(MAIN.query("fold != 1 and 2 * dose + age > 50").index)


@pytest.mark.parametrize(
    ("term", "lost"),
    [
        ("pmax(dose, noise)", "fold == 1 or visits == 0"),
        ("pmax(dose, noise, na.rm = TRUE)", "fold == 1 and visits == 0"),
        ("ifelse(is.na(dose), noise, dose)", "fold == 1 and visits == 0"),
        ("age + offset(dose)", "fold == 1"),
        ("age + age:noise", "visits == 0"),
        ("age + dose - dose", "fold == 0"),
    ],
)
def test_a_row_leaves_only_for_a_gap_that_its_terms_cannot_bridge(term, lost):
    frame = MAIN.assign(dose=MAIN.dose.mask(MAIN.fold == 1), noise=MAIN.noise.mask(MAIN.visits == 0))
    assert rows(run(frame, f"y ~ {term}")) == list(MAIN.query(f"not ({lost})").index)


@pytest.mark.parametrize(("column", "rule"), [("dose", 1), ("plan", "level")])
def test_is_na_is_true_of_the_rows_that_were_filled(column, rule):
    frame = MAIN.assign(**{column: MAIN[column].mask(MAIN.fold == 1)})
    report = run(frame, f"y ~ is.na({column})", data={"impute": {column: rule}}, samples={"old": {"where": "age > 70"}})
    rates = MAIN.query("age <= 70").groupby(MAIN.fold == 1).y.mean()
    for sample in ("main", "old"):
        assert report.risks(sample).tolist() == pytest.approx(
            (MAIN.fold == 1).map(rates)[rows(report, sample)].tolist()
        )


def test_is_na_still_knows_the_filled_rows_in_each_fold():
    gap = MAIN.noise > 0.5
    frame = MAIN.assign(dose=MAIN.dose.mask(gap))
    folds = {"cross_validation": {"fold_column": "fold"}}
    report = run(frame, "y ~ is.na(dose)", data={"impute": {"dose": "median"}}, diagnostics=folds)
    risks = [MAIN.y[(gap == own) & (MAIN.fold != fold)].mean() for own, fold in zip(gap, MAIN.fold, strict=True)]
    assert metric(report, "brier", "cross_validated") == pytest.approx(((MAIN.y - risks) ** 2).mean())


def test_rows_without_a_weight_or_a_cluster_leave():
    frame = MAIN.assign(n=MAIN.visits.mask(MAIN.fold == 1), family=MAIN.family.mask(MAIN.fold == 2))
    frame.to_csv("other.csv", index=False)
    report = given(frame, {"weights": "n", "cluster": "family"}, samples=FILE)
    kept = MAIN.query("fold > 2 and visits > 0")
    for sample in ("main", "other"):
        assert rows(report, sample) == list(kept.index)
        assert events(report, sample) == kept.visits @ kept.y


@pytest.mark.parametrize("weight", [-1, 0.5, 2.5, np.inf])
def test_a_weight_that_is_no_frequency_is_refused_where_it_is_analysed(weight):
    frame = MAIN.assign(n=np.where(MAIN.index == 9, weight, 2))
    assert "data row 10" in refusal(frame, data={"weights": "n"})
    assert events(run(frame, data={"weights": "n", "filter": "n == 2"})) == 2 * MAIN.y.drop(9).sum()


@pytest.mark.parametrize(
    ("profile", "data", "leaving"), [("credit", {}, 3), ("credit", {"keep_defaulted": True}, 0), ("custom", {}, 0)]
)
def test_only_a_pd_of_exactly_one_is_already_in_default(profile, data, leaving):
    frame = MAIN.assign(risk=[1, 1, 1, 0.9999, *MAIN.risk[4:]], y=[1, 1, 1, *MAIN.y[3:]])
    frame.to_csv("other.csv", index=False)
    report = given(frame, data, profile=profile, samples=FILE)
    assert rows(report) == rows(report, "other") == list(range(leaving, 200))


def test_a_holdout_is_stratified_and_follows_the_seed():
    reports = [given(samples={"test": {"fraction": 0.5}}, seed=seed) for seed in (1, 1, 2, 3, 4, 5)]
    assert [events(report, "test") for report in reports] == pytest.approx([MAIN.y.sum() / 2] * 6, abs=0.5)
    assert len({tuple(rows(report, "test")) for report in reports}) == 5


def observed_over_expected(frame, odds_factor):
    weights = np.where(frame.y == 1, 1, odds_factor)
    return weights @ frame.y / (weights @ frame.risk)


def factor_for(frame, rate):
    return frame.y.sum() / (1 - frame.y).sum() * (1 - rate) / rate


@pytest.mark.parametrize("own", [0.1, "observed"])
def test_parts_of_one_file_share_its_sampling_and_another_file_has_its_own(own):
    OTHER.to_csv("other.csv", index=False)
    samples = {"old": {"where": "age > 60"}, "other": {"path": "other.csv", "population_rate": own}}
    report = given(data={"population_rate": 0.05}, samples=samples)
    expected = {
        "main": observed_over_expected(MAIN.query("age <= 60"), factor_for(MAIN, 0.05)),
        "old": observed_over_expected(MAIN.query("age > 60"), factor_for(MAIN, 0.05)),
        "other": observed_over_expected(OTHER, 1 if own == "observed" else factor_for(OTHER, own)),
    }
    assert {name: metric(report, "observed_expected", name) for name in expected} == pytest.approx(expected)


def test_a_population_rate_counts_weighted_people_and_is_not_assumed_for_another_file():
    report = given(data={"population_rate": 0.05, "weights": "fold"})
    everyone = MAIN.loc[MAIN.index.repeat(MAIN.fold)]
    expected = observed_over_expected(everyone, factor_for(everyone, 0.05))
    assert metric(report, "observed_expected") == pytest.approx(expected)
    OTHER.to_csv("other.csv", index=False)
    assert "population_rate too" in refusal(MAIN, data={"population_rate": 0.05}, samples=FILE)


@pytest.mark.parametrize(
    ("extra", "spec"),
    [
        ({"n": MAIN.fold}, {"data": {"weights": "n"}}),
        ({"n": MAIN.fold}, {"data": {"cluster": "n"}}),
        ({"n": MAIN.fold}, {"diagnostics": {"cross_validation": {"fold_column": "n"}}}),
        ({"n": MAIN.fold}, {"diagnostics": {"grades": {"column": "n"}}}),
        ({"n": MAIN.risk}, {"challengers": {"old": {"predictions": "n"}}}),
        ({"n": MAIN.y * MAIN.fold}, {"data": {"derive": {"late": "n * 30", "y": "late > 0"}}}),
    ],
)
def test_the_dot_leaves_out_columns_that_have_another_job(extra, spec):
    frame = MAIN[["age", "dose", "y"]].assign(**extra)
    assert list(estimates(run(frame, "y ~ .", **spec))) == ["(Intercept)", "age", "dose"]


def test_each_source_is_read_by_its_own_keys_and_the_shared_rules():
    OTHER.assign(risk=OTHER.risk.mask(OTHER.fold == 1, -1)).to_csv("other.csv", index=False, sep=":", decimal=",")
    samples = {"other": {"path": "other.csv", "separator": ":", "decimal": ","}}
    report = given(data={"decimal": ".", "missing_values": {"risk": -1}}, samples=samples)
    assert report.risks("other").to_dict() == OTHER.query("fold != 1").risk.to_dict()


@pytest.mark.parametrize(
    ("here", "event", "there"),
    [
        (("good", "bad"), "bad", ("GOOD", "Bad")),
        (("no", "yes"), None, (0, 1)),
        (("yes", "no"), "no", (True, False)),
        ((1, 0), 0, ("yes", "no")),
        ((2, 1), 1, (2, 1)),
    ],
)
def test_the_event_means_the_same_in_another_file(here, event, there):
    OTHER.assign(y=OTHER.y.map(dict(enumerate(there)))).to_csv("other.csv", index=False)
    report = run(MAIN.assign(y=MAIN.y.map(dict(enumerate(here)))), outcome={"event": event}, samples=FILE)
    assert (events(report), events(report, "other")) == (MAIN.y.sum(), OTHER.y.sum())


def test_an_unknown_outcome_in_another_file_is_not_taken_for_a_non_event():
    OTHER.assign(y=OTHER.y.map({0: "pending", 1: "bad"})).to_csv("other.csv", index=False)
    frame = MAIN.assign(y=MAIN.y.map({0: "good", 1: "bad"}))
    assert "has the value 'pending'" in refusal(frame, outcome={"event": "bad"}, samples=FILE)


def test_a_formula_for_another_outcome_or_a_clash_with_a_saved_model_is_refused():
    assert "predicts smoker" in refusal(MAIN, challengers={"other": {"formula": "smoker ~ age"}})
    first = run(MAIN, "y ~ load", data={"derive": {"load": "dose * 2"}})
    Path("model.json").write_bytes(first.files("json")["model.json"])
    saved = {"coefficients": "model.json"}
    assert "derives 'load'" in refusal(MAIN, None, saved, {"derive": {"load": "dose * 3"}})
    assert "has the logit link" in refusal(MAIN, None, saved | {"links": "probit"})


@pytest.mark.parametrize("method", ["residual", "normal", "stratified"])
def test_a_quantile_is_learnt_from_the_main_samples_people_alone(method):
    frame = MAIN.assign(size=MAIN.noise + MAIN.smoker - (MAIN.age > 60))
    outcome = {"below_quantile": {"formula": "size ~ smoker", "quantile": 0.25, "method": method}}
    report = run(frame, "low ~ dose", data={"weights": "fold"}, outcome=outcome, samples={"old": {"where": "age > 60"}})
    everyone = frame.loc[frame.index.repeat(frame.fold)].reset_index()
    young = everyone.query("age <= 60")
    groups = young.groupby("smoker")["size"]
    residuals = young["size"] - groups.transform("mean")
    limits = {
        "residual": groups.mean() + residuals.quantile(0.25),
        "normal": groups.mean() - 0.6744898 * residuals.std(ddof=2),
        "stratified": groups.quantile(0.25),
    }
    low = everyone["size"] <= everyone.smoker.map(limits[method]) + 1e-9
    assert (events(report), events(report, "old")) == (low[young.index].sum(), low.drop(young.index).sum())


def test_a_row_without_a_measurement_or_a_stratum_is_not_a_non_event():
    frame = MAIN.assign(dose=MAIN.dose.mask(MAIN.fold == 1), smoker=MAIN.smoker.mask(MAIN.age > 80, 2))
    outcome = {"below_quantile": {"formula": "dose ~ smoker", "quantile": 0.3, "method": "stratified"}}
    report = run(frame, "low ~ noise", outcome=outcome, samples={"old": {"where": "age > 60"}})
    assert rows(report) == list(MAIN.query("fold != 1 and age <= 60").index)
    assert rows(report, "old") == list(MAIN.query("fold != 1 and 60 < age <= 80").index)


def test_a_category_in_one_file_may_be_bare_numbers_in_another():
    frame = MAIN.assign(fold=pd.Categorical(MAIN.fold * 10))
    MAIN.assign(fold=MAIN.fold * 10.0).to_csv("other.csv", index=False)
    report = run(frame, "y ~ fold", samples=FILE)
    assert report.risks("other").tolist() == pytest.approx(MAIN.groupby("fold").y.transform("mean").tolist())


SCATTERED = range(100, 400, 10)


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        *((name, SCATTERED, True) for name in ("hospital", "siteID", "branch_no", "postal_code")),
        *((name, SCATTERED, False) for name in ("days_in_hospital", "hospital_days", "x", "number")),
        ("hospital", [0.5, 1, 2], False),
        ("x", range(1, 51), True),
        ("x", range(1, 52), False),
        ("x", range(30), False),
        ("x", [*range(1, 30), 31], False),
        ("length_of_stay", range(1, 30), False),
    ],
)
def test_which_numbers_are_plainly_codes(name, values, expected):
    assert are_codes(name, Column(np.array([*values, np.nan]))) == expected


def test_numbers_are_codes_where_all_have_labels():
    labels = {10.0: "North", 20.0: "South"}
    assert are_codes("x", Column(np.array([10.0, 20]), value_labels=labels))
    assert not are_codes("x", Column(np.array([10.0, 20, 35]), value_labels=labels))

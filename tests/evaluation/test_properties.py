"""What must hold on any data, on seeded samples."""

import numpy as np
import pandas as pd
import pytest

from reportgen.evaluation.scored import Scored
from reportgen.sampling import splits
from reportgen.sampling.design import Sampling
from reportgen.stats.weighted import quantiles, significant
from tests.support.runs import differing, estimates, metric, one, people, rows_of, run

EVERYTHING = {"profile": "standard", "diagnostics": {"cross_validation": {"fold_column": "fold"}, "replication": False}}
EVERYTHING["diagnostics"] |= {"grades": True, "gains": True, "decision_curve": True, "subgroups": {"by": ["area"]}}
SEEDS = pytest.mark.parametrize("seed", range(3))


@SEEDS
@pytest.mark.parametrize("formula", ["y ~ ns(age, 3) + dose + plan", "y ~ smoker + plan + I(age > 50)"])
def test_row_order_changes_nothing(seed, formula):
    frame = people(seed=seed)
    shuffled = frame.sample(frac=1, random_state=seed)
    ignoring = ("influence", "influence_refit", "sources", "findings")  # these name rows
    assert differing(run(frame, formula, **EVERYTHING), run(shuffled, formula, **EVERYTHING), ignoring) == []


@SEEDS
@pytest.mark.parametrize(
    "model",
    [
        {},
        {"select": "both", "criterion": "bic"},
        {"penalty": "firth"},
        {"penalty": "lasso", "lambda": 0.01},
        {"links": ["identity", "log"]},
    ],
)
def test_weights_equal_repeated_rows(seed, model):
    frame = people(250, seed).assign(n=np.random.default_rng(seed).integers(1, 5, 250))
    formula = "y ~ ns(age, 3) + scale(dose) + poly(noise, 2) + plan"
    weighted = run(frame, formula, model, {"weights": "n"}, **EVERYTHING)
    repeated = run(frame.loc[frame.index.repeat(frame.n)], formula, model, **EVERYTHING)
    ignoring = ("influence", "influence_refit", "sources", "findings", "flow", "outcome", "variables")
    assert differing(weighted, repeated, ignoring) == []


@SEEDS
@pytest.mark.parametrize("link", ["logit", "cloglog", "identity"])
def test_rescaling_a_predictor_leaves_the_risks_alone(seed, link):
    frame, formula = people(seed=seed), "y ~ age + I(age^2) + I(age^3) + dose"
    moved = frame.assign(age=frame.age / 4 + 2005, dose=frame.dose * 1e9)
    first, second = (run(each, formula, {"links": [link]}, diagnostics={"term_tests": True}) for each in (frame, moved))
    assert second.risks().to_numpy() == pytest.approx(first.risks().to_numpy(), abs=1e-6)
    tests = [one(report, "term_tests", term="I(age^3)")["statistic"] for report in (first, second)]
    assert tests[1] == pytest.approx(tests[0], abs=1e-4)


def test_swapping_the_event_mirrors_the_model():
    first, second = run(), run(outcome={"event": 0})
    assert [-value for value in estimates(second).values()] == pytest.approx(list(estimates(first).values()))
    assert metric(second, "auc") == pytest.approx(metric(first, "auc"))


def test_asking_for_more_sections_changes_no_number():
    spec = {"model": {"penalty": "lasso"}, "samples": {"holdout": {"fraction": 0.3}}}
    few = run(**spec, diagnostics={"cross_validation": {"folds": 3}})
    many = run(**spec, diagnostics={"bootstrap": {"resamples": 3}, "cross_validation": {"folds": 3}, "gains": True})
    assert all(row["value"] == metric(many, row["metric"], row["sample"]) for row in rows_of(few, "metrics"))


@SEEDS
def test_weighted_quantiles_are_numpys(seed):
    rng = np.random.default_rng(seed)
    values, weights, shares = rng.normal(size=40).round(1), rng.integers(0, 4, 40), rng.random(20)
    assert quantiles(values, weights.astype(float), shares) == pytest.approx(
        np.quantile(np.repeat(values, weights), shares)
    )


def test_risks_equal_to_twelve_digits_are_tied():
    risks = np.array([0.3, 0.3 + 1e-14, 0.3 + 1e-11])
    assert Scored.of(np.array([1.0, 0, 0]), risks, Sampling(np.ones(3))).people.both.tolist() == [2, 1]


def test_many_values_are_rounded_as_few_are():
    values = np.random.default_rng(0).lognormal(0, 5, 70_000)
    assert significant(values).tolist() == [*significant(values[:35_000]), *significant(values[35_000:])]


def test_groups_are_closed_on_the_right():
    groups = Scored.of(np.zeros(5), np.array([0.1, 0.2, 0.3, 0.4, 0.5]), Sampling(np.ones(5))).groups(2)
    assert groups.tallies.people.both.tolist() == [3, 2]


def test_a_floor_that_most_rows_hold_is_a_group_of_its_own():
    risks = np.append(np.full(92, 0.01), np.linspace(0.05, 0.6, 12))
    groups = Scored.of(np.zeros(104), risks, Sampling(np.ones(104))).groups(10)
    assert groups.tallies.people.both.tolist() == [92, 1, 11]


@SEEDS
def test_folds_are_stratified_and_split_counts(seed):
    rng = np.random.default_rng(seed)
    y, weights = rng.binomial(1, 0.2, 60).astype(float), rng.integers(1, 30, 60).astype(float)
    folds = splits.stratified_folds(y, Sampling(weights), 7, rng)
    held = np.array([folds.held_out(fold, 60) for fold in range(7)])
    assert held.sum(axis=0).tolist() == weights.tolist()
    assert np.ptp(held @ y) <= 1
    assert np.ptp(held.sum(axis=1)) <= 2


@SEEDS
def test_no_split_cuts_a_cluster(seed):
    frame, rng = people(seed=seed), np.random.default_rng(seed)
    y, clusters = frame.y.to_numpy(float), frame.family.to_numpy()
    sampling = Sampling(np.ones(len(frame)), clusters=clusters)
    parts = (
        splits.stratified_folds(y, sampling, 5, rng).fold,
        splits.holdout(y, sampling, 0.3, rng),
        splits.resample(sampling, rng),
    )
    for part in parts:
        assert len(set(part)) > 1
        assert pd.Series(part).groupby(clusters).nunique().max() == 1

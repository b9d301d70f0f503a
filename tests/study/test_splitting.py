"""Folds, holdouts and resamples in whole runs: clusters stay whole, and weights stand for people."""

import numpy as np
import pandas as pd
import pytest

from reportgen.models.procedure import Procedure
from reportgen.stats import penalised
from tests.support.runs import metric, one, people, refusal, rows_of, run

CLUSTERED = {"cluster": "family"}
SIZE = 6


def families(count=60):
    """Rows of one family share their outcome and nearly all else. Nothing predicts another family's outcome."""
    rng = np.random.default_rng(3)
    frame = pd.DataFrame(rng.normal(size=(count, 15))).add_prefix("x")
    frame = frame.assign(y=np.arange(count) % 2, family=np.arange(count)).loc[np.repeat(np.arange(count), SIZE)]
    return frame.assign(x0=frame.x0 + rng.normal(0, 0.01, len(frame))).reset_index(drop=True)


NOISE = "y ~ " + " + ".join(f"x{i}" for i in range(15))


def whole(weights):
    """Whether all rows of each family have one weight."""
    return not np.ptp(np.reshape(weights, (-1, SIZE)), axis=1).any()


@pytest.fixture
def refits(monkeypatch):
    """The people of each fold's and resample's fit."""
    seen = []
    refit = Procedure.refit

    def recorded(self, people, *arguments, **options):
        seen.append(people)
        return refit(self, people, *arguments, **options)

    monkeypatch.setattr(Procedure, "refit", recorded)
    return seen


@pytest.fixture
def lambda_folds(monkeypatch):
    """For each choice of lambda, the weights held out: a row for each fold."""
    seen = []
    shrink = penalised.shrink

    def recorded(likelihood, kind, choice, folds, **options):
        assert np.sum(folds, axis=0) == pytest.approx(likelihood.weights)
        seen.append(np.array(folds))
        return shrink(likelihood, kind, choice, folds, **options)

    monkeypatch.setattr(penalised, "shrink", recorded)
    return seen


@pytest.mark.parametrize("data", [CLUSTERED, {}])
def test_folds_keep_a_cluster_whole(data, refits):
    report = run(families(), NOISE, data=data, diagnostics={"cross_validation": True})
    assert refits
    assert all(map(whole, refits)) == bool(data)
    assert (metric(report, "auc", "cross_validated") < 0.62) == bool(data)


@pytest.mark.parametrize("data", [CLUSTERED, {}])
def test_a_holdout_keeps_a_cluster_whole(data):
    frame = families()
    report = run(frame, NOISE, data=data, samples={"test": {"fraction": 0.3}})
    assert one(report, "samples", sample="test")["rows"] == 108
    held_out = np.zeros(len(frame))
    held_out[report.risks("test").index] = 1
    assert whole(held_out) == bool(data)


@pytest.mark.parametrize("data", [CLUSTERED, {}])
def test_the_bootstrap_draws_whole_clusters(data, refits):
    report = run(families(), NOISE, data=data, diagnostics={"bootstrap": {"resamples": 30}})
    assert len(refits) == 30
    assert all(map(whole, refits)) == bool(data)
    optimism = metric(report, "auc") - metric(report, "auc", "optimism_corrected")
    assert (optimism > 0.1) == bool(data)


@pytest.mark.parametrize("data", [CLUSTERED, {}])
def test_the_folds_that_choose_lambda_keep_a_cluster_whole(data, lambda_folds):
    run(
        families(),
        "y ~ x0 + x1",
        {"penalty": "lasso"},
        data,
        diagnostics={"cross_validation": {"folds": 2, "repeats": 1}},
    )
    assert len(lambda_folds) == 3
    assert [all(map(whole, folds)) for folds in lambda_folds] == [bool(data)] * 3


def test_copies_of_a_cluster_share_a_fold_for_lambda(lambda_folds):
    run(families(), "y ~ x0 + x1", {"penalty": "lasso"}, CLUSTERED, diagnostics={"bootstrap": {"resamples": 10}})
    assert len(lambda_folds) == 11
    for folds in lambda_folds:
        assert all(map(whole, folds))
        assert ((folds > 0).sum(axis=0) == 1).all()


def test_one_cluster_cannot_choose_lambda():
    frame, model = people(100), {"penalty": "lasso"}
    assert "from one cluster" in refusal(frame.assign(family=1), "y ~ age", model, CLUSTERED)
    report = run(
        frame.assign(family=frame.smoker), "y ~ age", model, CLUSTERED, diagnostics={"bootstrap": {"resamples": 10}}
    )
    assert np.isfinite(metric(report, "brier", "optimism_corrected"))  # from the resamples that hold both clusters


def test_copies_of_a_person_share_a_fold_for_lambda_although_another_row_is_weighted(lambda_folds):
    frame = people(80).assign(n=[50] + [1] * 79)
    run(frame, "y ~ noise", {"penalty": "lasso"}, {"weights": "n"}, diagnostics={"bootstrap": {"resamples": 10}})
    assert len(lambda_folds) == 11
    for folds in lambda_folds:
        folds_of_row = (folds > 0).sum(axis=0)
        assert folds_of_row[0] > 5
        assert (folds_of_row[1:] == 1).all()


def test_weights_that_sum_to_trillions_are_split():
    frame = people(60).assign(n=10**11)
    diagnostics = {"cross_validation": True, "bootstrap": {"resamples": 10}}
    spec = {"data": {"weights": "n"}, "samples": {"test": {"fraction": 0.25}}}
    report = run(
        frame,
        "y ~ age + dose",
        **spec,
        diagnostics=diagnostics,
        challengers={"lasso": {"formula": "y ~ age", "penalty": "lasso"}},
    )
    held_out = one(report, "samples", sample="test")
    assert (held_out["rows"], held_out["events"]) == (15 * 10**11, frame.y.sum() * 10**11 / 4)
    for sample in ("test", "cross_validated", "optimism_corrected"):
        assert metric(report, "brier", sample) == pytest.approx(metric(run(frame, "y ~ age + dose"), "brier"), rel=1e-4)


@pytest.mark.parametrize("fractions", [(0.3, 0.3), (0.1, 0.5, 0.2)])
def test_each_holdout_takes_its_fraction_of_all_rows(fractions):
    report = run(samples={f"part{i}": {"fraction": each} for i, each in enumerate(fractions)})
    expected = [600 * each for each in (1 - sum(fractions), *fractions)]
    assert rows_of(report, "samples").column("rows") == pytest.approx(expected, abs=2)

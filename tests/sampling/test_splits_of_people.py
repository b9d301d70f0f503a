"""A row of several people is split as those people would be."""

import numpy as np
import pytest

from reportgen.sampling import splits
from reportgen.sampling.design import Sampling


@pytest.mark.parametrize("clusters", [None, np.array([0, 0, 3, 3, 7, 7])])
def test_a_resample_draws_each_person_once_on_average(clusters):
    weights, rng = np.array([1.0, 2, 3, 4, 5, 6]), np.random.default_rng(0)
    drawn = [splits.resample(Sampling(weights, clusters=clusters), rng) for _ in range(2000)]
    assert np.mean(drawn, axis=0) == pytest.approx(weights, rel=0.08)
    if clusters is None:
        assert {each.sum() for each in drawn} == {21}


def test_a_weighted_row_is_spread_over_folds_as_its_people_would_be():
    y, weights, rng = np.tile([0.0, 1], 20), np.full(40, 3.0), np.random.default_rng(0)

    def shared_pairs(y, weights, row):
        """How many pairs of draws from one row are in the same fold."""
        folds = splits.resampled_folds(y, weights, splits.resample(Sampling(weights), rng), 10, rng)
        counts = np.array([np.bincount(row, fold) for fold in folds])
        return (counts * (counts - 1)).sum() / 2

    weighted = [shared_pairs(y, weights, np.arange(40)) for _ in range(200)]
    repeated = [shared_pairs(np.repeat(y, 3), np.ones(120), np.repeat(np.arange(40), 3)) for _ in range(200)]
    assert np.mean(weighted) == pytest.approx(np.mean(repeated), rel=0.05)


def test_a_holdout_of_billions_is_hypergeometric():
    weights, rng = np.array([3e9, 1e9, 20]), np.random.default_rng(0)
    held = np.array([splits.holdout(np.zeros(3), Sampling(weights), 0.25, rng) for _ in range(500)])
    assert (held.sum(axis=1) == 1e9 + 5).all()
    for counts, weight in zip(held.T, weights, strict=True):
        share = weight / weights.sum()
        spread = np.sqrt((1e9 + 5) * share * (1 - share) * 0.75)
        assert counts.mean() == pytest.approx(weight / 4, abs=0.15 * spread)
        assert counts.std() == pytest.approx(spread, rel=0.1)

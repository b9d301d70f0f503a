"""What every entry of MEASURES must do. A new measure is tested here without an edit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

from reportgen.evaluation.measures import MEASURES
from reportgen.evaluation.scored import Scored
from reportgen.sampling.design import Sampling, Undersampling

N_ROWS = 160
STEP = 1e-4
WITH_INTERVALS = [measure for measure in MEASURES if measure.influence]
each_measure = pytest.mark.parametrize("measure", MEASURES, ids=lambda measure: measure.name)
each_with_interval = pytest.mark.parametrize("measure", WITH_INTERVALS, ids=lambda measure: measure.name)


def outcomes_and_risks(kind="tied"):
    """The risks are miscalibrated. Each is tied, so that a slight change of weights moves no knot of a curve."""
    rng = np.random.RandomState(3)
    risk = np.repeat(rng.uniform(0.05, 0.8, N_ROWS // 16), 16)
    y = rng.binomial(1, special.expit(0.4 + 0.6 * special.logit(risk))).astype(float)
    if kind == "certain":
        risk[:6] = y[:6]
    return y, risk


def design(kind, y):
    rng = np.random.RandomState(4)
    sampling = Sampling(rng.randint(1, 4, N_ROWS).astype(float), clusters=rng.permutation(N_ROWS) // 8)
    if kind == "weighted":
        return replace(sampling, sampling_weights=rng.lognormal(0, 0.5, N_ROWS))
    if kind == "undersampled":
        return replace(sampling, undersampling=Undersampling(3.0, sampling.people @ y, sampling.people @ (1 - y)))
    return sampling


def derivative(measure, y, risk, sampling, rows, *, holds_rate=True):
    """Of the measure, as the weights of some rows grow in proportion."""

    def moved(step):
        changed = sampling.with_people(sampling.people * (1 + step * rows))
        seen = sampling.undersampling
        if seen and holds_rate and not measure.as_seen:  # the factor keeps the population's rate as it was stated
            odds = (changed.people @ y) / (changed.people @ (1 - y))
            factor = seen.factor * odds / (seen.events / seen.non_events)
            changed = replace(changed, undersampling=replace(seen, factor=factor))
        return measure.of(Scored.of(y, risk, changed))

    return (moved(STEP) - moved(-STEP)) / (2 * STEP)


@each_with_interval
@pytest.mark.parametrize("risks", ["tied", "certain"])
@pytest.mark.parametrize("kind", ["counted", "weighted", "undersampled"])
def test_an_influence_is_the_derivative_in_a_rows_weight(measure, risks, kind):
    y, risk = outcomes_and_risks(risks)
    sampling = design(kind, y)
    scored = Scored.of(y, risk, sampling)
    view = scored if measure.as_seen else scored.population
    influence = measure.influence(view, measure.of(scored))
    of_rows = np.where(y, influence.events[scored.position], influence.non_events[scored.position])
    weights = sampling.weights if measure.as_seen else sampling.population_weights(y)
    for row in range(0, N_ROWS, 13):
        slope = derivative(measure, y, risk, sampling, np.arange(N_ROWS) == row, holds_rate=False)
        assert of_rows[row] * weights[row] == pytest.approx(slope, rel=1e-3, abs=1e-7), row


@each_with_interval
@pytest.mark.parametrize("kind", ["counted", "weighted", "undersampled"])
def test_an_error_is_the_spread_of_the_derivatives_in_the_clusters_weights(measure, kind):
    y, risk = outcomes_and_risks()
    sampling = design(kind, y)
    slopes = [
        derivative(measure, y, risk, sampling, sampling.clusters == each) for each in np.unique(sampling.clusters)
    ]
    scored = Scored.of(y, risk, sampling)
    expected = np.std(slopes, ddof=1) * np.sqrt(len(slopes))
    assert measure.error(scored, measure.of(scored)) == pytest.approx(expected, rel=1e-3)


@each_measure
def test_weights_count_as_repeated_rows(measure):
    y, risk = outcomes_and_risks()
    counts = np.random.RandomState(5).randint(1, 3, N_ROWS)
    repeated = Scored.of(np.repeat(y, counts), np.repeat(risk, counts), Sampling(np.ones(counts.sum())))
    counted = Scored.of(y, risk, Sampling(counts.astype(float)))
    assert np.isfinite(measure.of(repeated))
    assert measure.of(counted) == pytest.approx(measure.of(repeated))


@each_with_interval
def test_copies_within_a_cluster_add_no_evidence(measure):
    y, risk = outcomes_and_risks()
    once, often = (
        measure.estimate(Scored.of(y, risk, Sampling(np.full(N_ROWS, copies), clusters=np.arange(N_ROWS))))
        for copies in (2.0, 10.0)
    )
    assert once.low < once.value < once.high
    assert (often.low, often.value, often.high) == pytest.approx((once.low, once.value, once.high), rel=1e-3)


@each_with_interval
def test_limits_from_two_clusters_stay_in_the_measures_range(measure):
    y, risk = outcomes_and_risks()
    is_mostly_by_outcome = (y == 1) ^ (np.arange(N_ROWS) % 10 == 0)
    estimate = measure.estimate(Scored.of(y, risk, Sampling(np.ones(N_ROWS), clusters=is_mostly_by_outcome * 1)))
    lowest, highest = measure.bounds
    assert lowest <= estimate.low < estimate.value < estimate.high <= highest

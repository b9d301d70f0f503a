"""The promises that every Outcome keeps. Add a new kind to OUTCOMES."""

import inspect
import pickle

import numpy as np
import pytest

from reportgen.sampling.design import Sampling
from reportgen.study import outcomes
from tests.support.runs import people

ROWS = people(200)
RISKS = (ROWS.age / 200 + ROWS.noise / 100).to_numpy()
EACH_ONCE = Sampling(np.ones(len(ROWS)))
OUTCOMES = [outcomes.Binary(ROWS.y.to_numpy(float))]


@pytest.fixture(params=OUTCOMES, ids=lambda outcome: type(outcome).__name__)
def outcome(request):
    return request.param


def values(outcome, risks=RISKS, sampling=EACH_ONCE):
    scored = outcome.score(risks, sampling)
    return {measure.name: measure.of(scored) for measure in outcome.measures}


def test_every_kind_is_held_to_the_promises():
    kinds = {kind for _, kind in inspect.getmembers(outcomes, inspect.isclass) if hasattr(kind, "headline_measures")}
    assert set(map(type, OUTCOMES)) == kinds - {outcomes.Outcome}


def test_each_row_is_an_event_or_is_none(outcome):
    assert outcome.y.shape == (len(ROWS),)
    assert set(outcome.y) == {0, 1}


@pytest.mark.parametrize("rows", [np.array([7, 2, 2]), RISKS > 0.3, np.array([], dtype=int)])
def test_rows_are_taken_by_position_or_by_mask(outcome, rows):
    part = outcome.take(rows)
    assert type(part) is type(outcome)
    assert part.y.tolist() == outcome.y[rows].tolist()


def test_its_measures_have_names_of_their_own_and_include_the_headlines(outcome):
    names = [measure.name for measure in outcome.measures]
    assert len(set(names)) == len(names)
    assert set() < {measure.name for measure in outcome.headline_measures} <= set(names)


def test_each_measure_has_a_value(outcome):
    assert np.isfinite(list(values(outcome).values())).all()


def test_the_order_of_the_rows_plays_no_part(outcome):
    order = np.random.default_rng(0).permutation(len(ROWS))
    assert values(outcome.take(order), RISKS[order]) == pytest.approx(values(outcome))


def test_a_row_of_several_people_counts_as_its_copies(outcome):
    copies = np.repeat(ROWS.index.to_numpy(), ROWS.fold)
    repeated = values(outcome.take(copies), RISKS[copies], Sampling(np.ones(len(copies))))
    assert values(outcome, sampling=Sampling(ROWS.fold.to_numpy(float))) == pytest.approx(repeated)


def test_clusters_and_equal_sampling_weights_change_no_value(outcome):
    clusters = ROWS.family.to_numpy()
    sampling = Sampling(EACH_ONCE.people, np.full(len(ROWS), 250.0), clusters, stratum_sizes=np.array([50.0]))
    assert values(outcome, sampling=sampling) == pytest.approx(values(outcome))


@pytest.mark.parametrize("only", [0, 1])
def test_rows_of_one_outcome_are_measured_without_an_error(outcome, only):
    rows = outcome.y == only
    found = values(outcome.take(rows), RISKS[rows], EACH_ONCE.take(rows))
    assert np.isnan(found[outcome.headline_measures[0].name])


def test_it_can_be_sent_to_a_worker(outcome):
    assert values(pickle.loads(pickle.dumps(outcome))) == values(outcome)

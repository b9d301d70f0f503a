"""Curves and histograms of how risks rank events above non-events."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome

_POINTS = 150
_BINS = 30


# Each point's place, and the events and the non-events, as people, who are riskier.
RankingCurve = list[tuple[float, float, tuple[int, int]]]


def _from_top(values: Array) -> Array:
    return np.append(0, np.cumsum(values[::-1]))


def shares_from_top(weights: Array) -> Array:
    return np.asarray(_from_top(weights) / weights.sum())


def _curve(scored: Scored, across: Array) -> RankingCurve:
    """The share of events against the share of `across`, at points that are evenly spread along it."""
    x = shares_from_top(across)
    y = shares_from_top(scored.weights.events)
    kept = np.unique(np.minimum(np.searchsorted(x + y, np.linspace(0, 2, _POINTS)), len(x) - 1))
    events = _from_top(scored.people.events)
    non_events = _from_top(scored.people.non_events)
    return [(x[place], y[place], (round(events[place]), round(non_events[place]))) for place in kept.tolist()]


def roc_curve(scored: Scored) -> RankingCurve:
    return _curve(scored, scored.weights.non_events)


def cap_curve(scored: Scored) -> RankingCurve:
    """The share of all rows, riskiest first, against the share of events among them."""
    return _curve(scored, scored.population.weights.both)


@dataclass(frozen=True)
class Histogram:
    edges: Array
    weights: ByOutcome
    people: ByOutcome


def histogram(values: Array, scored: Scored) -> Histogram:
    """Over the range of `values`, which rise with the risk and are one for each distinct risk."""
    low, high = values[0], values[-1]
    edges = np.linspace(low, high, _BINS + 1) if high > low else low + np.array([-0.005, 0.005])
    bin_of_entry = np.searchsorted(edges[1:-1], values)

    def binned(tallied: ByOutcome) -> ByOutcome:
        n_bins = len(edges) - 1
        events = np.bincount(bin_of_entry, tallied.events, n_bins)
        return ByOutcome(events, np.bincount(bin_of_entry, tallied.non_events, n_bins))

    people = binned(scored.people)
    return Histogram(edges, people if scored.weights is scored.people else binned(scored.weights), people)

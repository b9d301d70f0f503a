"""Outcomes and risks, sorted and tallied once for every measure of performance."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.tallies import ByOutcome, Tallies, cell_of, in_population
from reportgen.sampling.design import Sampling
from reportgen.sampling.variability import OfIndependentPeople, Variability
from reportgen.stats.links import shift_odds
from reportgen.stats.weighted import group_starts, significant

T = TypeVar("T")


@dataclass(frozen=True)
class RiskGroups:
    """`expected` is the weight of events due in the rows as seen. `predicted` is the population's mean risk."""

    tallies: Tallies
    expected: Array
    predicted: Array
    lowest: Array
    highest: Array


@dataclass(frozen=True)
class Scored:
    """One entry for each distinct risk, in increasing order. `weights` are for estimates, and `people` for counts.

    Where non-events were undersampled, `risk` is the population's and the weights are those seen, unless this is the
    `population` of another.
    """

    risk: Array
    key: Array  # the risk to 12 digits
    weights: ByOutcome
    people: ByOutcome
    position: Array  # each row's entry
    y: Array
    sampling: Sampling
    seen: "Scored | None" = None  # that whose population this is
    _found: dict[Callable[["Scored"], Any], Any] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, y: Array, risk: Array, sampling: Sampling) -> "Scored":
        order = np.argsort(risk)
        ordered = risk[order]
        key = significant(ordered)
        is_first = np.append(True, key[1:] != key[:-1])[: len(key)]
        position = np.empty(len(risk), dtype=np.int32)
        position[order] = np.cumsum(is_first, dtype=np.int32) - 1
        people = ByOutcome.summed(position, y, sampling.people)
        weights = people if sampling.sampling_weights is None else ByOutcome.summed(position, y, sampling.weights)
        return cls(ordered[is_first], key[is_first], weights, people, position, y, sampling)

    def once(self, work: Callable[["Scored"], T]) -> T:
        """What several measures need, such as a fitted curve, is worked out only for the first."""
        if work not in self._found:
            self._found[work] = work(self)
        found: T = self._found[work]
        return found

    @property
    def has_both_outcomes(self) -> bool:
        return 0 < self.people.total_events < self.people.total

    @property
    def event_rate(self) -> float:
        return self.weights.total_events / self.weights.total

    def mean(self, values: ByOutcome) -> float:
        """The weighted mean of a value that depends on the risk and the outcome."""
        total = self.weights.events @ values.events + self.weights.non_events @ values.non_events
        return float(total / self.weights.total)

    def influence_on_mean(self, values: ByOutcome, mean: float) -> ByOutcome:
        return ByOutcome((values.events - mean) / self.weights.total, (values.non_events - mean) / self.weights.total)

    @cached_property
    def n_outside(self) -> float:
        """The people whose risk is no probability, as the identity and log links can give."""
        return float(self.people.both[(self.risk < 0) | (self.risk > 1)].sum())

    # Undersampling

    @property
    def non_event_factor(self) -> float:
        """How many of the population's non-events each one here stands for."""
        return 1 if self.seen else self.sampling.non_event_factor

    @cached_property
    def seen_risk(self) -> Array:
        """The risk among rows that were sampled as these were. Tests and intervals use it."""
        risk: Array = shift_odds(self.risk, self.non_event_factor)
        return risk

    @property
    def population(self) -> "Scored":
        """With the weights that the population's share of events would give."""
        if self.non_event_factor == 1:
            return self
        weights = ByOutcome(self.weights.events, self.weights.non_events * self.non_event_factor)
        return replace(self, weights=weights, seen=self, _found={})

    def rate_in_population(self, seen_rate: Any) -> Any:
        return shift_odds(seen_rate, 1 / self.non_event_factor)

    # Errors

    @property
    def variability(self) -> Variability:
        """Over the cells of `ByOutcome`."""
        if self.sampling.is_simple:  # not kept, because it is quickly made and as large as the tallies
            return OfIndependentPeople(self.people.cells)
        return (self.seen or self).once(Scored._variability_by_design)

    def _variability_by_design(self) -> Variability:
        return Variability.of(self.sampling, cell_of(self.position, self.y, len(self.risk)), 2 * len(self.risk))

    @property
    def df(self) -> float:
        return np.inf if self.sampling.is_simple else self.variability.df

    @cached_property
    def has_outcome_in_one_cluster(self) -> bool:
        """Nothing then shows how that outcome's risks vary, and a contrast of the outcomes would seem too precise."""
        return self.sampling.has_outcome_in_one_cluster(self.y)

    def error(self, influence: ByOutcome) -> float:
        """The standard error of a measure, from the influence of an event and of a non-event at each risk."""
        if self.seen:
            influence = in_population(influence, self.seen.weights, self.sampling.undersampling)
        return self.variability.error(influence.cells)

    # Bands of risk

    def bands(self, starts: Array) -> Tallies:
        """The entries from each start to the next. Starts rise from 0, and a band may be empty."""
        if self.sampling.is_simple:
            people = ByOutcome(_band_sums(self.people.events, starts), _band_sums(self.people.non_events, starts))
            return Tallies.of_independent(people, self.sampling.undersampling)
        band_of_entry = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(self.risk)))
        return Tallies.of(band_of_entry[self.position], len(starts), self.y, self.sampling)

    def between(self, thresholds: Array) -> Tallies:
        """The band under the first of some rising thresholds, and the band from each to the next."""
        return self.bands(np.append(0, np.searchsorted(self.key, significant(thresholds))))

    def groups(self, n_groups: int) -> RiskGroups:
        """Of about equal weight."""
        weights = self.weights.both
        starts = group_starts(self.key, weights, n_groups)
        tallies = self.bands(starts)
        with np.errstate(invalid="ignore"):  # scores have no expected events, and may be infinite
            expected = np.add.reduceat(weights * self.seen_risk, starts)
            in_all = expected
            if self.non_event_factor != 1:
                in_all = np.add.reduceat(self.population.weights.both * self.risk, starts)
        ends = np.append(starts[1:], len(self.risk)) - 1
        predicted = in_all / tallies.population.both
        return RiskGroups(tallies, expected, predicted, self.risk[starts], self.risk[ends])


def _band_sums(values: Array, starts: Array) -> Array:
    """np.add.reduceat, but with 0 for an empty band."""
    is_filled = starts < np.append(starts[1:], len(values))
    sums = np.zeros(len(starts))
    sums[is_filled] = np.add.reduceat(values, starts[is_filled])
    return sums

"""Events and non-events in groups, and the rates among them, each with the evidence that it rests on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.sampling.design import Sampling, Undersampling
from reportgen.sampling.variability import OfIndependentPeople, Variability
from reportgen.stats.estimates import Z95, Estimate, critical_value, ratio, wilson
from reportgen.stats.links import shift_odds


@dataclass(frozen=True)
class ByOutcome:
    """A value for the events of each group, and one for its non-events."""

    events: Array
    non_events: Array

    @classmethod
    def summed(cls, group: Array, y: Array, values: Array, n_groups: int = 0) -> "ByOutcome":
        return cls(np.bincount(group, y * values, n_groups), np.bincount(group, (1 - y) * values, n_groups))

    @cached_property
    def both(self) -> Array:
        both: Array = self.events + self.non_events
        return both

    @cached_property
    def total(self) -> float:
        return float(self.both.sum())

    @cached_property
    def total_events(self) -> float:
        return float(self.events.sum())

    @cached_property
    def total_non_events(self) -> float:
        return float(self.non_events.sum())

    @property
    def cells(self) -> Array:
        """All the events' values, and then all the non-events'."""
        return np.concatenate([self.events, self.non_events], axis=-1)


def cell_of(group: Array, y: Array, n_groups: int) -> Array:
    """Each row's place in `ByOutcome.cells`."""
    return np.asarray(group + n_groups * (y == 0))


def in_population(influence: ByOutcome, seen: ByOutcome, undersampling: Undersampling | None) -> ByOutcome:
    """An influence on a population's measure, as that of the people who were seen.

    The population's event rate is stated, so how many of each outcome the whole source holds adds no error. The more of
    the source that these people are, the more of each outcome's mean influence is taken out.
    """
    if undersampling is None:
        return influence

    def centred(values: Array, weights: Array, in_source: float) -> Array:
        share = min(weights.sum() / in_source, 1)
        mean = values @ weights / (weights.sum() or 1)
        return np.asarray(values - (1 - np.sqrt(1 - share)) * mean)

    return ByOutcome(
        centred(influence.events, seen.events, undersampling.events),
        centred(influence.non_events * undersampling.factor, seen.non_events, undersampling.non_events),
    )


@dataclass(frozen=True)
class Rate:
    """A proportion, and the number of independent people among whom it would be as precise."""

    value: float
    effective_size: float
    has_error: bool = True  # not where the whole sample is one cluster
    odds_factor: float = 1  # from the odds of the rows seen to those of an undersampled population

    @classmethod
    def with_error(cls, value: float, error: float, df: float, n_people: float) -> "Rate":
        """Korn and Graubard (1998): never more than the people, and fewer where the error itself is uncertain."""
        size = min(value * (1 - value) / error**2, n_people)
        return cls(value, max(size * (Z95 / critical_value(df)) ** 2, 1))

    @property
    def effective_events(self) -> float:
        return self.value * self.effective_size

    def estimate(self) -> Estimate:
        """The population's rate, with Wilson's interval."""
        seen = wilson(self.value, self.effective_size) if self.has_error else Estimate(self.value)
        return Estimate(*(shift_odds(rate, self.odds_factor) for rate in (seen.value, seen.low, seen.high)))


@dataclass(frozen=True)
class Tallies:
    """`weights` are for estimates and `people` for counts. Both are of the rows as they were seen."""

    weights: ByOutcome
    people: ByOutcome
    variability: Variability
    undersampling: Undersampling | None

    @classmethod
    def of(cls, group: Array, n_groups: int, y: Array, sampling: Sampling) -> "Tallies":
        people = ByOutcome.summed(group, y, sampling.people, n_groups)
        if sampling.is_simple:
            return cls.of_independent(people, sampling.undersampling)
        weights = ByOutcome.summed(group, y, sampling.weights, n_groups)
        variability = Variability.of(sampling, cell_of(group, y, n_groups), 2 * n_groups)
        return cls(weights, people, variability, sampling.undersampling)

    @classmethod
    def of_independent(cls, people: ByOutcome, undersampling: Undersampling | None) -> "Tallies":
        return cls(people, people, OfIndependentPeople(people.cells), undersampling)

    @property
    def n_groups(self) -> int:
        return len(self.people.events)

    @property
    def non_event_factor(self) -> float:
        return self.undersampling.factor if self.undersampling else 1

    @cached_property
    def population(self) -> ByOutcome:
        """The weights that the population's share of events would give."""
        return ByOutcome(self.weights.events, self.weights.non_events * self.non_event_factor)

    def events_in(self, groups: Array) -> Array:
        """The cells of some groups' events."""
        return groups

    def non_events_in(self, groups: Array) -> Array:
        return groups + self.n_groups

    def event_rate(self, groups: Array) -> Rate:
        seen = self.rate(self.events_in(groups), self.non_events_in(groups))
        return replace(seen, odds_factor=1 / self.non_event_factor)

    def non_event_rate(self, groups: Array) -> Rate:
        seen = self.rate(self.non_events_in(groups), self.events_in(groups))
        return replace(seen, odds_factor=self.non_event_factor)

    def rate(self, counted: Array, rest: Array) -> Rate:
        """The share that some cells have of themselves and the `rest`."""
        cells = np.concatenate([counted, rest])
        weights = self.weights.cells[cells]
        n_people = float(self.people.cells[cells].sum())
        value = float(ratio(weights[: len(counted)].sum(), weights.sum()))
        if self.variability.is_simple or not n_people:
            return Rate(value, n_people)
        own = self.variability.only(cells)
        is_counted = np.arange(len(cells)) < len(counted)
        error = own.error((is_counted - value) / weights.sum())
        if not (0 < value < 1 and error > 1e-9):
            return Rate(value, self._size_without_spread(own, weights.sum()), has_error=self.variability.df >= 1)
        return Rate.with_error(value, error, own.df, n_people)

    def _size_without_spread(self, own: Variability, total: float) -> float:
        """Kish's, for people with one outcome or in one cluster. They are taken to be as alike as all others."""
        of_people, of_units = own.squares
        return total**2 / (of_people + self._correlation * (of_units - of_people))

    @cached_property
    def _correlation(self) -> float:
        """Of the outcomes within a cluster. Where the sample cannot tell, a cluster counts as one person."""
        rate = self.weights.total_events / self.weights.total
        of_people, of_units = self.variability.squares
        residuals = np.repeat([1 - rate, -rate], self.n_groups)
        as_squares = ratio(self.variability.error(residuals) ** 2, rate * (1 - rate))
        correlation = ratio(as_squares - of_people, of_units - of_people)
        return float(np.clip(np.nan_to_num(correlation, nan=1), 0, 1))

    def estimate(self, value: float, influence: ByOutcome) -> Estimate:
        """A measure of the population, from the influence of each group's events and non-events."""
        seen = in_population(influence, self.weights, self.undersampling)
        return Estimate.wald(value, self.variability.error(seen.cells), self.variability.df)

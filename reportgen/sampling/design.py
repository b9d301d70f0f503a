"""How each row came to be in a sample: the people that it stands for, their weight, its cluster and its stratum."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Array


@dataclass(frozen=True)
class Undersampling:
    """A source that holds another share of events than its population, by design.

    Each non-event seen stands for `factor` of them. `events` and `non_events` count the source's analysed people.
    """

    factor: float
    events: float
    non_events: float


@dataclass(frozen=True)
class Sampling:
    """`people` is for counting, and `weights` for estimating. They differ only where there are sampling weights.

    Clusters and strata are codes from 0, and no cluster lies in two strata. A survey has `stratum_sizes`: how many
    clusters, or else people, were drawn in each stratum. They stay as they are when rows are left out, because it is
    chance how many of those drawn belong to a part of the population.
    """

    people: Array
    sampling_weights: Array | None = None
    clusters: Array | None = None
    strata: Array | None = None
    stratum_sizes: Array | None = None
    undersampling: Undersampling | None = None

    @property
    def is_simple(self) -> bool:
        """Whether the people are independent and count alike, as textbook errors and tests assume."""
        return self.clusters is None and self.stratum_sizes is None

    @property
    def is_one_cluster(self) -> bool:
        return self.clusters is not None and len(self.numbered_clusters[1]) == 1

    @cached_property
    def n_people(self) -> float:
        return float(self.people.sum())

    @cached_property
    def person_weights(self) -> Array | float:
        """The weight of one person of each row, scaled to a mean of 1."""
        if self.sampling_weights is None or not self.n_people:
            return 1.0
        relative = self.sampling_weights / self.sampling_weights.max()  # so that equal weights are exactly 1
        return np.asarray(relative * (self.n_people / float(self.people @ relative)))

    @cached_property
    def weights(self) -> Array:
        """Each row's weight in an estimate. They add up to the number of people."""
        return self.people if self.sampling_weights is None else self.people * self.person_weights

    @cached_property
    def numbered_clusters(self) -> tuple[Array, Array]:
        """Each row's cluster, counted from 0 among those that are here, and each of those clusters' stratum."""
        assert self.clusters is not None
        is_here = np.bincount(self.clusters) > 0
        numbers = (np.cumsum(is_here) - 1)[self.clusters]
        strata = np.zeros(is_here.sum(), dtype=np.intp)
        if self.strata is not None:
            strata[numbers] = self.strata
        return numbers, strata

    @property
    def non_event_factor(self) -> float:
        return self.undersampling.factor if self.undersampling else 1

    def population_weights(self, y: Array) -> Array:
        """The weights under which the rows have the population's share of events."""
        return self.weights * np.where(y, 1, self.non_event_factor) if self.undersampling else self.weights

    def distinct_outcomes(self, y: Array) -> tuple[float, float]:
        """The events and the non-events, where a cluster whose people all have one outcome counts once."""
        if self.clusters is None:
            n_events = float(self.people @ y)
            return n_events, self.n_people - n_events
        events = np.bincount(self.clusters, self.people * y)
        non_events = np.bincount(self.clusters, self.people * (1 - y))
        is_mixed = (events > 0) & (non_events > 0)
        n_events = np.where(is_mixed, events, events > 0).sum()
        return float(n_events), float(np.where(is_mixed, non_events, non_events > 0).sum())

    def has_outcome_in_one_cluster(self, y: Array) -> bool:
        """Whether one cluster holds all the events, or all the non-events."""
        if self.clusters is None:
            return False
        of_outcomes = (self.clusters[(y == outcome) & (self.people > 0)] for outcome in (0, 1))
        return any(len(clusters) and clusters.min() == clusters.max() for clusters in of_outcomes)

    def take(self, rows: Array) -> "Sampling":
        def part(values: Array | None) -> Array | None:
            return None if values is None else values[rows]

        return replace(
            self,
            people=self.people[rows],
            sampling_weights=part(self.sampling_weights),
            clusters=part(self.clusters),
            strata=part(self.strata),
        )

    def with_people(self, people: Array) -> "Sampling":
        """The same rows, counted as a fold or a resample has them."""
        return replace(self, people=people)

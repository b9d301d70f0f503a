"""What follows from acting on everyone whose risk reaches a threshold."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome, Tallies
from reportgen.stats.estimates import Estimate


@dataclass(frozen=True)
class Cut:
    """A threshold, with the bands of risk that reach it and those that do not."""

    threshold: float
    tallies: Tallies
    flagged: Array
    passed: Array

    @property
    def n_flagged(self) -> float:
        return float(self.tallies.people.both[self.flagged].sum())

    @property
    def n_caught(self) -> float:
        return float(self.tallies.people.events[self.flagged].sum())

    @property
    def n_missed(self) -> float:
        return float(self.tallies.people.events[self.passed].sum())

    @property
    def share_flagged(self) -> float:
        population = self.tallies.population
        return float(population.both[self.flagged].sum() / population.total)

    @property
    def sensitivity(self) -> Estimate:
        cells = self.tallies.events_in
        return self.tallies.rate(cells(self.flagged), cells(self.passed)).estimate()

    @property
    def specificity(self) -> Estimate:
        cells = self.tallies.non_events_in
        return self.tallies.rate(cells(self.passed), cells(self.flagged)).estimate()

    @property
    def positive_predictive_value(self) -> Estimate:
        return self.tallies.event_rate(self.flagged).estimate()

    @property
    def negative_predictive_value(self) -> Estimate:
        return self.tallies.non_event_rate(self.passed).estimate()

    def _benefits(self, acted_on: Array) -> ByOutcome:
        """A true positive gains 1, and a false one costs the threshold's odds (Vickers and Elkin 2006)."""
        acts = np.zeros(self.tallies.n_groups)
        acts[acted_on] = 1
        return ByOutcome(acts, -acts * self.threshold / (1 - self.threshold))

    def _mean(self, benefits: ByOutcome) -> float:
        population = self.tallies.population
        return float(benefits.cells @ population.cells / population.total)

    @property
    def net_benefit(self) -> float:
        return self._mean(self._benefits(self.flagged))

    @property
    def net_benefit_of_all(self) -> float:
        return self._mean(self._benefits(np.arange(self.tallies.n_groups)))

    def net_benefit_estimate(self) -> Estimate:
        benefits = self._benefits(self.flagged)
        value = self._mean(benefits)
        total = self.tallies.population.total
        influence = ByOutcome((benefits.events - value) / total, (benefits.non_events - value) / total)
        return self.tallies.estimate(value, influence)


def cuts(scored: Scored, thresholds: Array) -> Iterator[Cut]:
    """At each of some rising thresholds."""
    tallies = scored.between(thresholds)
    bands = np.arange(tallies.n_groups)
    for place, threshold in enumerate(thresholds, 1):
        yield Cut(float(threshold), tallies, flagged=bands[place:], passed=bands[:place])

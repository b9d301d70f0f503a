"""Outcomes and risks, sorted and tallied once for every measure of performance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.links import shift_odds
from reportgen.stats.weighted import group_starts, significant


@dataclass(frozen=True)
class Groups:
    """Rows, events and expected events as they were seen, and the mean risk in the population."""

    rows: Array
    events: Array
    expected: Array
    predicted: Array
    lowest: Array
    highest: Array


@dataclass(frozen=True)
class Scored:
    """One entry for each distinct risk, in increasing order.

    Where non-events were undersampled, each one seen stands for `inflation` of them and `risk` is the population's.
    """

    risk: Array
    events: Array
    others: Array
    key: Array  # the risk to 12 digits
    position: Array  # each input row's entry
    inflation: float = 1

    @classmethod
    def of(cls, y: Array, risk: Array, weights: Array, inflation: float = 1) -> "Scored":
        order = np.argsort(risk)
        ordered = risk[order]
        key = significant(ordered)
        first = np.append(True, key[1:] != key[:-1])[: len(key)]
        position = np.empty(len(risk), dtype=np.int32)
        position[order] = np.cumsum(first, dtype=np.int32) - 1
        events, others = np.bincount(position, y * weights), np.bincount(position, (1 - y) * weights)
        return cls(ordered[first], events, others, key[first], position, inflation)

    @cached_property
    def rows(self) -> Array:
        rows: Array = self.events + self.others
        return rows

    @cached_property
    def total(self) -> float:
        return float(self.rows.sum())

    @cached_property
    def total_events(self) -> float:
        return float(self.events.sum())

    @property
    def both_classes(self) -> bool:
        return 0 < self.total_events < self.total

    @cached_property
    def outside(self) -> float:
        """Rows whose risk is not a probability, as the identity and log links can give."""
        return float(self.rows[(self.risk < 0) | (self.risk > 1)].sum())

    @cached_property
    def seen_risk(self) -> Array:
        """The risk among rows sampled as these were. Tests and intervals use it."""
        risk: Array = shift_odds(self.risk, self.inflation)
        return risk

    @cached_property
    def population(self) -> "Scored":
        """The counts that the population would give."""
        return self if self.inflation == 1 else replace(self, others=self.others * self.inflation, inflation=1)

    def in_population(self, rate: Any) -> Any:
        return shift_odds(rate, 1 / self.inflation)

    def groups(self, count: int) -> Groups:
        starts = group_starts(self.key, self.rows, count)
        rows, events, population = (np.add.reduceat(v, starts) for v in (self.rows, self.events, self.population.rows))
        with np.errstate(invalid="ignore"):  # scores have no expected events, and may be infinite
            expected = np.add.reduceat(self.rows * self.seen_risk, starts)
            predicted = expected if self.inflation == 1 else np.add.reduceat(self.population.rows * self.risk, starts)
        ends = np.append(starts[1:], len(self.risk)) - 1
        return Groups(rows, events, expected, predicted / population, self.risk[starts], self.risk[ends])

    def at_or_above(self, thresholds: Array) -> tuple[Array, Array]:
        """The events and non-events whose risk reaches each threshold."""
        index = np.searchsorted(self.key, significant(thresholds))
        events, others = (np.append(np.cumsum(counts[::-1])[::-1], 0)[index] for counts in (self.events, self.others))
        return events, others

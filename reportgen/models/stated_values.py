"""The values at which a predictor's association is stated: its levels, or its round quartiles."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.imputed import MISSING_LEVEL
from reportgen.frame import Column
from reportgen.stats.weighted import significant, tally

Kind = Literal["level", "quartiles", "range"]
_MOST_LEVELS = 12
_TAILS = (0.25, 0.05, 0.01, 0)


@dataclass(frozen=True)
class StatedValues:
    """`values` are levels with the reference first, or numbers in rising order. `counts` rank them as typical."""

    column: Column
    kind: Kind
    values: Array
    counts: Array

    @property
    def typical(self) -> float:
        return float(self.values[np.argmax(self.counts)])

    @property
    def few(self) -> Array:
        """The first value, and the commonest of the others."""
        commonest = 1 + np.argsort(-self.counts[1:], kind="stable")[: _MOST_LEVELS - 1]
        return np.take(self.values, np.sort(np.append(0, commonest)))

    def at(self, values: Array) -> Column:
        return replace(self.column, values=values.astype(self.column.values.dtype))

    def text(self, value: float) -> str:
        if np.isnan(value):
            return MISSING_LEVEL
        return self.column.value_labels.get(value) or self.column.text(value)


def _without_rows(column: Column) -> Column:
    return Column(column.values[:0], column.kind, column.levels, column.codes, value_labels=column.value_labels)


def has_two_values(column: Column) -> bool:
    """Or fewer."""
    known = column.values[~column.missing]
    return not known.size or bool(((known == known.min()) | (known == known.max())).all())


def levels(column: Column, weights: Array, *, unused: bool = False) -> StatedValues:
    """With `unused`, also the levels of a category that no row holds."""
    if column.kind == "category":
        counts = column.counts(weights)
        values = np.flatnonzero((counts > 0) | unused)
        return StatedValues(_without_rows(column), "level", values, counts[values])
    known = ~column.missing
    return StatedValues(_without_rows(column), "level", *tally(column.values[known], weights[known]))


def _rounded(values: Array) -> Array:
    """To the fewest digits, from two, that move no value by more than a twentieth of their range."""
    for digits in range(2, 13):
        rounded = significant(values, digits)
        if np.abs(rounded - values).max() <= np.ptp(values) / 20:
            break
    return rounded


def quartiles(column: Column, weights: Array, chosen: Array) -> StatedValues:
    """The quartiles of the `chosen` rows, which have `weights`. Where those are equal, a wider range."""
    known = ~column.missing[chosen]
    # The extremes of all rows take no weight. They give a range where the chosen rows hold only one value.
    extremes = np.array([np.nanmin(column.values), np.nanmax(column.values)])
    ordered, counts = tally(column.values[chosen][known], weights[known])
    cumulative = np.cumsum(counts)
    kind: Kind = "range"
    values = extremes[[0, 0, 1]]
    tails = _TAILS if len(ordered) > 1 else ()
    for tail in tails:
        # Hyndman and Fan's type 1, so that each is a value that occurs.
        values = ordered[np.searchsorted(cumulative, cumulative[-1] * np.array([tail, 0.5, 1 - tail]))]
        if values[0] < values[-1]:
            kind = "quartiles" if tail == 0.25 else "range"
            break
    if column.kind != "date":
        values = _rounded(values)
    distinct = np.unique(values)
    return StatedValues(_without_rows(column), kind, distinct, (distinct == values[1]).astype(float))

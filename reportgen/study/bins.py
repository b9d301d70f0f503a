"""A variable's distribution in a reference sample, against which others are compared."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.stability import deciles
from reportgen.formats import Formats
from reportgen.formula.categories import respelt
from reportgen.frame import Column
from reportgen.sampling.corrections import ShareEffect
from reportgen.sampling.design import Sampling
from reportgen.sampling.variability import Variability
from reportgen.stats.estimates import ratio
from reportgen.stats.weighted import significant, tally

BinKind = Literal["range", "value", "new", "missing"]
_FEW_VALUES = 10
_MOST_SHARES = 20


def _distinct(column: Column, weights: Array) -> tuple[Column, Array]:
    """Sorted distinct values are binned many times faster than the rows."""
    values, counts = tally(column.values, weights)
    return replace(column, values=values, undefined=None), counts


def _texts(points: tuple[float, ...]) -> list[str]:
    """With the fewest digits that tell the points apart."""
    for style in ("s3", "s5", "s12"):
        texts = [Formats()(point, "short" if point.is_integer() else style) for point in points]
        if len(set(texts)) == len(texts):
            break
    return texts


@dataclass(frozen=True)
class Bins:
    """Ranges that end at `edges`, or single `values` or `levels`. Two more bins hold new values and missing ones.

    An edge that is among the `peaks` is held by so many rows that it is a bin of its own.
    """

    edges: tuple[float, ...] | None = None
    values: tuple[float, ...] | None = None
    levels: tuple[str, ...] | None = None
    peaks: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: Column, weights: Array) -> "Bins":
        if column.kind in ("category", "logical"):
            return cls(levels=column.as_category().used_levels(weights))
        values, counts = tally(significant(column.values), weights)
        known = ~np.isnan(values)
        if known.sum() <= _FEW_VALUES:
            finite = tuple(values[np.isfinite(values)].tolist())
            if len(finite) == known.sum():
                return cls(values=finite)
            return cls(edges=finite or (0.0,), peaks=finite)  # the two outer ranges hold the infinite values
        edges, peaks = deciles(values[known], counts[known])
        return cls(edges=tuple(edges.tolist()), peaks=tuple(peaks.tolist()))

    @property
    def described(self) -> list[tuple[str, BinKind]]:
        """Each bin's label and kind."""
        if self.edges is not None:
            own = self._ranges(self.edges)
        else:
            own = [(text, "value") for text in self.levels or _texts(self.values or ())]
        return [*own, ("(new)", "new"), ("(missing)", "missing")]

    def _ranges(self, edges: tuple[float, ...]) -> list[tuple[str, BinKind]]:
        ranges: list[tuple[str, BinKind]] = []
        below = None
        for edge, text in zip(edges, _texts(edges), strict=True):
            if edge in self.peaks:
                ranges += [(f"{below} to under {text}" if below else f"Under {text}", "range"), (text, "value")]
            else:
                ranges.append((f"{below} to {text}" if below else f"Up to {text}", "range"))
            below = f"Over {text}" if edge in self.peaks else text
        return [*ranges, (f"Over {text}" if edges else "All", "range")]

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.described]

    def index(self, column: Column) -> Array:
        new = len(self.labels) - 2
        if self.levels is not None:
            found = respelt(column, self.levels).with_levels(self.levels).values
        elif column.kind == "category":
            found = np.full(len(column.values), -1)
        elif self.edges is not None:
            values = significant(column.values)
            found = np.searchsorted(self.edges, values) + np.searchsorted(self.peaks, values, "right")
        else:
            values = significant(column.values)
            found = np.where(np.isin(values, self.values or ()), np.searchsorted(self.values or (), values), -1)
        return np.where(column.missing, new + 1, np.where(found < 0, new, found))

    def counts(self, column: Column, weights: Array) -> Array:
        column, weights = _distinct(column, weights)
        return np.bincount(self.index(column), weights, len(self.labels))


def _design_effect(bin_of_row: Array, weights: Array, sampling: Sampling) -> ShareEffect:
    """Of the shares of the bins. The smallest of many are pooled, which bounds the work."""
    place = np.minimum(np.argsort(np.argsort(-weights, kind="stable")), _MOST_SHARES - 1)
    pooled = np.bincount(place, weights)
    return ShareEffect.of(Variability.of(sampling, place[bin_of_row], len(pooled)), pooled)


@dataclass(frozen=True)
class Distribution:
    """`counts` are people. Under sampling weights, `mean_weights` holds that of the people in each bin."""

    bins: Bins
    counts: tuple[float, ...]
    mean_weights: tuple[float, ...] | None = None
    design_effect: ShareEffect = field(default_factory=ShareEffect)

    @property
    def weights(self) -> Array:
        return np.asarray(np.multiply(self.counts, self.mean_weights or 1))

    @classmethod
    def of(cls, column: Column, sampling: Sampling) -> "Distribution":
        """In bins of its own."""
        if not sampling.is_simple:
            return cls.over(Bins.of(column, sampling.weights), column, sampling)
        distinct, people = _distinct(column, sampling.people)
        return cls.over(Bins.of(distinct, people), distinct, Sampling(people))

    @classmethod
    def over(cls, bins: Bins, column: Column, sampling: Sampling) -> "Distribution":
        if sampling.is_simple:
            return cls(bins, tuple(bins.counts(column, sampling.people).tolist()))
        bin_of_row = bins.index(column)
        people = np.bincount(bin_of_row, sampling.people, len(bins.labels))
        weights = np.bincount(bin_of_row, sampling.weights, len(bins.labels))
        mean_weights = None
        if sampling.sampling_weights is not None:
            mean_weights = tuple(np.nan_to_num(ratio(weights, people), nan=1).tolist())
        return cls(bins, tuple(people.tolist()), mean_weights, _design_effect(bin_of_row, weights, sampling))

"""Summaries of values with frequency weights. Each equals the summary of the repeated rows."""

from typing import Any

import numpy as np

from reportgen.arrays import Array

_POWERS = np.array([float(f"1e{power}") for power in range(301)])
_BLOCK = 65_536
_ROUNDING_OF_WEIGHTS = 1e-6  # sampling weights that are all alike add up to whole numbers only this closely


def significant(values: Array, digits: int = 12) -> Array:
    """Values rounded as R's signif() does. Risks that agree to 12 digits count as equal."""
    if np.size(values) > _BLOCK:  # blocks keep the intermediate arrays small
        whole = np.empty(len(values))
        for start in range(0, len(values), _BLOCK):
            whole[start : start + _BLOCK] = significant(values[start : start + _BLOCK], digits)
        return whole
    with np.errstate(all="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(values)))
        decimals = np.fmin(np.fmax(decimals, -300), 300).astype(np.intp)  # unlike clip(), these turn NaN into a number
        up = _POWERS[np.maximum(decimals, 0)]
        down = _POWERS[np.maximum(-decimals, 0)]
        rounded: Array = np.rint(values * up / down) * down / up
    return rounded


def tally(values: Array, weights: Array) -> tuple[Array, Array]:
    """The distinct values that have weight, in order, and the weight of each."""
    if (values[1:] > values[:-1]).all():
        distinct, counts = values, weights
    elif (weights == 1).all():
        distinct, counts = np.unique(values, return_counts=True)
    else:
        distinct, position = np.unique(values, return_inverse=True)
        counts = np.bincount(position, weights)
    used = slice(None) if counts.all() else counts > 0
    return distinct[used], counts[used].astype(float, copy=False)


def with_finite_ends(values: Array) -> Array:
    """Infinite values moved to a little beyond the finite ones, so that every rank and every tie stays as it is."""
    if not np.isinf(values).any():
        return values
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    margin = (high - low or abs(high) or 10) / 10
    return np.clip(values, low - margin, high + margin)


def _at(ordered: Array, counts: Array, people_before: Any) -> Array:
    """The value of the person who has so many before them."""
    cumulative = np.cumsum(counts)
    whole = np.rint(cumulative)
    if np.abs(cumulative - whole).max(initial=0) < _ROUNDING_OF_WEIGHTS:
        cumulative = whole
    places = np.searchsorted(cumulative, people_before, "right")
    return np.asarray(ordered[np.minimum(places, len(ordered) - 1)])


def _interpolate(ordered: Array, counts: Array, people_before: Array, fraction: Array) -> Array:
    below, above = _at(ordered, counts, [people_before, people_before + 1])
    between: Array = below + fraction * (above - below)
    return between


class Ordered:
    """Weighted values in order, for the functions of a formula, which must agree with R's to the last bit."""

    def __init__(self, values: Array, weights: Array) -> None:
        self.values, self.counts = tally(values, weights)
        self.size = float(self.counts.sum())

    def at(self, ranks: Any) -> Array:
        """Ranks count from 1."""
        return _at(self.values, self.counts, np.subtract(ranks, 1))

    def quantiles(self, shares: Any) -> list[float]:
        """Type 7 in R's own arithmetic, whose last bit decides the side on which a row at the quantile falls."""
        rank = 1 + (self.size - 1) * np.asarray(shares, dtype=float)
        below, above = self.at([np.floor(rank), np.ceil(rank)])
        between = (1 - rank % 1) * below + rank % 1 * above
        return list(map(float, np.where(below == above, below, between)))


def quantiles(values: Array, weights: Array, shares: Any) -> Array:
    """Hyndman and Fan's type 7, the default in R. A rounding error never puts it below a value that it falls on."""
    ordered, counts = tally(values, weights)
    position = (counts.sum() - 1) * np.asarray(shares, dtype=float)
    people_before = np.floor(position + 1e-9)
    return _interpolate(ordered, counts, people_before, np.maximum(position - people_before, 0))


def cut_points(ordered: Array, counts: Array, groups: int) -> Array:
    """Type-7 quantiles at 0, 1/groups, …, 1, placed by integer arithmetic so that rounding moves no row."""
    people_before, rest = np.divmod((round(counts.sum()) - 1) * np.arange(groups + 1), groups)
    return _interpolate(with_finite_ends(ordered), counts, people_before, rest / groups)


def group_starts(ordered: Array, counts: Array, groups: int) -> Array:
    """Where each quantile group begins among distinct ordered values. Groups are closed on the right.

    So a lowest value that is itself an inner cut point is a group of its own.
    """
    if len(ordered) <= groups:
        return np.arange(len(ordered))
    inner = np.unique(cut_points(ordered, counts, groups)[1:])[:-1]
    return np.unique(np.append(0, np.searchsorted(ordered, inner, "right")))


def quantile_groups(values: Array, weights: Array, groups: int) -> Array:
    """Each row's quantile group, from 0."""
    rounded = significant(values)
    ordered, counts = tally(rounded, weights)
    return np.searchsorted(ordered[group_starts(ordered, counts, groups)[1:]], rounded, "right")


def mean_and_sd(values: Array, weights: Array) -> tuple[float, float]:
    total = weights.sum()
    if total == 0:
        return np.nan, np.nan
    mean = float(values @ weights / total)
    if total <= 1:
        return mean, np.nan
    return mean, float(np.sqrt((values - mean) ** 2 @ weights / (total - 1)))


def correlation(first: Array, second: Array, weights: Array) -> float:
    mean_a, sd_a = mean_and_sd(first, weights)
    mean_b, sd_b = mean_and_sd(second, weights)
    if not (sd_a > 1e-12 * abs(mean_a) and sd_b > 1e-12 * abs(mean_b)):
        return np.nan
    return float((first - mean_a) * (second - mean_b) @ weights / (weights.sum() - 1) / (sd_a * sd_b))


def standardised_difference(mean_a: float, sd_a: float, mean_b: float, sd_b: float) -> float:
    """The difference in means over the root of the mean variance (Austin 2009)."""
    pooled = np.sqrt((sd_a**2 + sd_b**2) / 2)
    return (mean_a - mean_b) / pooled if pooled > 0 else np.nan


def systematic(key: Array, weights: Array, size: int) -> tuple[Array, Array]:
    """At most `size` rows with new weights, evenly spaced in the order of `key`, so that row order plays no part."""
    if len(key) <= size:
        return np.arange(len(key)), weights
    order = np.argsort(key)
    cumulative = np.cumsum(weights[order])
    picks = order[np.searchsorted(cumulative, (np.arange(size) + 0.5) * cumulative[-1] / size)]
    rows, counts = np.unique(picks, return_counts=True)
    return rows, counts.astype(float)


def grid_counts(x: Array, y: Array, people: Array, n_across: int = 40) -> list[tuple[float, float, float]]:
    """A scatter plot as each cell's centre and count. It does not grow with the rows, or show anyone's values."""

    def snap(values: Array) -> tuple[Array, Array]:
        centres = np.linspace(values.min(), values.max(), n_across)
        width = (centres[1] - centres[0]) or 1
        return np.rint((values - centres[0]) / width).astype(np.intp), centres

    across, x_centres = snap(x)
    up, y_centres = snap(y)
    counts = np.bincount(across * n_across + up, people)
    return [(x_centres[cell // n_across], y_centres[cell % n_across], counts[cell]) for cell in np.flatnonzero(counts)]

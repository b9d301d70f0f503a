"""Summaries of values with frequency weights. Each equals the summary of the repeated rows."""

from typing import Any

import numpy as np

from reportgen.arrays import Array

_POWERS = np.array([float(f"1e{power}") for power in range(301)])
_BLOCK = 65_536


def significant(values: Array, digits: int = 12) -> Array:
    """Values rounded as R's signif() does. Risks that agree to 12 digits count as equal."""
    if np.size(values) > _BLOCK:  # blocks keep the intermediate arrays small
        whole = np.empty(len(values))
        for start in range(0, len(values), _BLOCK):
            whole[start : start + _BLOCK] = significant(values[start : start + _BLOCK], digits)
        return whole
    with np.errstate(all="ignore"):
        power = np.fmin(np.fmax(digits - 1 - np.floor(np.log10(np.abs(values))), -300), 300).astype(np.intp)
        up, down = _POWERS[np.maximum(power, 0)], _POWERS[np.maximum(-power, 0)]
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


def _interpolate(ordered: Array, cumulative: Array, rank: Array, fraction: Array) -> Array:
    below, above = (
        ordered[np.minimum(np.searchsorted(cumulative, r, "right"), len(ordered) - 1)] for r in (rank, rank + 1)
    )
    between: Array = below + fraction * (above - below)
    return between


def quantiles(values: Array, weights: Array, shares: Any) -> Array:
    """Hyndman and Fan's type 7, the default in R."""
    ordered, counts = tally(values, weights)
    position = (counts.sum() - 1) * np.asarray(shares, dtype=float)
    rank = np.floor(position + 1e-9)
    return _interpolate(ordered, np.cumsum(counts), rank, np.maximum(position - rank, 0))


def cut_points(ordered: Array, counts: Array, groups: int) -> Array:
    """Type-7 quantiles at 0, 1/groups, …, 1, placed by integer arithmetic so that rounding moves no row."""
    cumulative = np.cumsum(counts)
    rank, rest = np.divmod((round(cumulative[-1]) - 1) * np.arange(groups + 1), groups)
    return _interpolate(with_finite_ends(ordered), cumulative, rank, rest / groups)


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
    return mean, float(np.sqrt((values - mean) ** 2 @ weights / (total - 1))) if total > 1 else np.nan


def correlation(first: Array, second: Array, weights: Array) -> float:
    (mean_a, sd_a), (mean_b, sd_b) = mean_and_sd(first, weights), mean_and_sd(second, weights)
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

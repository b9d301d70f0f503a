"""Restricted cubic splines: the smooth curves of calibration and residual plots, and the test of linearity."""

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import Link
from reportgen.stats.regression import Fit
from reportgen.stats.solver import Start
from reportgen.stats.tails import Z95
from reportgen.stats.threads import over_rows
from reportgen.stats.weighted import quantiles

_KNOT_SHARES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}


def knots_for(values: Array, weights: Array, count: int) -> Array:
    """Harrell's quantiles. Tied values give fewer knots."""
    return np.unique(quantiles(values, weights, _KNOT_SHARES[count]))


def basis(values: Array, knots: Array) -> Array:
    """A constant, the values, and a curved column for each knot beyond two."""
    width = (knots[-1] - knots[0]) or 1
    k, columns = (knots - knots.mean()) / width, np.empty((max(len(knots), 2), len(values)))

    def fill(rows: slice) -> None:
        x = (values[rows] - knots.mean()) / width
        beyond = np.maximum(x - k[:, None], 0)
        cubes, inner = beyond * beyond * beyond, k[:-2, None]
        columns[0, rows], columns[1, rows] = 1, x
        if len(k) > 2:
            columns[2:, rows] = cubes[:-2] - (cubes[-2] * (k[-1] - inner) - cubes[-1] * (k[-2] - inner)) / (
                k[-1] - k[-2]
            )

    over_rows(fill, len(values))
    return columns


def smooth(x: Array, y: Array, weights: Array, link: Link, knots: int) -> tuple[Fit, Array, Array] | None:
    """The fit, a grid over the central 99% of x, and the curve there with its 95% limits. None if there is no fit."""
    *places, low, high = quantiles(x, weights, [*_KNOT_SHARES[knots], 0.005, 0.995])
    grid, chosen = np.linspace(low, high, 40), np.unique(places)
    for places_used in (chosen, chosen[[0, -1]]):  # a line, where the data cannot carry a curve
        likelihood, near = Likelihood(basis(x, places_used), y, weights, link), None
        if link.name == "logit":  # x is then the log-odds, and the line that it predicts is a close start
            line = np.append([places_used.mean(), np.ptp(places_used) or 1], np.zeros(len(likelihood.x) - 2))
            near = Start(line, likelihood.information(line))
        fit = Fit.of(likelihood, near=near)
        if fit.status == "ok" and fit.rank > 1:
            at = basis(grid, places_used)
            error = np.sqrt(np.maximum(((fit.covariance() @ at) * at).sum(axis=0), 0))
            return fit, grid, link.risk(fit.coefficients @ at + np.outer([0, -Z95, Z95], error))
    return None

"""Restricted cubic splines: the smooth curves of calibration and residual plots, and the test of linearity."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.estimates import critical_value
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import Link
from reportgen.stats.regression import Fit
from reportgen.stats.solver import Start
from reportgen.stats.threads import over_rows
from reportgen.stats.weighted import quantiles

_KNOT_SHARES = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95), 5: (0.05, 0.275, 0.5, 0.725, 0.95)}


def knots_for(values: Array, weights: Array, count: int) -> Array:
    """Harrell's quantiles. Tied values give fewer knots."""
    return np.unique(quantiles(values, weights, _KNOT_SHARES[count]))


def _columns(values: Array, knots: Array, out: Array) -> Array:
    width = (knots[-1] - knots[0]) or 1
    x = (values - knots.mean()) / width
    out[0] = 1
    out[1] = x
    if len(knots) > 2:
        places = (knots - knots.mean()) / width
        beyond = np.maximum(x - places[:, None], 0)
        cubes = beyond * beyond * beyond
        inner = places[:-2, None]
        # The last two cubes are mixed in so that the curve is straight beyond the last knot.
        straightening = cubes[-2] * (places[-1] - inner) - cubes[-1] * (places[-2] - inner)
        out[2:] = cubes[:-2] - straightening / (places[-1] - places[-2])
    return out


def basis(values: Array, knots: Array) -> Array:
    """A constant, the values, and a curved column for each knot beyond two."""
    columns = np.empty((max(len(knots), 2), len(values)))
    over_rows(lambda rows: _columns(values[rows], knots, columns[:, rows]), len(values))
    return columns


def spline_values(values: Array, knots: Array, coefficients: Array) -> Array:
    """One row for each row of coefficients. The whole basis is never held."""

    def block(rows: slice) -> Array:
        part = values[rows]
        return np.asarray(coefficients @ _columns(part, knots, np.empty((coefficients.shape[1], len(part)))))

    return np.hstack(over_rows(block, len(values)))


@dataclass(frozen=True)
class Smooth:
    """`grid` spans the central 99% of the values."""

    fit: Fit
    knots: Array
    grid: Array

    def band(self, covariance: Array, df: float) -> Array:
        """Three rows: the curve over the grid, and its 95% limits."""
        x = basis(self.grid, self.knots)
        margin = critical_value(df) * np.sqrt(np.maximum(((covariance @ x) * x).sum(axis=0), 0))
        eta = self.fit.coefficients @ x
        return self.fit.likelihood.link.risk(np.array([eta, eta - margin, eta + margin]))


def _near_the_diagonal(likelihood: Likelihood, knots: Array) -> Start:
    """Where x is the log-odds, the line that it predicts is a close start."""
    line = np.zeros(len(likelihood.x))
    line[0] = knots.mean()
    line[1] = np.ptp(knots) or 1
    return Start(line, likelihood.information(line))


def smooth(x: Array, y: Array, weights: Array, link: Link, n_knots: int) -> Smooth | None:
    """A line, where the data cannot carry a curve. None if there is no fit at all."""
    *places, low, high = quantiles(x, weights, [*_KNOT_SHARES[n_knots], 0.005, 0.995])
    distinct = np.unique(places)
    for knots in (distinct, distinct[[0, -1]]):
        likelihood = Likelihood(basis(x, knots), y, weights, link)
        near = _near_the_diagonal(likelihood, knots) if link.name == "logit" else None
        fit = Fit.of(likelihood, near=near)
        if fit.status == "ok" and fit.rank > 1:
            return Smooth(fit, knots, np.linspace(low, high, 40))
    return None

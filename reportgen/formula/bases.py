"""scale(), poly(), ns() and bs(), giving the columns that R gives."""

from typing import Any

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.formula.scope import Arguments, Basis
from reportgen.frame import Column
from reportgen.stats.weighted import mean_and_sd, quantiles


def scale(arguments: Arguments) -> Column:
    x = arguments.numbers("x")
    given_centre = (arguments.constants("center") or [True])[0]
    given_spread = (arguments.constants("scale") or [True])[0]
    if not (isinstance(given_centre, bool | float) and isinstance(given_spread, bool | float)):
        raise arguments.refusal("'center' and 'scale' must each be TRUE, FALSE or a number.")

    def find(values: Array, weights: Array) -> list[float]:
        centre = mean_and_sd(values, weights)[0] if given_centre is True else float(given_centre)
        spread = given_spread
        if given_spread is True:
            spread = float(np.sqrt((values - centre) ** 2 @ weights / max(weights.sum() - 1, 1)))
        return [centre, spread or 1.0]

    if given_centre is True or given_spread is True:
        centre, spread = arguments.learn("centre and scale", x, find)
        return Column((x - centre) / spread)
    return Column((x - given_centre) / (given_spread or 1))


def poly(arguments: Arguments) -> Basis:
    """Orthogonal polynomials by their three-term recurrence."""
    x = arguments.numbers("x")
    degree = arguments.whole("degree", 1, 20) or 1
    if arguments.flag("raw", default=False):
        return Basis(x ** np.arange(1, degree + 1)[:, None])

    def polynomials(values: Array, centres: list[float], norms: list[float]) -> list[Array]:
        terms = [np.zeros_like(values), np.ones_like(values)]
        for i, centre in enumerate(centres):
            terms.append((values - centre) * terms[-1] - (norms[i] / norms[i - 1] if i else 0) * terms[-2])
        return terms[1:]

    def find(values: Array, weights: Array) -> dict[str, list[float]]:
        if len(np.unique(values)) <= degree:
            raise arguments.refusal("the degree must be less than the number of distinct values.")
        centres: list[float] = []
        norms = [float(weights.sum())]
        last = np.ones_like(values)
        for _ in range(degree):
            centres.append(float((values * last**2) @ weights / norms[-1]))
            last = polynomials(values, centres, norms)[-1]
            norms.append(float(last**2 @ weights))
        return {"centres": centres, "norms": norms}

    learnt = arguments.learn("centring", x, find)
    return Basis(np.array(polynomials(x, **learnt)[1:]) / np.sqrt(learnt["norms"][1:])[:, None])


def _knots(arguments: Arguments, x: Array, degree: int, *, spent: int) -> Array:
    """The full knot sequence. `spent` is the number of columns that a spline without inner knots has."""
    inner = arguments.fixed_numbers("knots")
    boundary = arguments.fixed_numbers("Boundary.knots", 2)
    n_to_place = 0
    if inner is None:
        df = arguments.whole("df", 1, limits.BASIS_COLUMNS) or 0
        n_to_place = max(df - spent, 0)

    def find(values: Array, weights: Array) -> dict[str, Any]:
        low, high = sorted(boundary or (float(values.min()), float(values.max())))
        inside = (values >= low) & (values <= high)
        if not n_to_place:
            return {"knots": inner or [], "boundary": [low, high]}
        if not inside.any():
            raise arguments.refusal("no value lies between the boundary knots.")
        shares = np.arange(1, n_to_place + 1) / (n_to_place + 1)
        return {"knots": quantiles(values[inside], weights[inside], shares).tolist(), "boundary": [low, high]}

    if boundary and not n_to_place:
        learnt = {"knots": inner or [], "boundary": sorted(boundary)}
    else:
        learnt = arguments.learn("knots", x, find)
    low, high = learnt["boundary"]
    if not (low < high and all(low <= knot < high for knot in learnt["knots"])):
        places = ", ".join(f"{knot:g}" for knot in learnt["knots"])
        raise arguments.refusal(
            f"the knots ({places}) must lie inside the range {low:g} to {high:g}. Give other knots, or a smaller df."
        )
    if len(learnt["knots"]) > limits.BASIS_COLUMNS:
        raise arguments.refusal(f"the limit is {limits.BASIS_COLUMNS} knots.")
    return np.sort([*np.repeat([low, high], degree + 1), *learnt["knots"]])


def _splines(knots: Array, degree: int, *, intercept: bool) -> Any:
    from scipy.interpolate import BSpline

    return BSpline(knots, np.eye(len(knots) - degree - 1)[:, 0 if intercept else 1 :], degree)


def bs(arguments: Arguments) -> Basis:
    x = arguments.numbers("x")
    degree = arguments.whole("degree", 1, 10) or 3
    intercept = arguments.flag("intercept", default=False)
    knots = _knots(arguments, x, degree, spent=degree + 1 if intercept else degree)
    return Basis(_splines(knots, degree, intercept=intercept)(x).T)


def ns(arguments: Arguments) -> Basis:
    """Cubic B-splines without curvature at the boundary knots, continued as lines beyond them."""
    x = arguments.numbers("x")
    intercept = arguments.flag("intercept", default=False)
    knots = _knots(arguments, x, 3, spent=2 if intercept else 1)
    splines = _splines(knots, 3, intercept=intercept)
    natural = np.linalg.qr(splines(knots[[0, -1]], nu=2).T, mode="complete")[0][:, 2:]
    inside = np.clip(x, knots[0], knots[-1])
    values = splines(inside)
    beyond = np.flatnonzero(x != inside)
    values[beyond] += (x - inside)[beyond, None] * splines(inside[beyond], nu=1)
    return Basis(natural.T @ values.T)

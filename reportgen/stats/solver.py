"""Maximum likelihood for many submodels of one likelihood at once.

Steps are Newton's, but the costly information matrix is recomputed only when BFGS updates stop paying. A submodel
near a fitted model starts from that model's information, and usually needs none of its own.

Such steps can throw a small group far past its rate, unnoticed beside what the large groups gain. Its information then
vanishes, and Newton's steps mean nothing. A fit that stalls so is made again with damped steps.
"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.damped import FLAT, damped_newton
from reportgen.stats.likelihood import Likelihood, inverse_within

DEVIANCE = 1e-8  # the tolerance where only the deviance is wanted, which converges twice as fast as the estimates
_ITERATIONS = 50
_HALVINGS = 8
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Solution:
    coefficients: Array  # zero where not kept
    kept: Array
    deviance: float
    converged: bool


@dataclass(frozen=True)
class Start:
    """A fitted point and the information there."""

    coefficients: Array
    information: Array


def _steps(inverses: Array, scores: Array) -> tuple[Array, Array]:
    steps = (inverses @ scores[:, :, None])[:, :, 0]
    return steps, (steps * scores).sum(axis=1)


def _exact_inverse(likelihood: Likelihood, coefficients: Array, free: Array) -> Array:
    """NaN where the likelihood curves upwards, since Newton's step would not climb there."""
    information = likelihood.information(coefficients, observed=True)
    if not likelihood.concave and np.linalg.eigvalsh(information[np.ix_(free, free)]).min(initial=1) <= 0:
        return np.full(information.shape, np.nan)
    return inverse_within(information, free)


def _shrunk(inverse: Array, free: Array) -> Array:
    """From the inverse over some columns, the inverse over each subset of them: its Schur complement."""
    inverses = np.empty((len(free), *inverse.shape))
    for own, mask in zip(inverses, free, strict=True):
        gone = np.flatnonzero(~mask & (np.diag(inverse) != 0))
        np.subtract(inverse, inverse[:, gone] @ np.linalg.solve(inverse[np.ix_(gone, gone)], inverse[gone]), out=own)
        own[gone], own[:, gone] = 0, 0
    return inverses


def _descend(likelihood: Likelihood, points: Array, steps: Array, before: Array) -> tuple[Array, Array, Array]:
    """Halve each step in place until it does not raise the deviance. Returns the deviances, scores and failures."""
    allowed = before + likelihood.rounding(before)
    deviances, scores = likelihood.evaluate(points + steps)
    for _ in range(_HALVINGS):
        worse = ~(deviances <= allowed)
        if not worse.any():
            break
        steps[worse] /= 2
        deviances[worse], scores[worse] = likelihood.evaluate(points[worse] + steps[worse])
    return deviances, scores, worse


@np.errstate(over="ignore", invalid="ignore")  # a step that overflows is one that fails
def _maximise(likelihood: Likelihood, points: Array, free: Array, inverses: Array, tolerance: float) -> list[Solution]:
    """Iterate until the deviance that one more step would gain is under `tolerance`."""
    solutions: dict[int, Solution] = {}
    which = np.arange(len(points))
    deviances, scores = likelihood.evaluate(points)
    steps, gains = _steps(inverses, scores)
    stuck, flat = ~np.isfinite(deviances), np.zeros(len(points), dtype=bool)
    for iteration in range(_ITERATIONS + 1):
        converged = ((np.abs(gains) < tolerance) | flat) & ~stuck
        done = converged | stuck | (iteration == _ITERATIONS)
        if done.any():
            for i in np.flatnonzero(done):
                last = converged[i] and not flat[i] and likelihood.link.name != "log"  # it could pass a risk of 1
                point, deviance = (points[i] + steps[i], deviances[i] - gains[i]) if last else (points[i], deviances[i])
                solutions[which[i]] = Solution(point, free[i], float(deviance), bool(converged[i]))
            if done.all():
                break
            which, points, free, inverses, deviances, scores, steps, gains = (
                part[~done] for part in (which, points, free, inverses, deviances, scores, steps, gains)
            )
        deviances, new_scores, stuck = _descend(likelihood, points, steps, deviances)
        points = points + steps
        change, scores, earlier = scores - new_scores, new_scores, gains
        curvature = (change * steps).sum(axis=1)
        rho = (1 / np.where(curvature > 1e-100, curvature, np.inf))[:, None]
        pulled, pull = _steps(inverses, change)
        pair = np.stack([rho * steps, (1 + rho * pull[:, None]) / 2 * steps - pulled], axis=1)
        inverses += pair.transpose(0, 2, 1) @ pair[:, ::-1]
        steps, gains = _steps(inverses, scores)
        slow = ~((gains < earlier / 10) & (gains > 0) | (np.abs(gains) < tolerance) | stuck)
        flat = np.zeros(len(points), dtype=bool)
        if slow.any():
            inverses[slow] = [_exact_inverse(likelihood, points[i], free[i]) for i in np.flatnonzero(slow)]
            steps, gains = _steps(inverses, scores)
            stuck |= np.isnan(gains)
            flat = slow & (np.abs(gains) < FLAT) & (np.abs(gains) > earlier / 10)
    return [solutions[i] for i in range(len(solutions))]


def _flat_start(likelihood: Likelihood, free: Array, fixed: Array) -> tuple[Array, Array]:
    """The point nearest to one common risk for all rows, and the inverse information there."""
    weights = likelihood.weights
    level = likelihood.link.scale((likelihood.y @ weights + 0.5) / (likelihood.total + 1))
    inverse = inverse_within(likelihood.gram, free)
    constant = inverse @ (likelihood.x @ weights)
    point = fixed + level * constant
    if likelihood.offset is not None or fixed.any():
        point = point - inverse @ (likelihood.x @ (weights * likelihood.eta(fixed)))
    if likelihood.link.name == "log":
        point = point - constant * max(likelihood.eta(point).max() - level, 0)
    return point, inverse / likelihood.link.information(np.array([level]))[0]


def _climb(likelihood: Likelihood, point: Array, free: Array, inverse: Array, tolerance: float) -> Solution:
    solution = _maximise(likelihood, point[None], free[None], inverse[None], tolerance)[0]
    if solution.converged:
        return solution
    point, deviance, converged = damped_newton(likelihood, point, free, tolerance)
    return Solution(point, free, deviance, converged)


def _from_cold(likelihood: Likelihood, free: Array, fixed: Array, tolerance: float) -> Solution:
    point, inverse = _flat_start(likelihood, free, fixed)
    if likelihood.link.name != "log":
        return _climb(likelihood, point, free, inverse, tolerance)
    # Counting a sliver of each event as a non-event is a log barrier at risk 1. It is shrunk away in stages.
    for sliver in (1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 0):
        if sliver == 0 and likelihood.eta(point).max() > -1e-5:
            break
        softened = replace(likelihood, y=likelihood.y * (1 - sliver))
        solution = _climb(softened, point, free, inverse, FLAT if sliver else tolerance)
        if not np.isfinite(solution.deviance):
            return solution
        point = solution.coefficients
        inverse = _exact_inverse(softened, point, free)
    return replace(solution, deviance=float(likelihood.evaluate(point[None])[0][0]))


def _orthonormally(likelihood: Likelihood, free: Array, fixed: Array, tolerance: float) -> Solution:
    # Fixed columns go last, so that they stay fixed under the triangular change of basis.
    columns = np.concatenate([np.flatnonzero(free), np.flatnonzero(fixed)])
    other, factor = likelihood.orthonormal(columns)
    moving = np.arange(len(columns)) < free.sum()
    solution = _from_cold(other, moving, factor @ fixed[columns] * ~moving, tolerance)
    coefficients = np.zeros(len(free))
    coefficients[columns] = np.linalg.solve(factor, solution.coefficients)
    return replace(solution, coefficients=coefficients, kept=free)


def solve_many(
    likelihood: Likelihood,
    columns: Array,
    near: Start | None = None,
    *,
    fixed: Array | None = None,
    tolerance: float = DEVIANCE,
) -> list[Solution]:
    """Fit each row of the mask `columns`. Coefficients outside the mask stay at zero, or at their `fixed` value."""
    fixed = np.zeros(columns.shape) if fixed is None else fixed
    screened = [likelihood.screen(mask) for mask in columns]
    solutions: dict[int, Solution] = {}
    if near is not None and np.isfinite(near.information).all():
        warm = [i for i, (_, well) in enumerate(screened) if well]
        size = int(np.clip(_BATCH_CELLS // max(near.information.size, 1), 1, 32))
        # One large inverse serves all submodels, where each lacks only a few of the columns.
        union = np.logical_or.reduce([np.zeros(columns.shape[1], dtype=bool), *(free for free, _ in screened)])
        shared = len(warm) > 2 and union.sum() > 50 and likelihood.independent
        whole = inverse_within(near.information, union) if shared else None
        for batch in (warm[i : i + size] for i in range(0, len(warm), size)):
            free = np.array([screened[i][0] for i in batch])
            inverses = inverse_within(near.information, free) if whole is None else _shrunk(whole, free)
            # The maximum of the parent's quadratic approximation within each submodel.
            points = np.where(free, near.coefficients, fixed[batch])
            points = points + _steps(inverses, (near.coefficients - points) @ near.information)[0]
            found = _maximise(likelihood, points, free, inverses, tolerance)
            solutions |= {i: solution for i, solution in zip(batch, found, strict=True) if solution.converged}
    return [
        solutions.get(i) or (_from_cold if well else _orthonormally)(likelihood, free, fixed[i], tolerance)
        for i, (free, well) in enumerate(screened)
    ]


def solve(likelihood: Likelihood, columns: Array | None = None, near: Start | None = None) -> Solution:
    """To 1e-9 in the linear predictor."""
    columns = np.ones(len(likelihood.x), dtype=bool) if columns is None else columns
    tolerance = min(1e-18 * likelihood.total, FLAT)  # however large the total, a group of a few rows still counts
    return solve_many(likelihood, columns[None], near, tolerance=tolerance)[0]

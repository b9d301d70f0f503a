"""Maximum likelihood for many submodels of one likelihood at once.

Steps are Newton's, but the costly information matrix is recomputed only when BFGS updates stop paying. A submodel
near a fitted model starts from that model's information, and usually needs none of its own.

Such steps can throw a small group far past its rate, unnoticed beside what the large groups gain. Its information then
vanishes, and Newton's steps mean nothing. A fit that stalls so is made again with damped steps.
"""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.bfgs import exact_inverse, maximise, newton_steps
from reportgen.stats.damped import FLAT, damped_newton
from reportgen.stats.likelihood import Likelihood, Solution, inverse_within
from reportgen.stats.links import LOG_OF_CERTAINTY

DEVIANCE_TOLERANCE = 1e-8  # for where only the deviance is wanted, which converges twice as fast as the estimates
_MANY_COLUMNS = 50
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Start:
    """A fitted point and the information there."""

    coefficients: Array
    information: Array


def _inverses_of_subsets(inverse: Array, free: Array) -> Array:
    """From the inverse over some columns, the inverse over each subset of them: its Schur complement."""
    inverses = np.empty((len(free), *inverse.shape))
    for own, mask in zip(inverses, free, strict=True):
        gone = np.flatnonzero(~mask & (np.diag(inverse) != 0))
        through_gone = inverse[:, gone] @ np.linalg.solve(inverse[np.ix_(gone, gone)], inverse[gone])
        np.subtract(inverse, through_gone, out=own)
        own[gone] = 0
        own[:, gone] = 0
    return inverses


def _flat_start(likelihood: Likelihood, free: Array, fixed: Array) -> tuple[Array, Array]:
    """The point nearest to one common risk for all rows, and the inverse information there."""
    weights = likelihood.weights
    level = likelihood.link.scale((likelihood.y @ weights + 0.5) / (likelihood.total + 1))
    inverse = inverse_within(likelihood.gram, free)
    constant = inverse @ (likelihood.x @ weights)  # the coefficients that come closest to 1 in every row
    point = fixed + level * constant
    if likelihood.offset is not None or fixed.any():
        point = point - inverse @ (likelihood.x @ (weights * likelihood.eta(fixed)))
    if likelihood.link.name == "log":
        point = point - constant * max(likelihood.eta(point).max() - level, 0)
    return point, inverse / likelihood.link.information(np.array([level]))[0]


def _climb(likelihood: Likelihood, point: Array, free: Array, inverse: Array, tolerance: float) -> Solution:
    solution = maximise(likelihood, point[None], free[None], inverse[None], tolerance)[0]
    if solution.converged:
        return solution
    point, deviance, converged = damped_newton(likelihood, point, free, tolerance)
    return Solution(point, free, deviance, converged)


def _climb_below_one(likelihood: Likelihood, point: Array, free: Array, inverse: Array, tolerance: float) -> Solution:
    """Counting a sliver of each event as a non-event is a log barrier at risk 1. It is shrunk away in stages."""
    for sliver in (1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 0):
        if sliver == 0 and likelihood.eta(point).max() > LOG_OF_CERTAINTY:
            break
        softened = replace(likelihood, y=likelihood.y * (1 - sliver))
        solution = _climb(softened, point, free, inverse, FLAT if sliver else tolerance)
        if not np.isfinite(solution.deviance):
            return solution
        point = solution.coefficients
        inverse = exact_inverse(softened, point, free)
    deviance, _ = likelihood.at(point)
    return replace(solution, deviance=deviance)


def _from_cold(likelihood: Likelihood, free: Array, fixed: Array, tolerance: float) -> Solution:
    point, inverse = _flat_start(likelihood, free, fixed)
    climb = _climb_below_one if likelihood.link.name == "log" else _climb
    return climb(likelihood, point, free, inverse, tolerance)


def _orthonormally(likelihood: Likelihood, free: Array, fixed: Array, tolerance: float) -> Solution:
    """For columns that are nearly dependent."""
    # Fixed columns go last, so that they stay fixed under the triangular change of basis.
    columns = np.concatenate([np.flatnonzero(free), np.flatnonzero(fixed)])
    other, factor = likelihood.orthonormal(columns)
    moving = np.arange(len(columns)) < free.sum()
    solution = _from_cold(other, moving, factor @ fixed[columns] * ~moving, tolerance)
    coefficients = np.zeros(len(free))
    coefficients[columns] = np.linalg.solve(factor, solution.coefficients)
    return replace(solution, coefficients=coefficients, kept=free)


def _from_near(likelihood: Likelihood, near: Start, free: Array, fixed: Array, tolerance: float) -> list[Solution]:
    """A submodel for each row of `free`, in batches that bound the memory."""
    in_any = np.asarray(free.any(axis=0))
    shared_inverse = None
    # One large inverse serves all submodels, where each lacks only a few of the columns.
    if len(free) > 2 and in_any.sum() > _MANY_COLUMNS and likelihood.has_independent_columns:
        shared_inverse = inverse_within(near.information, in_any)
    batch_size = int(np.clip(_BATCH_CELLS // max(near.information.size, 1), 1, 32))
    solutions = []
    for start in range(0, len(free), batch_size):
        batch = slice(start, start + batch_size)
        if shared_inverse is None:
            inverses = inverse_within(near.information, free[batch])
        else:
            inverses = _inverses_of_subsets(shared_inverse, free[batch])
        # Each starts at the maximum, within its own columns, of the near model's quadratic approximation.
        points = np.where(free[batch], near.coefficients, fixed[batch])
        steps, _ = newton_steps(inverses, (near.coefficients - points) @ near.information)
        solutions += maximise(likelihood, points + steps, free[batch], inverses, tolerance)
    return solutions


def solve_many(
    likelihood: Likelihood,
    columns: Array,
    near: Start | None = None,
    *,
    fixed: Array | None = None,
    tolerance: float = DEVIANCE_TOLERANCE,
) -> list[Solution]:
    """Fit each row of the mask `columns`. Coefficients outside the mask stay at zero, or at their `fixed` value."""
    fixed = np.zeros(columns.shape) if fixed is None else fixed
    screened = [likelihood.screen(mask) for mask in columns]
    well_conditioned = [index for index, each in enumerate(screened) if each.is_well_conditioned]
    solutions: dict[int, Solution] = {}
    if well_conditioned and near is not None and np.isfinite(near.information).all():
        free = np.array([screened[index].kept for index in well_conditioned])
        found = _from_near(likelihood, near, free, fixed[well_conditioned], tolerance)
        solutions = {index: each for index, each in zip(well_conditioned, found, strict=True) if each.converged}
    for index, (kept, is_well_conditioned) in enumerate(screened):
        if index not in solutions:
            from_scratch = _from_cold if is_well_conditioned else _orthonormally
            solutions[index] = from_scratch(likelihood, kept, fixed[index], tolerance)
    return [solutions[index] for index in range(len(screened))]


def solve(likelihood: Likelihood, columns: Array | None = None, near: Start | None = None) -> Solution:
    """To 1e-9 in the linear predictor."""
    columns = np.ones(len(likelihood.x), dtype=bool) if columns is None else columns
    tolerance = min(1e-18 * likelihood.total, FLAT)  # however large the total, a group of a few rows still counts
    return solve_many(likelihood, columns[None], near, tolerance=tolerance)[0]

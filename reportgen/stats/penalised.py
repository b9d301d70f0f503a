"""Lasso and ridge paths, on glmnet's scale (Friedman, Hastie and Tibshirani 2010).

The objective is deviance / 2n + λ·Σ|b| or + λ·Σb²/2, over columns scaled to unit variance.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood, Solution, binomial_deviance
from reportgen.stats.regression import Fit
from reportgen.stats.solver import solve

Shrinkage = Literal["lasso", "ridge"]
LambdaRule = Literal["min", "1se"]
_PATH_TOLERANCE = 1e-6  # the last step's gain in deviance per row
_FINAL_TOLERANCE = 1e-19  # the same, at the chosen lambda
_ITERATIONS = 200
_HALVINGS = 50
_MOST_DRIFT = 0.15


@dataclass(frozen=True)
class Path:
    lambdas: Array
    standardised: Array  # the coefficients at each lambda, per standard deviation
    loss: Array  # cross-validated deviance per row; undefined where lambda was given
    loss_error: Array
    unpenalised_loss: float
    chosen: int
    minimum: int | None = None
    one_se: int | None = None


class _Point(NamedTuple):
    """The minimum at one lambda, over the standardised columns."""

    coefficients: Array
    deviance: float
    converged: bool


def _minimise_quadratic(curvature: Array, linear: Array, point: Array, penalty: Array) -> Array:
    """The exact minimum of b'Cb/2 - linear·b + penalty·|b|, by an active-set search from `point`."""
    point = point.copy()
    sign = np.sign(point)
    is_active = (point != 0) | (penalty == 0)
    for _ in range(20 * len(point) + 20):
        active = np.flatnonzero(is_active)
        target = np.zeros(len(point))
        target[active] = np.linalg.solve(curvature[active[:, None], active], (linear - penalty * sign)[active])
        crossing = np.flatnonzero((target * sign < 0) & (penalty > 0))
        if len(crossing):
            # Go only as far as the first coefficient to reach zero, which then leaves.
            reach = point[crossing] / (point[crossing] - target[crossing])
            point += reach.min() * (target - point)
            leaving = crossing[reach == reach.min()]
            point[leaving] = 0
            sign[leaving] = 0
            is_active[leaving] = False
            continue
        point = target
        slope = linear - curvature @ target
        is_entering = ~is_active & (np.abs(slope) > penalty * (1 + 1e-9))
        if not is_entering.any():
            break
        sign[is_entering] = np.sign(slope[is_entering])
        is_active |= is_entering
    return point


class _Penalty(NamedTuple):
    """The weight of each coefficient's absolute value, and of half its square."""

    absolute: Array
    square: Array

    def added_to(self, deviance: float, point: Array) -> float:
        return float(deviance + 2 * self.absolute @ np.abs(point) + self.square @ point**2)


class _Standardised:
    """One likelihood over standardised columns. The intercept, where there is one, is first and unpenalised."""

    def __init__(self, likelihood: Likelihood, kind: Shrinkage, *, intercept: bool) -> None:
        share = likelihood.weights / likelihood.total
        mean = likelihood.x @ share
        centred = likelihood.x - mean[:, None]
        spread = np.sqrt(np.einsum("ij,ij,j->i", centred, centred, share))
        self.kind = kind
        self.is_varying = spread > 1e-12 * np.abs(mean)
        self.is_intercept = (np.arange(len(mean)) == 0) & intercept
        self.scale = np.where(self.is_varying, spread, np.inf)
        self.centre = mean if intercept else np.zeros(len(mean))
        columns = centred if intercept else likelihood.x.copy()
        columns /= self.scale[:, None]
        columns[self.is_intercept] = 1
        self.likelihood = replace(likelihood, x=columns)
        self.null = solve(self.likelihood, self.is_intercept)

    def original(self, point: Array) -> Array:
        """The coefficients of the columns as they were."""
        coefficients: Array = point / self.scale
        coefficients[self.is_intercept] = point[self.is_intercept] - coefficients @ self.centre
        return coefficients

    def lambdas(self) -> Array:
        """glmnet's grid, which falls from the lambda at which the first coefficient enters."""
        _, score = self.likelihood.at(self.null.coefficients)
        largest = max(np.abs(score[~self.is_intercept]).max(initial=0) / self.likelihood.total, 1e-12)
        if self.kind == "ridge":
            largest *= 1000
        smallest_share = 1e-4 if self.likelihood.total > self.is_varying.sum() else 1e-2
        grid: Array = largest * np.geomspace(1, smallest_share, 100)
        return grid

    def penalty(self, lambda_: float) -> _Penalty:
        weights = self.likelihood.total * lambda_ * ~self.is_intercept
        if self.kind == "lasso":
            return _Penalty(absolute=weights, square=np.zeros(len(weights)))
        return _Penalty(absolute=np.zeros(len(weights)), square=weights)

    def _shortened(self, step: Array, point: Array, deviance: float, penalty: _Penalty) -> tuple[Array, float, Array]:
        """The step, halved until it does no harm, with the deviance and the score at its end."""
        allowed = penalty.added_to(deviance, point) + 1e-9 * self.likelihood.total
        for halvings in range(_HALVINGS):
            shorter = step / 2**halvings
            trial = point + shorter
            deviance, score = self.likelihood.at(trial)
            if penalty.added_to(deviance, trial) <= allowed:
                break
        return shorter, deviance, score

    def walk(self, lambdas: Array, tolerance: float, start: Array | None = None) -> Iterator[_Point]:
        """Proximal Newton steps at each lambda, from the last point at which the likelihood was evaluated."""
        likelihood = self.likelihood
        total = likelihood.total
        point = target = self.null.coefficients if start is None else start
        deviance, score = likelihood.at(point)
        information = likelihood.information(point)
        drift = 0.0  # how far the linear predictor has moved since the information, the costly part, was computed
        for lambda_ in lambdas:
            penalty = self.penalty(lambda_)
            gain = np.inf
            for _ in range(_ITERATIONS):
                if drift > _MOST_DRIFT:
                    information = likelihood.information(point)
                    drift = 0.0
                curvature = information + np.diag(penalty.square + 1e-10 * total)
                linear = curvature @ point + score - penalty.square * point
                target = _minimise_quadratic(curvature, linear, target, penalty.absolute)
                step = target - point
                earlier_gain = gain
                gain = step @ curvature @ step
                if gain < tolerance * total:
                    break
                step, deviance, score = self._shortened(step, point, deviance, penalty)
                point = point + step
                drift += np.sqrt(max(step @ likelihood.gram @ step, 0) / total)
                if gain > earlier_gain / 4:  # slow progress says that the information is stale
                    drift = np.inf
            deviance_at_target = deviance - 2 * score @ step + step @ information @ step
            yield _Point(target, float(deviance_at_target), converged=bool(gain < tolerance * total))


def _path_down_to(lambda_: float, problem: _Standardised) -> Path:
    grid = problem.lambdas()
    lambdas = np.append(grid[grid > lambda_], lambda_)
    points = [point.coefficients for point in problem.walk(lambdas, _PATH_TOLERANCE)]
    no_loss = np.full(len(lambdas), np.nan)
    return Path(lambdas, np.array(points), no_loss, no_loss, unpenalised_loss=np.nan, chosen=len(lambdas) - 1)


def _points_while_changing(lambdas: Array, problem: _Standardised) -> Array:
    """By glmnet's rule, a path ends when it fits almost perfectly, or when a lasso has stopped gaining."""
    points = []
    earlier_deviance = np.inf
    for point in problem.walk(lambdas, _PATH_TOLERANCE):
        points.append(point.coefficients)
        has_stalled = problem.kind == "lasso" and earlier_deviance - point.deviance < 1e-5 * problem.null.deviance
        if len(points) > 5 and (has_stalled or point.deviance < 1e-3 * problem.null.deviance):
            break
        earlier_deviance = point.deviance
    return np.array(points)


def _held_out_losses(training: _Standardised, held_out: Likelihood, lambdas: Array) -> Array:
    """The deviance per row at each lambda."""
    fits = [training.original(point.coefficients) for point in training.walk(lambdas, _PATH_TOLERANCE)]
    risks = np.clip(held_out.link.risk(held_out.eta(np.array(fits))), 1e-5, 1 - 1e-5)  # as cv.glmnet does
    return np.asarray(binomial_deviance(held_out.y, risks, held_out.weights) / held_out.total)


def _cross_validated_path(
    rule: LambdaRule, problem: _Standardised, original: Likelihood, folds: Sequence[Array]
) -> Path:
    grid = problem.lambdas()
    points = _points_while_changing(grid, problem)
    lambdas = grid[: len(points)]
    losses = []
    for held_out in folds:
        rest = original.reweighted(original.weights - held_out)
        training = _Standardised(rest, problem.kind, intercept=bool(problem.is_intercept.any()))
        losses.append(_held_out_losses(training, original.reweighted(held_out), np.append(lambdas, 0)))
    sizes = [held_out.sum() for held_out in folds]
    mean = np.average(losses, axis=0, weights=sizes)
    error = np.sqrt(np.average((losses - mean) ** 2, axis=0, weights=sizes) / (len(folds) - 1))
    loss = mean[:-1]  # the last is that of no penalty
    minimum = int(np.argmin(loss))
    one_se = int(np.argmax(loss <= loss[minimum] + error[minimum]))
    chosen = minimum if rule == "min" else one_se
    return Path(lambdas, points, loss, error[:-1], mean[-1], chosen, minimum, one_se)


def shrink(
    likelihood: Likelihood, kind: Shrinkage, choice: float | LambdaRule, folds: Sequence[Array] = (), *, intercept: bool
) -> tuple[Fit, Path]:
    """Fit at a given lambda, or at the one that cross-validation chooses. `folds` holds the held-out weights."""
    problem = _Standardised(likelihood, kind, intercept=intercept)
    if isinstance(choice, str):
        path = _cross_validated_path(choice, problem, likelihood, folds)
    else:
        path = _path_down_to(choice, problem)
    (final,) = problem.walk(path.lambdas[[path.chosen]], _FINAL_TOLERANCE, start=path.standardised[path.chosen])
    point = np.where(np.abs(final.coefficients) > 1e-12, final.coefficients, 0)
    kept = (point != 0) | problem.is_intercept
    solution = Solution(problem.original(point), kept, final.deviance, final.converged)
    return Fit(likelihood, solution, penalised=True), path


def effective_parameters(fit: Fit, kind: Shrinkage, lambda_: float, *, intercept: bool) -> float:
    """Non-zero coefficients for the lasso (Zou, Hastie and Tibshirani 2007); the hat matrix's trace for ridge."""
    if kind == "lasso":
        return fit.rank
    problem = _Standardised(fit.likelihood, kind, intercept=intercept)
    x = problem.likelihood.x
    information = (x * (fit.likelihood.weights * fit.likelihood.link.information(fit.eta))) @ x.T
    return float(np.trace(np.linalg.solve(information + np.diag(problem.penalty(lambda_).square), information)))

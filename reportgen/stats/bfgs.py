"""Newton's method for several submodels at once, with BFGS updates in place of most information matrices.

Every array has one entry for each submodel. A step's `gain` is the fall in deviance that it promises.
"""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.damped import FLAT
from reportgen.stats.likelihood import Likelihood, Solution, inverse_within

_ITERATIONS = 50
_HALVINGS = 8


def newton_steps(inverses: Array, scores: Array) -> tuple[Array, Array]:
    """The steps and their gains."""
    steps = (inverses @ scores[:, :, None])[:, :, 0]
    return steps, (steps * scores).sum(axis=1)


def exact_inverse(likelihood: Likelihood, coefficients: Array, free: Array) -> Array:
    """NaN where the likelihood curves upwards, since Newton's step would not climb there."""
    information = likelihood.information(coefficients, observed=True)
    if not likelihood.is_concave and np.linalg.eigvalsh(information[np.ix_(free, free)]).min(initial=1) <= 0:
        return np.full(information.shape, np.nan)
    return inverse_within(information, free)


def _bfgs_correction(inverses: Array, steps: Array, score_changes: Array) -> Array:
    """Nocedal and Wright (2006), equation 6.17, written as uv' + vu'."""
    curvature = (score_changes * steps).sum(axis=1)
    rho = (1 / np.where(curvature > 1e-100, curvature, np.inf))[:, None]
    implied_steps, implied_gains = newton_steps(inverses, score_changes)
    u = rho * steps
    v = (1 + rho * implied_gains[:, None]) / 2 * steps - implied_steps
    pair = np.stack([u, v], axis=1)
    correction: Array = pair.transpose(0, 2, 1) @ pair[:, ::-1]
    return correction


@dataclass
class _Climb:
    """The submodels that are still on their way. `inverses` approximate those of the information."""

    likelihood: Likelihood
    tolerance: float
    points: Array
    free: Array
    inverses: Array

    def __post_init__(self) -> None:
        self.places = np.arange(len(self.points))  # among the submodels that set out
        self.deviances, self.scores = self.likelihood.evaluate(self.points)
        self.steps, self.gains = newton_steps(self.inverses, self.scores)
        self.is_stuck = ~np.isfinite(self.deviances)
        self.is_flat = np.zeros(len(self.points), dtype=bool)

    @property
    def has_converged(self) -> Array:
        has_converged: Array = ((np.abs(self.gains) < self.tolerance) | self.is_flat) & ~self.is_stuck
        return has_converged

    def solution(self, index: int, *, converged: bool) -> Solution:
        point = self.points[index]
        deviance = self.deviances[index]
        # The last step is taken on trust. Under the log link it could pass a risk of 1.
        if converged and not self.is_flat[index] and self.likelihood.link.name != "log":
            point = point + self.steps[index]
            deviance = deviance - self.gains[index]
        return Solution(point, self.free[index], float(deviance), converged)

    def go_on_with(self, mask: Array) -> None:
        self.places = self.places[mask]
        self.points = self.points[mask]
        self.free = self.free[mask]
        self.inverses = self.inverses[mask]
        self.deviances = self.deviances[mask]
        self.scores = self.scores[mask]
        self.steps = self.steps[mask]
        self.gains = self.gains[mask]

    def _take_steps(self) -> None:
        """Each is halved until it does not raise the deviance."""
        allowed = self.deviances + self.likelihood.rounding(self.deviances)
        deviances, scores = self.likelihood.evaluate(self.points + self.steps)
        for _ in range(_HALVINGS):
            is_worse = ~(deviances <= allowed)
            if not is_worse.any():
                break
            self.steps[is_worse] /= 2
            shorter = self.points[is_worse] + self.steps[is_worse]
            deviances[is_worse], scores[is_worse] = self.likelihood.evaluate(shorter)
        self.points = self.points + self.steps
        self.deviances = deviances
        self.scores = scores
        self.is_stuck = is_worse

    def iterate(self) -> None:
        earlier_scores = self.scores
        expected_gains = self.gains / 10
        self._take_steps()
        self.inverses += _bfgs_correction(self.inverses, self.steps, earlier_scores - self.scores)
        self.steps, self.gains = newton_steps(self.inverses, self.scores)
        is_quick = (self.gains > 0) & (self.gains < expected_gains)
        is_slow = ~(is_quick | (np.abs(self.gains) < self.tolerance) | self.is_stuck)
        self.is_flat = np.zeros(len(self.points), dtype=bool)
        if not is_slow.any():
            return
        for index in np.flatnonzero(is_slow):
            self.inverses[index] = exact_inverse(self.likelihood, self.points[index], self.free[index])
        self.steps, self.gains = newton_steps(self.inverses, self.scores)
        self.is_stuck |= np.isnan(self.gains)
        self.is_flat = is_slow & (np.abs(self.gains) < FLAT) & (np.abs(self.gains) > expected_gains)


@np.errstate(over="ignore", invalid="ignore")  # a step that overflows is one that fails
def maximise(likelihood: Likelihood, points: Array, free: Array, inverses: Array, tolerance: float) -> list[Solution]:
    """From each of the `points`, until the deviance that one more step would gain is under `tolerance`."""
    climb = _Climb(likelihood, tolerance, points, free, inverses)
    solutions: dict[int, Solution] = {}
    for iteration in range(_ITERATIONS + 1):
        has_converged = climb.has_converged
        is_done = has_converged | climb.is_stuck | (iteration == _ITERATIONS)
        if is_done.any():
            for index in np.flatnonzero(is_done).tolist():
                solutions[climb.places[index]] = climb.solution(index, converged=bool(has_converged[index]))
            if is_done.all():
                break
            climb.go_on_with(~is_done)
        climb.iterate()
    return [solutions[place] for place in range(len(points))]

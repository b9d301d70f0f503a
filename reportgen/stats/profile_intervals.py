"""Profile-likelihood intervals: where the deviance, minimised over the other coefficients, has risen by 3.84."""

from collections.abc import Callable

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.estimates import Z95
from reportgen.stats.regression import Fit
from reportgen.stats.solver import solve_many

_ITERATIONS = 40
_TOLERANCE = 1e-7  # in standard errors


def _distances(root_of_rise: Callable[[Array, Array], Array], n_limits: int) -> Array:
    """For each limit, the distance at which the root of the rise in deviance is 1.96, or NaN if none is found.

    That root is nearly linear in the distance, so secant steps find it.
    """
    distance = np.full(n_limits, Z95)
    last_distance = np.zeros(n_limits)
    last_root = np.zeros(n_limits)
    too_near = np.zeros(n_limits)
    too_far = np.full(n_limits, np.inf)
    sought = np.arange(n_limits)
    for _ in range(_ITERATIONS):
        here = distance[sought]
        root = root_of_rise(sought, here)
        with np.errstate(divide="ignore", invalid="ignore"):
            step = (Z95 - root) * (here - last_distance[sought]) / (root - last_root[sought])
        last_distance[sought] = here
        last_root[sought] = root
        too_near[sought] = np.where(root < Z95, here, too_near[sought])
        too_far[sought] = np.where(root > Z95, here, too_far[sought])
        # On a very skewed profile the secant can leave those bounds. The gap is then halved instead.
        guess = here + np.clip(step, -here / 2, 3 * here)
        is_within = (too_near[sought] <= guess) & (guess <= too_far[sought])
        halfway = np.minimum((too_near[sought] + too_far[sought]) / 2, 4 * here)
        distance[sought] = np.where(is_within, guess, halfway)
        sought = sought[~np.isfinite(root) | (np.abs(distance[sought] - here) > _TOLERANCE)]
        if not len(sought):
            break
    distance[sought] = np.nan
    return distance


def profile_intervals(fit: Fit, errors: Array) -> Array:
    """A row for each column, with its two 95% limits. The standard `errors` say where to look for them."""
    column = np.repeat(np.flatnonzero(fit.kept), 2)  # of each limit
    is_held = np.eye(len(fit.kept), dtype=bool)[column]
    estimates = fit.coefficients[column]
    signed_errors = np.tile([-1.0, 1.0], fit.rank) * errors[column]
    (best,) = solve_many(fit.likelihood, fit.kept[None], fit.start)

    def root_of_rise(limits: Array, distances: Array) -> Array:
        held_at = estimates[limits] + signed_errors[limits] * distances
        fixed = is_held[limits] * held_at[:, None]
        solutions = solve_many(fit.likelihood, fit.kept & ~is_held[limits], fit.start, fixed=fixed)
        return np.asarray(np.sqrt(np.maximum([each.deviance - best.deviance for each in solutions], 0)))

    intervals = np.full((len(fit.kept), 2), np.nan)
    intervals[fit.kept] = (estimates + signed_errors * _distances(root_of_rise, len(column))).reshape(-1, 2)
    return intervals

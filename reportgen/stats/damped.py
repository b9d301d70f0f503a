"""Newton's method with Levenberg and Marquardt's damping: slower than the solver's own steps, but sure.

A step is damped by how far it moves the rows' linear predictors. That holds back a small group as much as a large one.
"""

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Likelihood

FLAT = 1e-11  # a gain in deviance under which slow progress means a flat direction, as under separation
_UNMEASURABLE = 1e-6
_TRIALS = 200
_FIRST_DAMPING = 0.25  # the most information that a row can have under the logit link
_EPSILON = np.finfo(float).eps


def _principal_axes(likelihood: Likelihood, point: Array, basis: Array) -> tuple[Array, Array]:
    """The size of the curvature along each of its axes, and those axes as columns."""
    information = likelihood.information(point, observed=True)
    curvatures, rotation = np.linalg.eigh(basis.T @ information @ basis)
    curvatures = np.abs(curvatures)  # so that a step climbs where the likelihood is not concave
    return np.maximum(curvatures, _EPSILON * curvatures.max(initial=_EPSILON)), basis @ rotation


def damped_newton(likelihood: Likelihood, point: Array, free: Array, tolerance: float) -> tuple[Array, float, bool]:
    """The coefficients, their deviance, and whether a further step would gain less than `tolerance`."""
    basis = np.zeros((len(free), free.sum()))  # directions that each move the linear predictor by a length of one
    basis[free] = np.linalg.inv(np.linalg.cholesky(likelihood.gram[np.ix_(free, free)])).T
    deviance, score = likelihood.at(point)
    if not np.isfinite(deviance):
        return point, deviance, False
    curvatures, axes = _principal_axes(likelihood, point, basis)
    damping = _FIRST_DAMPING
    earlier_gain = np.inf
    for _ in range(_TRIALS):
        slopes = score @ axes
        slopes[np.abs(slopes) < 10 * _EPSILON * np.sqrt(likelihood.total)] = 0  # rounding error
        gain = slopes @ (slopes / curvatures)
        if gain < tolerance or earlier_gain / 10 < gain < FLAT:
            return point, deviance, True
        # A heavy tail can leave a curvature too small to measure before its gain is under FLAT.
        if gain < _UNMEASURABLE and damping < curvatures.min() <= _EPSILON * curvatures.max():
            return point, deviance, True
        trial = point + axes @ (slopes / (curvatures + damping))
        trial_deviance, trial_score = likelihood.at(trial)
        if trial_deviance <= deviance + likelihood.rounding(deviance):
            point = trial
            deviance = trial_deviance
            score = trial_score
            curvatures, axes = _principal_axes(likelihood, point, basis)
            earlier_gain = gain
            damping /= 8
        else:
            damping = max(4 * damping, curvatures.min())
    return point, deviance, False

"""The coefficients of one model under one link, with their errors, intervals and ratios."""

from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.models.fitted import FittedRegression
from reportgen.models.regression import Regression
from reportgen.stats.estimates import Estimate, critical_value, two_sided
from reportgen.stats.profile_intervals import profile_intervals


@dataclass(frozen=True)
class Estimates:
    """One value for each coefficient, which is NaN where it does not exist."""

    estimate: Array
    std_error: Array
    p_value: Array
    low: Array
    high: Array

    def of(self, column: int) -> Estimate:
        return Estimate(self.estimate[column], self.low[column], self.high[column])


def infer(regression: Regression, fitted: FittedRegression | None, *, profile: bool) -> Estimates:
    estimate = regression.coefficients.copy()
    if fitted and not fitted.fit.penalised:
        estimate[~fitted.fit.kept | fitted.fit.diverging | (fitted.fit.status == "failed")] = np.nan
    error = np.full(len(estimate), np.nan)
    df = fitted.inference.df if fitted else np.inf
    if fitted and fitted.has_inference:
        variance = np.diag(fitted.inference.covariance)
        error = np.sqrt(np.where(fitted.fit.kept & (variance > 0), variance, np.nan))
    if fitted and fitted.has_inference and profile:
        low, high = profile_intervals(fitted.fit, error).T
    else:
        low, high = estimate + np.outer([-1, 1], critical_value(df) * error)
    return Estimates(estimate, error, two_sided(estimate / error, df), low, high)


def as_ratio(difference: Estimate, *, per: float = 1) -> Estimate:
    """The exponential of `per` times a difference on the link scale."""
    with np.errstate(over="ignore"):
        return Estimate(np.exp(difference.value * per), np.exp(difference.low * per), np.exp(difference.high * per))

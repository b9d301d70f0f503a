"""Tail probabilities and 95% intervals. scipy.special imports in a fraction of the time of scipy.stats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from reportgen.arrays import Array

Z95 = float(special.ndtri(0.975))


def critical_value(df: float = np.inf) -> float:
    """The standard errors on either side of a 95% interval: Student's t, where the error has `df`."""
    if np.isinf(df):
        return Z95
    return float(special.stdtrit(df, 0.975)) if df >= 1 else np.nan


def lower_tail(statistic: Any, df: float = np.inf) -> Any:
    return special.ndtr(statistic) if np.isinf(df) else special.stdtr(df, statistic)


def two_sided(statistic: Any, df: float = np.inf) -> Any:
    return 2 * lower_tail(-np.abs(statistic), df)


@dataclass(frozen=True)
class Estimate:
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def wald(cls, value: float, error: float, df: float = np.inf) -> "Estimate":
        """An error of zero says that the sample is too small to show any, so there is no interval."""
        if not error > 1e-12 * abs(value):
            return cls(value)
        margin = critical_value(df) * error
        return cls(value, value - margin, value + margin)

    def within(self, lowest: float, highest: float) -> "Estimate":
        """With the limits cut off where the measure's range ends."""
        return Estimate(self.value, float(np.maximum(self.low, lowest)), float(np.minimum(self.high, highest)))


@dataclass(frozen=True)
class ChiSquare:
    statistic: float
    df: int
    p_value: float


def chi_square(statistic: float, df: int) -> ChiSquare:
    """With fewer than one degree of freedom there is no test."""
    statistic = float(np.maximum(statistic, 0))
    return ChiSquare(statistic, df, float(special.chdtrc(df, statistic)) if df >= 1 else np.nan)


def quadratic_form(estimates: Array, covariance: Array) -> float:
    """Wald's statistic."""
    scale = np.sqrt(np.diag(covariance))
    z = estimates / scale
    return float(z @ np.linalg.pinv(covariance / np.outer(scale, scale)) @ z)


def ratio(top: Any, bottom: Any) -> Any:
    """A quotient that is undefined, and not infinite, over zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.asarray(bottom) != 0, np.divide(top, bottom), np.nan)[()]


def wilson(rate: float, size: float) -> Estimate:
    """A proportion among `size` independent people, with Wilson's (1927) score interval."""
    centre = (rate * size + Z95**2 / 2) / (size + Z95**2)
    half = Z95 * np.sqrt(size * rate * (1 - rate) + Z95**2 / 4) / (size + Z95**2)
    return Estimate(rate, float(np.clip(centre - half, 0, rate)), float(np.clip(centre + half, rate, 1)))


def binomial_tail(events: float, size: float, risk: Any) -> Any:
    """P(X ≥ events), also for counts that are not whole."""
    return special.betainc(events, size - events + 1, risk) if events else np.ones_like(risk, dtype=float)


def holm(p_values: Array) -> Array:
    """Holm's (1979) step-down adjustment. Undefined p-values are not counted."""
    order = np.argsort(p_values, kind="stable")
    n_tests = np.isfinite(p_values).sum()
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * (n_tests - np.arange(len(order)))), 1)
    return adjusted

"""Tail probabilities and 95% intervals. scipy.special imports in a fraction of the time of scipy.stats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from reportgen.arrays import Array

Z95 = float(special.ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @classmethod
    def wald(cls, value: float, error: float) -> "Estimate":
        """An error of zero says that the sample is too small to show any, so there is no interval."""
        if not error > 1e-12 * abs(value):
            return cls(value)
        return cls(value, value - Z95 * error, value + Z95 * error)


@dataclass(frozen=True)
class ChiSquare:
    statistic: float
    df: int
    p_value: float


def chi_square(statistic: float, df: int) -> ChiSquare:
    """With fewer than one degree of freedom there is no test."""
    statistic = float(np.maximum(statistic, 0))
    return ChiSquare(statistic, df, float(special.chdtrc(df, statistic)) if df >= 1 else np.nan)


def wald_test(estimates: Array, covariance: Array) -> ChiSquare:
    scale = np.sqrt(np.diag(covariance))
    z = estimates / scale
    return chi_square(z @ np.linalg.pinv(covariance / np.outer(scale, scale)) @ z, len(z))


def two_sided(z: Any) -> Any:
    return 2 * special.ndtr(-np.abs(z))


def ratio(top: Any, bottom: Any) -> Any:
    """A quotient that is undefined, and not infinite, over zero."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.asarray(bottom) != 0, np.divide(top, bottom), np.nan)[()]


def wilson(events: Any, rows: Any) -> tuple[Any, Any, Any]:
    """A proportion with Wilson's (1927) score interval."""
    rate = ratio(events, rows)
    centre = (events + Z95**2 / 2) / (rows + Z95**2)
    half = Z95 * np.sqrt(rows * rate * (1 - rate) + Z95**2 / 4) / (rows + Z95**2)
    return rate, np.clip(centre - half, 0, rate), np.clip(centre + half, rate, 1)


def holm(p_values: Array) -> Array:
    """Holm's (1979) step-down adjustment. Undefined p-values are not counted."""
    order = np.argsort(p_values, kind="stable")
    tests = np.isfinite(p_values).sum()
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(p_values[order] * (tests - np.arange(len(order)))), 1)
    return adjusted

"""Tests that were made for independent people, corrected for clusters and weights.

A design effect is a variance over what it would be for as many independent people. Several estimates have a matrix of
them: the inverse of the covariance that the test assumes, times the true one.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.sampling.variability import Variability
from reportgen.stats.estimates import ChiSquare, chi_square, quadratic_form


def rao_scott(test: ChiSquare, design_effects: Array, design_df: float, noncentrality: float = 0) -> ChiSquare:
    """Rao and Scott's (1984) second-order correction, referred to F. The statistic is divided by the mean effect.

    `noncentrality` is a misfit that the corrected statistic is allowed.
    """
    total = float(np.trace(design_effects))
    if not (total > 0 and test.df >= 1 and design_df >= 1):
        return chi_square(np.nan, test.df)
    df = _equivalent_df(design_effects, test.df, design_df)
    if noncentrality:
        p_value = 1 - float(special.ncfdtr(df, df * design_df, noncentrality * df / test.df, test.statistic / total))
    else:
        p_value = float(special.fdtrc(df, df * design_df, test.statistic / total))
    return ChiSquare(test.statistic * test.df / total, test.df, p_value)


def _equivalent_df(design_effects: Array, test_df: int, design_df: float) -> float:
    """Satterthwaite's. Chance alone makes estimated effects unequal, so that part of their spread is taken out."""
    squared_sum = np.trace(design_effects) ** 2
    sum_of_squares = np.sum(design_effects * design_effects.T)
    unbiased_squared_sum = (design_df + 1) * squared_sum - 2 * sum_of_squares
    unbiased_sum_of_squares = design_df * sum_of_squares - squared_sum
    if not unbiased_sum_of_squares > 1e-9 * squared_sum:
        return test_df if design_df > 1 else 1
    return float(np.clip(unbiased_squared_sum / unbiased_sum_of_squares, 1, test_df))


def wald_test(estimates: Array, covariance: Array, design_df: float) -> ChiSquare:
    """That all the estimates are zero. A covariance from few clusters gets Hotelling's F (Korn and Graubard 1990)."""
    df = len(estimates)
    left = design_df - df + 1
    if left < 1 or not np.isfinite(covariance).all():
        return chi_square(np.nan, df)
    test = chi_square(quadratic_form(estimates, covariance), df)
    if np.isinf(design_df) or df == 0:
        return test
    return ChiSquare(test.statistic, df, float(special.fdtrc(df, left, test.statistic * left / (design_df * df))))


@dataclass(frozen=True)
class ShareEffect:
    """The design effects of some shares of a whole: their mean, and how alike they are, from 0 to 1.

    An `evenness` of 0 leaves no degrees of freedom for a test, as in a sample that is one cluster.
    """

    mean: float = 1
    evenness: float = 1

    @classmethod
    def of(cls, variability: Variability, weights: Array) -> "ShareEffect":
        """Of the shares that the cells have of their total weight (Rao and Scott 1981)."""
        used = np.flatnonzero(weights)
        df = len(used) - 1
        if variability.is_simple or df < 1:
            return cls()
        if variability.df < 1:
            return cls(evenness=0)
        shares = weights / weights.sum()
        influences = (np.eye(len(shares))[used] - shares[used, None]) / np.sqrt(weights[used, None])
        effects = variability.covariance(influences)
        if not np.trace(effects) > 1e-9:  # the shares were fixed by the design, as those of the strata are
            return cls()
        return cls(float(np.trace(effects) / df), _equivalent_df(effects, df, variability.df) / df)

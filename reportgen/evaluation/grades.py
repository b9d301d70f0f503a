"""Tests of a rating scale (ECB 2019; Basel Committee Working Paper 14)."""

import numpy as np
from scipy import special

from reportgen.arrays import Array


def jeffreys_p(rows: float, defaults: float, pd: float) -> float:
    """Small where the PD is too low."""
    return float(special.betainc(defaults + 0.5, rows - defaults + 0.5, pd))


def binomial_p(rows: float, defaults: float, pd: float, correlation: float = 0) -> float:
    """P(X ≥ defaults). With an asset correlation, the binomial tail is averaged over one normal factor."""
    if defaults == 0:
        return 1.0
    if correlation == 0 or not 0 < pd < 1:
        return float(special.betainc(defaults, rows - defaults + 1, pd))
    factor = np.linspace(-9, 9, 18_001)
    conditional = special.ndtr((special.ndtri(pd) + np.sqrt(correlation) * factor) / np.sqrt(1 - correlation))
    tail = special.betainc(defaults, rows - defaults + 1, conditional)
    return float(np.average(tail, weights=np.exp(-(factor**2) / 2)))


def reversal_p(rows: Array, defaults: Array) -> Array:
    """Fisher's one-sided p that each grade's default rate is below that of the safer grade before it."""
    from scipy.stats import hypergeom

    p_values: Array = hypergeom.cdf(defaults[1:], rows[1:] + rows[:-1], defaults[1:] + defaults[:-1], rows[1:])
    return p_values


def concentration(counts: Array) -> tuple[float, float]:
    """The coefficient of variation of the grades' shares, and the Herfindahl index."""
    if not counts.any():
        return np.nan, np.nan
    grades = len(counts)
    variation = float(np.sqrt(grades * ((counts / counts.sum() - 1 / grades) ** 2).sum()))
    return variation, float(1 + np.log((variation**2 + 1) / grades) / np.log(grades)) if grades > 1 else np.nan

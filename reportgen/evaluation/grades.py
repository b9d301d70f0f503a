"""Tests of a rating scale (ECB 2019; Basel Committee Working Paper 14).

Each takes a grade's effective size, which is its number of people unless they are clustered or weighted.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome, Rate
from reportgen.stats.estimates import binomial_tail


def against_own_risks(rate: Rate, scored: Scored) -> Rate:
    """The whole sample's rate, for a test of its PDs. Clusters that differ only as their PDs do add no doubt."""
    if scored.sampling.is_simple or not scored.has_both_outcomes:
        return rate
    mean_risk = scored.weights.both @ scored.seen_risk / scored.weights.total
    residuals = ByOutcome(1 - scored.seen_risk, -scored.seen_risk)
    with np.errstate(over="ignore", invalid="ignore"):  # the log link can give a new row any risk at all
        error = scored.error(scored.influence_on_mean(residuals, rate.value - mean_risk))
    return Rate.with_error(rate.value, error, scored.df, scored.people.total) if error > 1e-9 else rate


def jeffreys_p(rate: Rate, pd: float) -> float:
    """Small where the PD is too low."""
    defaults = rate.effective_events
    return float(special.betainc(defaults + 0.5, rate.effective_size - defaults + 0.5, pd))


def binomial_p(rate: Rate, pd: float, correlation: float = 0) -> float:
    """P(X ≥ defaults). With an asset correlation, the binomial tail is averaged over one normal factor."""
    if correlation == 0 or not 0 < pd < 1:
        return float(binomial_tail(rate.effective_events, rate.effective_size, pd))
    factor = np.linspace(-9, 9, 18_001)
    conditional = special.ndtr((special.ndtri(pd) + np.sqrt(correlation) * factor) / np.sqrt(1 - correlation))
    tails = binomial_tail(rate.effective_events, rate.effective_size, conditional)
    return float(np.average(tails, weights=np.exp(-(factor**2) / 2)))


def reversal_p(rates: Sequence[Rate]) -> Array:
    """Fisher's one-sided p that each grade's default rate is below that of the safer grade before it."""
    from scipy.stats import hypergeom

    sizes = np.maximum(np.rint([rate.effective_size for rate in rates]), 1).astype(np.int64)
    defaults = np.rint([rate.effective_events for rate in rates]).astype(np.int64)
    p_values: Array = hypergeom.cdf(defaults[1:], sizes[1:] + sizes[:-1], defaults[1:] + defaults[:-1], sizes[1:])
    return p_values


def concentration(weights: Array) -> tuple[float, float]:
    """The coefficient of variation of the grades' shares, and the Herfindahl index."""
    if not weights.any():
        return np.nan, np.nan
    n_grades = len(weights)
    variation = float(np.sqrt(n_grades * ((weights / weights.sum() - 1 / n_grades) ** 2).sum()))
    if n_grades == 1:
        return variation, np.nan
    return variation, float(1 + np.log((variation**2 + 1) / n_grades) / np.log(n_grades))

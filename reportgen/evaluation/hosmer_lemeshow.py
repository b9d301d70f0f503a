"""Hosmer and Lemeshow's (1980) test of observed against expected events in groups of risk."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.evaluation.scored import RiskGroups, Scored
from reportgen.sampling.corrections import rao_scott
from reportgen.stats.estimates import ChiSquare, chi_square, ratio

_JUST_DETECTED_BY = 1e6  # rows


@dataclass(frozen=True)
class HosmerLemeshow:
    """The large-sample p (Nattino, Pennell and Lemeshow 2020) allows the misfit that a million rows would just detect.

    `effective_size` is the number of independent people that the rows are worth.
    """

    groups: RiskGroups
    test: ChiSquare
    p_large_sample: float
    smallest_expected: float
    effective_size: float


def _design_effects(groups: RiskGroups, variances: Array, n_spent: int) -> Array:
    """The covariance of the groups' standardised gaps, less the directions in which fitting has closed them."""
    mean_risk = groups.expected / groups.tallies.weights.both
    spread = np.sqrt(np.maximum(variances, 0))
    scale = np.nan_to_num(ratio(1, spread))
    influences = np.hstack([np.diag((1 - mean_risk) * scale), np.diag(-mean_risk * scale)])
    covariance = groups.tallies.variability.covariance(influences)
    if not n_spent:
        return covariance
    log_odds = special.logit(np.clip(mean_risk, 1e-12, 1 - 1e-12))
    closed = np.linalg.qr(spread[:, None] * np.vander(log_odds - log_odds.mean(), n_spent, increasing=True))[0]
    left = np.eye(len(spread)) - closed @ closed.T
    return np.asarray(left @ covariance @ left)


def _n_spent(scored: Scored, g: int, parameters: float | None) -> int:
    if parameters is None:
        return 0
    return round(parameters) if len(scored.risk) <= g else 2


def hosmer_lemeshow(scored: Scored, g: int, parameters: float | None) -> HosmerLemeshow:
    """`parameters` is None unless the model was fitted on these rows."""
    groups = scored.groups(g)
    weights = groups.tallies.weights
    n_spent = _n_spent(scored, g, parameters)
    df = groups.tallies.n_groups - n_spent
    gaps = weights.events - groups.expected
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        variances = groups.expected * (1 - groups.expected / weights.both)
        parts = np.where(variances >= 0, np.where(gaps == 0, 0, gaps**2 / variances), np.nan)
    plain = test = chi_square(parts.sum() if df >= 1 else np.nan, df)
    allowed_a_person = (special.chdtri(df, 0.05) - df) / _JUST_DETECTED_BY
    size = scored.people.total
    if plain.statistic == np.inf:
        p_large_sample = 0.0
    elif scored.sampling.is_simple or np.isnan(plain.statistic):
        p_large_sample = 1 - special.chndtr(plain.statistic, df, size * allowed_a_person)
    else:
        effects = _design_effects(groups, variances, n_spent)
        size = float(np.fmin(size * ratio(df, np.trace(effects)), size))
        test = rao_scott(plain, effects, scored.df)
        p_large_sample = rao_scott(plain, effects, scored.df, size * allowed_a_person).p_value
    smallest = np.minimum(groups.expected, weights.both - groups.expected).min() * size / weights.total
    return HosmerLemeshow(groups, test, float(p_large_sample), float(smallest), size)

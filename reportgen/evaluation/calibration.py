"""How well risks agree with the rates that were observed."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.evaluation.scored import Groups, Scored
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import LOGIT
from reportgen.stats.regression import Fit
from reportgen.stats.smooth import smooth
from reportgen.stats.solver import Start
from reportgen.stats.tails import Z95, ChiSquare, Estimate, chi_square, ratio, wilson
from reportgen.stats.threads import over_rows


def brier(scored: Scored) -> float:
    rows = scored.population
    with np.errstate(over="ignore", invalid="ignore"):  # the log link can give a new row any risk at all
        return float((rows.events @ (1 - rows.risk) ** 2 + rows.others @ rows.risk**2) / rows.total)


def impossible(scored: Scored) -> float:
    """Rows whose outcome was given no chance at all, or whose risk is not a probability."""
    return scored.outside + float(scored.events[scored.risk == 0].sum() + scored.others[scored.risk == 1].sum())


def _uncertain(scored: Scored) -> slice:
    """The risks between 0 and 1, which alone have log-odds."""
    return slice(int(scored.risk[0] == 0), len(scored.risk) - int(scored.risk[-1] == 1))


def _certain(scored: Scored) -> Array:
    return np.asarray((scored.risk == 0) | (scored.risk == 1))


def certain_rows(scored: Scored) -> float:
    """The rows with a risk of exactly 0 or 1, which the slope and the curve leave out."""
    return float(scored.rows[_certain(scored)].sum())


def losses(scored: Scored) -> tuple[float, float]:
    """The mean deviance and the mean squared Pearson residual."""
    if impossible(scored):
        return np.nan, np.nan
    rows, used = scored.population, _uncertain(scored)
    risk, events, others = rows.risk[used], rows.events[used], rows.others[used]
    odds = risk / (1 - risk)
    deviance = -2 * (events @ np.log(risk) + others @ np.log1p(-risk))
    return float(deviance / rows.total), float((events @ (1 / odds) + others @ odds) / rows.total)


def observed_expected(scored: Scored) -> Estimate:
    """With an interval from the binomial error of the log event rate."""
    rows = scored.population
    value = float(ratio(rows.total_events, rows.rows @ rows.risk))
    if not scored.both_classes:
        # The log has no error at a rate of 0 or 1, so these are Wilson's limits of the rate.
        _, low, high = wilson(scored.total_events, scored.total)
        limits = ratio(scored.in_population(np.array([low, high])) * rows.total, rows.rows @ rows.risk)
        return Estimate(value, *limits.tolist())
    error = (1 - rows.total_events / rows.total) * np.sqrt(1 / scored.total_events + 1 / scored.others.sum())
    return Estimate(value, value * np.exp(-Z95 * error), value * np.exp(Z95 * error))


def _on_logits(scored: Scored) -> tuple[Array, Array, Array] | None:
    """The population's log-odds, and the event share and count of the rows seen."""
    used = _uncertain(scored)
    if scored.outside or not (scored.events[used].any() and scored.others[used].any()):
        return None
    return special.logit(scored.risk[used]), scored.events[used] / scored.rows[used], scored.rows[used]


def _estimates(likelihood: Likelihood, perfect: list[float]) -> tuple[list[Estimate], float]:
    start = np.array(perfect)
    fit = Fit.of(likelihood, near=Start(start, likelihood.information(start)))
    if fit.status != "ok" or not fit.kept.all():
        return [Estimate()] * len(start), np.nan
    errors = np.sqrt(np.diag(fit.covariance()))
    return list(map(Estimate.wald, fit.coefficients, errors)), fit.solution.deviance


def in_the_large(scored: Scored) -> Estimate:
    """The intercept of a logistic regression with the log-odds as offset."""
    if (rows := _on_logits(scored)) is None:
        return Estimate()
    logits, y, weights = rows
    offset = logits + np.log(scored.inflation)
    return _estimates(Likelihood(np.ones((1, len(y))), y, weights, LOGIT, offset), [0.0])[0][0]


@dataclass(frozen=True)
class CalibrationLine:
    intercept: Estimate
    slope: Estimate
    test: ChiSquare  # of intercept 0 and slope 1 together


def calibration_line(scored: Scored) -> CalibrationLine:
    """The logistic regression of the outcome on the log-odds (Cox 1958)."""
    if (rows := _on_logits(scored)) is None:
        return CalibrationLine(Estimate(), Estimate(), chi_square(np.nan, 2))
    logits, y, weights = rows
    offset = None if scored.inflation == 1 else np.full(len(y), np.log(scored.inflation))
    likelihood = Likelihood(np.vstack([np.ones(len(y)), logits]), y, weights, LOGIT, offset)
    (intercept, slope), deviance = _estimates(likelihood, [0.0, 1.0])
    return CalibrationLine(
        intercept, slope, chi_square(likelihood.evaluate(np.array([[0.0, 1.0]]))[0][0] - deviance, 2)
    )


@dataclass(frozen=True)
class Curve:
    predicted: Array
    observed: Array  # the estimate and its limits
    ici: float


def calibration_curve(scored: Scored) -> Curve | None:
    """A logistic spline in the log-odds, and its mean distance from the risks: the ICI (Austin and Steyerberg 2019)."""
    if (rows := _on_logits(scored)) is None:
        return None
    rarer = min(scored.events[_uncertain(scored)].sum(), scored.others[_uncertain(scored)].sum())
    if (found := smooth(*rows, LOGIT, 3 if rarer < 100 else 4 if rarer < 1000 else 5)) is None:
        return None
    fit, grid, curve = found
    risk, counts = scored.risk[_uncertain(scored)], scored.population.rows[_uncertain(scored)]

    def distance(part: slice) -> float:
        smoothed = scored.in_population(LOGIT.risk(fit.likelihood.eta(fit.coefficients, part)))
        return float(np.abs(smoothed - risk[part]) @ counts[part])

    # At a risk of 0 or 1 there is no curve, so the distance is to the observed rate itself.
    people, certain = scored.population, _certain(scored)
    at_the_ends = np.abs(people.events[certain] - people.rows[certain] * people.risk[certain]).sum()
    ici = (sum(over_rows(distance, len(risk))) + float(at_the_ends)) / people.total
    return Curve(special.expit(grid), scored.in_population(curve), ici)


@dataclass(frozen=True)
class HosmerLemeshow:
    groups: Groups
    test: ChiSquare
    p_large_sample: float
    smallest_expected: float


def hosmer_lemeshow(scored: Scored, g: int, parameters: float | None) -> HosmerLemeshow:
    """`parameters` is None unless the model was fitted on these rows.

    The large-sample p (Nattino, Pennell and Lemeshow 2020) allows the misfit that a million rows would just detect.
    """
    groups = scored.groups(g)
    spent = 0 if parameters is None else round(parameters) if len(scored.risk) <= g else 2
    df = len(groups.rows) - spent
    gap, variance = groups.events - groups.expected, groups.expected * (1 - groups.expected / groups.rows)
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = np.where(variance >= 0, np.where(gap == 0, 0, gap**2 / variance), np.nan)
    test = chi_square(parts.sum() if df >= 1 else np.nan, df)
    allowed = scored.total * (special.chdtri(df, 0.05) - df) / 1e6
    p_large = 0.0 if test.statistic == np.inf else 1 - special.chndtr(test.statistic, df, allowed)
    smallest = np.minimum(groups.expected, groups.rows - groups.expected).min()
    return HosmerLemeshow(groups, test, float(p_large), float(smallest))

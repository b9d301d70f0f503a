"""The observed rate as a smooth function of the risk: a logistic spline in the log-odds."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.evaluation.calibration import (
    influence_through_fit,
    is_certain,
    log_odds,
    outcomes_on_log_odds,
    uncertain,
)
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.stats.links import LOGIT
from reportgen.stats.smooth import Smooth, basis, smooth, spline_values
from reportgen.stats.threads import over_rows
from reportgen.stats.weighted import quantiles

_PLACES = 100  # at which the curve's error is averaged


@dataclass(frozen=True)
class CalibrationCurve:
    predicted: Array
    observed: Array  # three rows: the estimate and its limits
    ici: float
    distance_by_chance: float  # the ICI that right risks would be expected to have
    knots: Array
    coefficients: Array
    ici_coefficients: Array  # of the spline that gives how far a unit of residual moves the ICI

    def influence_on_ici(self, scored: Scored) -> ByOutcome:
        """Through the curve, and as one of the people over whom its distance is averaged."""
        both = np.array([self.coefficients, self.ici_coefficients])
        eta, pull = spline_values(log_odds(scored), self.knots, both)
        fitted_rate = special.expit(eta)
        influence = influence_through_fit(scored, pull, fitted_rate)
        # At a risk of 0 or 1, each outcome that was ruled out adds 1 to the distances.
        distances = ByOutcome(1 - scored.risk, scored.risk.copy())
        from_curve = np.abs(scored.rate_in_population(fitted_rate) - scored.risk[uncertain(scored)])
        distances.events[uncertain(scored)] = from_curve
        distances.non_events[uncertain(scored)] = from_curve
        direct = scored.population.influence_on_mean(distances, self.ici)
        return ByOutcome(
            influence.events + direct.events, influence.non_events + direct.non_events * scored.non_event_factor
        )


def _n_knots(scored: Scored) -> int:
    used = uncertain(scored)
    rarer = min(scored.people.events[used].sum(), scored.people.non_events[used].sum())
    if rarer < 100:
        return 3
    return 4 if rarer < 1000 else 5


def _covariance(scored: Scored, found: Smooth) -> Array:
    if scored.sampling.is_simple:
        return found.fit.model_covariance()
    pull = found.fit.model_covariance() @ found.fit.likelihood.x
    return scored.variability.covariance(influence_through_fit(scored, pull, found.fit.risk).cells)


def _distance_and_gradient(scored: Scored, found: Smooth) -> tuple[float, Array]:
    """The ICI, and its derivative in the curve's coefficients."""
    population = scored.population.weights
    risk = scored.risk[uncertain(scored)]
    weights = population.both[uncertain(scored)]
    likelihood = found.fit.likelihood

    def sums(part: slice) -> tuple[float, Array]:
        smoothed = scored.rate_in_population(LOGIT.risk(likelihood.eta(found.fit.coefficients, part)))
        gap = smoothed - risk[part]
        slopes = np.copysign(smoothed * (1 - smoothed) * weights[part], gap)
        return float(np.abs(gap) @ weights[part]), likelihood.x[:, part] @ slopes

    distances, gradients = zip(*over_rows(sums, len(risk)), strict=True)
    # At a risk of 0 or 1 there is no curve, so the distance is to the observed rate itself.
    ends = is_certain(scored)
    at_the_ends = np.abs(population.events[ends] - population.both[ends] * scored.risk[ends]).sum()
    return (sum(distances) + float(at_the_ends)) / population.total, np.sum(gradients, axis=0) / population.total


def _distance_by_chance(scored: Scored, found: Smooth, covariance: Array) -> float:
    """The mean of |Z| times the curve's mean standard error."""
    population = scored.population.weights
    weights = population.both[uncertain(scored)]
    places = quantiles(scored.risk[uncertain(scored)], weights, (np.arange(_PLACES) + 0.5) / _PLACES)
    x = basis(special.logit(places), found.knots)
    smoothed = scored.rate_in_population(special.expit(found.fit.coefficients @ x))
    errors = smoothed * (1 - smoothed) * np.sqrt(np.maximum(((covariance @ x) * x).sum(axis=0), 0))
    return float(np.sqrt(2 / np.pi) * errors.mean() * weights.sum() / population.total)


def calibration_curve(scored: Scored) -> CalibrationCurve | None:
    if (outcomes := outcomes_on_log_odds(scored)) is None:
        return None
    if (found := smooth(log_odds(scored), *outcomes, LOGIT, _n_knots(scored))) is None:
        return None
    covariance = _covariance(scored, found)
    ici, gradient = _distance_and_gradient(scored, found)
    return CalibrationCurve(
        predicted=special.expit(found.grid),
        observed=scored.rate_in_population(found.band(covariance, scored.df)),
        ici=ici,
        distance_by_chance=_distance_by_chance(scored, found, covariance),
        knots=found.knots,
        coefficients=found.fit.coefficients,
        ici_coefficients=found.fit.model_covariance() @ gradient,
    )

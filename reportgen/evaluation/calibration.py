"""Logistic regressions of the outcome on the log-odds of the risks. Risks of exactly 0 or 1 have none, and stay out."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.sampling.corrections import rao_scott
from reportgen.stats.estimates import ChiSquare, Estimate, chi_square
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import LOGIT
from reportgen.stats.regression import Fit
from reportgen.stats.solver import Start


def uncertain(scored: Scored) -> slice:
    """The entries whose risk lies between 0 and 1."""
    return slice(int(scored.risk[0] == 0), len(scored.risk) - int(scored.risk[-1] == 1))


def is_certain(scored: Scored) -> Array:
    return np.asarray((scored.risk == 0) | (scored.risk == 1))


def n_certain(scored: Scored) -> float:
    """The people with a risk of exactly 0 or 1."""
    return float(scored.people.both[is_certain(scored)].sum())


def log_odds(scored: Scored) -> Array:
    return np.asarray(special.logit(scored.risk[uncertain(scored)]))


def outcomes_on_log_odds(scored: Scored) -> tuple[Array, Array] | None:
    """The share of events and the weight of each uncertain entry. None where no regression can be fitted."""
    used = uncertain(scored)
    weights = scored.weights
    if scored.n_outside or not (weights.events[used].any() and weights.non_events[used].any()):
        return None
    return weights.events[used] / weights.both[used], weights.both[used]


def influence_through_fit(scored: Scored, pull: Array, fitted_rate: Array) -> ByOutcome:
    """On a function of a regression's coefficients, which moves by `pull` for each unit of an entry's residual."""
    *shape, _ = pull.shape
    influence = ByOutcome(*np.zeros((2, *shape, len(scored.risk))))
    influence.non_events[..., uncertain(scored)] = -pull * fitted_rate
    influence.events[..., uncertain(scored)] = pull + influence.non_events[..., uncertain(scored)]
    return influence


@dataclass(frozen=True)
class LogisticLine:
    """An intercept, and perhaps a slope. Without one, the slope is held at 1."""

    coefficients: Array
    inverse_information: Array
    deviance_gain: float  # over the risks as they are

    def influence(self, scored: Scored, coefficient: int) -> ByOutcome:
        logits = log_odds(scored)
        intercept, slope = np.append(self.coefficients, 1)[:2]
        on_intercept, on_slope = np.append(self.inverse_information[coefficient], 0)[:2]
        fitted_rate = special.expit(slope * logits + (intercept + np.log(scored.non_event_factor)))
        return influence_through_fit(scored, on_intercept + on_slope * logits, fitted_rate)

    def covariance(self, scored: Scored) -> Array:
        if scored.sampling.is_simple:
            return self.inverse_information
        if scored.has_outcome_in_one_cluster:
            return np.full_like(self.inverse_information, np.nan)
        influences = [self.influence(scored, index).cells for index in range(len(self.coefficients))]
        return scored.variability.covariance(np.array(influences))


def _fitted(likelihood: Likelihood, perfect: Array) -> LogisticLine | None:
    fit = Fit.of(likelihood, near=Start(perfect, likelihood.information(perfect)))
    if fit.status != "ok" or not fit.kept.all():
        return None
    gain = likelihood.evaluate(perfect[None])[0][0] - fit.solution.deviance
    return LogisticLine(fit.coefficients, fit.model_covariance(), float(gain))


def intercept_alone(scored: Scored) -> LogisticLine | None:
    if (outcomes := outcomes_on_log_odds(scored)) is None:
        return None
    y, weights = outcomes
    offset = log_odds(scored) + np.log(scored.non_event_factor)
    return _fitted(Likelihood(np.ones((1, len(y))), y, weights, LOGIT, offset), np.array([0.0]))


def intercept_and_slope(scored: Scored) -> LogisticLine | None:
    if (outcomes := outcomes_on_log_odds(scored)) is None:
        return None
    y, weights = outcomes
    offset = None if scored.non_event_factor == 1 else np.full(len(y), np.log(scored.non_event_factor))
    x = np.vstack([np.ones(len(y)), log_odds(scored)])
    return _fitted(Likelihood(x, y, weights, LOGIT, offset), np.array([0.0, 1.0]))


@dataclass(frozen=True)
class Recalibrated:
    intercept: Estimate
    slope: Estimate
    test: ChiSquare  # of intercept 0 and slope 1 together


def recalibrate(scored: Scored) -> Recalibrated:
    line = scored.once(intercept_and_slope)
    if line is None:
        return Recalibrated(Estimate(), Estimate(), chi_square(np.nan, 2))
    covariance = line.covariance(scored)
    errors = np.sqrt(np.maximum(np.diag(covariance), 0))
    test = chi_square(line.deviance_gain, 2)
    if not scored.sampling.is_simple:
        test = rao_scott(test, np.linalg.solve(line.inverse_information, covariance), scored.df)
    intercept, slope = (Estimate.wald(*pair, scored.df) for pair in zip(line.coefficients, errors, strict=True))
    return Recalibrated(intercept, slope, test)

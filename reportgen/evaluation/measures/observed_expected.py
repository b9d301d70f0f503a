"""The events that were observed over those that the risks expect: Σy/Σp, with an interval on the log scale."""

import numpy as np

from reportgen.evaluation.measure import LOG, Measure
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.stats.estimates import Estimate, ratio

_NO_SPREAD = 1e-6  # an error that only rounding gives, where a separated fit's risks are its outcomes


def _expected(scored: Scored) -> float:
    return float(scored.weights.both @ scored.risk)


def _value(scored: Scored) -> float:
    return float(ratio(scored.weights.total_events, _expected(scored)))


def _influence(scored: Scored, value: float) -> ByOutcome:
    expected = _expected(scored)
    return ByOutcome((1 - value * scored.risk) / expected, -value * scored.risk / expected)


def _binomial_error(scored: Scored, value: float) -> float:
    """That of the event rate alone (Debray and others 2017)."""
    if not scored.has_both_outcomes:
        return np.nan
    of_log_odds = np.sqrt(1 / scored.people.total_events + 1 / scored.people.total_non_events)
    return float(value * (1 - scored.event_rate) * of_log_odds)


def _with_one_outcome(scored: Scored, value: float) -> Estimate:
    """The log has no error at a rate of 0 or 1, so these are Wilson's limits of the rate over the mean risk."""
    everyone = scored.bands(np.array([0]))
    rate = everyone.event_rate(np.array([0])).estimate()
    mean_risk = _expected(scored) / scored.weights.total
    return Estimate(value, rate.low / mean_risk, rate.high / mean_risk)


def _special_interval(scored: Scored, value: float, error: float) -> Estimate | None:
    if not scored.has_both_outcomes:
        return _with_one_outcome(scored, value)
    if not scored.sampling.is_simple and error < _NO_SPREAD:
        return Estimate(value)
    return None


OBSERVED_EXPECTED = Measure(
    name="observed_expected",
    title="Observed/expected",
    plain="Events seen for each one expected",
    style="f2",
    value=_value,
    influence=_influence,
    scale=LOG,
    contrasts_outcomes=False,
    textbook_error=_binomial_error,
    special_interval=_special_interval,
)

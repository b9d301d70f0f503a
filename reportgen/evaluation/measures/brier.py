"""Brier's (1950) score, the mean of (y − p)²; and its scaled form, the share saved of the score for one common risk."""

import numpy as np

from reportgen.evaluation.measure import Measure
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome


def _squared_errors(scored: Scored) -> ByOutcome:
    return ByOutcome((1 - scored.risk) ** 2, scored.risk**2)


def _value(scored: Scored) -> float:
    with np.errstate(over="ignore", invalid="ignore"):  # the log link can give a new row any risk at all
        return scored.mean(_squared_errors(scored))


def _influence(scored: Scored, brier: float) -> ByOutcome:
    return scored.influence_on_mean(_squared_errors(scored), brier)


def _scaled_value(scored: Scored) -> float:
    if not scored.has_both_outcomes:
        return np.nan
    rate = scored.event_rate
    return 1 - scored.once(_value) / (rate * (1 - rate))


def _scaled_influence(scored: Scored, scaled: float) -> ByOutcome:
    """A ratio of two means: of the squared errors, and of those that the event rate would make as everyone's risk."""
    rate = scored.event_rate
    errors = _squared_errors(scored)
    denominator = rate * (1 - rate) * scored.weights.total
    return ByOutcome(
        ((1 - scaled) * (1 - rate) ** 2 - errors.events) / denominator,
        ((1 - scaled) * rate**2 - errors.non_events) / denominator,
    )


BRIER = Measure(
    name="brier",
    title="Brier score",
    plain="Error of the risks (Brier score)",
    style="m4",
    value=lambda scored: scored.once(_value),
    influence=_influence,
    bounds=(0, 1),
    contrasts_outcomes=False,
)
SCALED_BRIER = Measure(
    name="scaled_brier",
    title="Scaled Brier score",
    plain="Error saved against one risk for all (scaled Brier score)",
    value=_scaled_value,
    influence=_scaled_influence,
    bounds=(-np.inf, 1),
)

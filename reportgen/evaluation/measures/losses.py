"""The means of −2·ln P(y) and of (y − p)²/(p(1 − p)), and Nagelkerke's (1991) R² from the first.

All are undefined where an outcome was given no chance.
"""

import numpy as np

from reportgen.evaluation.measure import Measure
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.stats.regression import nagelkerke


def n_impossible(scored: Scored) -> float:
    """The people whose outcome was given no chance at all, or whose risk is no probability."""
    people = scored.people
    ruled_out = people.events[scored.risk == 0].sum() + people.non_events[scored.risk == 1].sum()
    return scored.n_outside + float(ruled_out)


def _chances(scored: Scored) -> ByOutcome:
    """Of each outcome. Where that is 0, nobody had the outcome, and 1 stands in so that its loss is finite."""
    of_event = np.where(scored.risk > 0, scored.risk, 1)
    of_non_event = np.where(scored.risk < 1, 1 - scored.risk, 1)
    return ByOutcome(of_event, of_non_event)


def _deviances(scored: Scored) -> ByOutcome:
    chances = _chances(scored)
    return ByOutcome(-2 * np.log(chances.events), -2 * np.log(chances.non_events))


def _deviance_loss(scored: Scored) -> float:
    return np.nan if scored.once(n_impossible) else scored.mean(_deviances(scored))


def _pearson_loss(scored: Scored) -> float:
    if scored.once(n_impossible):
        return np.nan
    chances = _chances(scored)
    return scored.mean(ByOutcome((1 - scored.risk) / chances.events, scored.risk / chances.non_events))


def _null_deviances(rate: float) -> tuple[float, float, float]:
    """Of an event, of a non-event and on average, if everyone's risk were the event rate."""
    of_event = -2 * np.log(rate)
    of_non_event = -2 * np.log1p(-rate)
    return of_event, of_non_event, rate * of_event + (1 - rate) * of_non_event


def _nagelkerke(scored: Scored) -> float:
    if not scored.has_both_outcomes:
        return np.nan
    return nagelkerke(scored.once(_deviance_loss), _null_deviances(scored.event_rate)[2])


def _nagelkerke_influence(scored: Scored, r2: float) -> ByOutcome:
    """By the chain rule, through the two mean deviances."""
    loss = scored.once(_deviance_loss)
    of_event, of_non_event, null = _null_deviances(scored.event_rate)
    largest = -np.expm1(-null)
    by_loss = -np.exp(loss - null) / largest / scored.weights.total
    by_null = -by_loss - r2 * np.exp(-null) / largest / scored.weights.total
    own = _deviances(scored)
    return ByOutcome(
        by_loss * (own.events - loss) + by_null * (of_event - null),
        by_loss * (own.non_events - loss) + by_null * (of_non_event - null),
    )


DEVIANCE_LOSS = Measure(
    name="deviance_loss",
    title="Deviance loss",
    plain="Error of the risks (deviance loss)",
    value=lambda scored: scored.once(_deviance_loss),
)
PEARSON_LOSS = Measure(
    name="pearson_loss",
    title="Pearson loss",
    plain="Error of the risks (Pearson loss)",
    value=_pearson_loss,
)
NAGELKERKE = Measure(
    name="nagelkerke",
    title="Nagelkerke R²",
    plain="Variation explained (Nagelkerke R²)",
    value=_nagelkerke,
    influence=_nagelkerke_influence,
    bounds=(-np.inf, 1),
)

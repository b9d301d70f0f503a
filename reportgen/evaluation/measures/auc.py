"""The chance that an event is ranked above a non-event, with ties counting half; and Gini's 2·AUC − 1.

The influence of an event is its placement among the non-events, less the AUC, and the reverse (DeLong, DeLong and
Clarke-Pearson 1988). Summed within clusters, that is Obuchowski's (1997) variance.
"""

import numpy as np

from reportgen.evaluation.measure import Measure
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome


def placements(scored: Scored) -> ByOutcome:
    """At each risk: for an event the share of non-events below it, and for a non-event that of events above it."""
    weights = scored.weights
    below = (np.cumsum(weights.non_events) - weights.non_events / 2) / weights.total_non_events
    above = 1 - (np.cumsum(weights.events) - weights.events / 2) / weights.total_events
    return ByOutcome(below, above)


def influence_of_placements(placed: ByOutcome, weights: ByOutcome, auc: float) -> ByOutcome:
    return ByOutcome((placed.events - auc) / weights.total_events, (placed.non_events - auc) / weights.total_non_events)


def delong_error(influence: ByOutcome, people: ByOutcome) -> float:
    """The variance within the events, and that within the non-events."""
    if min(people.total_events, people.total_non_events) <= 1:
        return np.nan
    n_events, n_non_events = people.total_events, people.total_non_events
    of_events = influence.events**2 @ people.events * n_events / (n_events - 1)
    of_non_events = influence.non_events**2 @ people.non_events * n_non_events / (n_non_events - 1)
    return float(np.sqrt(of_events + of_non_events))


def _value(scored: Scored) -> float:
    if not scored.has_both_outcomes:
        return np.nan
    return float(placements(scored).events @ scored.weights.events / scored.weights.total_events)


def _influence(scored: Scored, auc: float) -> ByOutcome:
    if min(scored.people.total_events, scored.people.total_non_events) <= 1:  # one person shows no spread
        return ByOutcome(*np.full((2, len(scored.risk)), np.nan))
    return influence_of_placements(placements(scored), scored.weights, auc)


def _delong(scored: Scored) -> float:
    return delong_error(_influence(scored, scored.once(_value)), scored.people)


def _gini_influence(scored: Scored, gini: float) -> ByOutcome:
    influence = _influence(scored, (gini + 1) / 2)
    return ByOutcome(2 * influence.events, 2 * influence.non_events)


AUC = Measure(
    name="auc",
    title="AUC",
    plain="Ranking (AUC)",
    value=lambda scored: scored.once(_value),
    influence=_influence,
    textbook_error=lambda scored, _: scored.once(_delong),
    bounds=(0, 1),
    needs_risks=False,
    as_seen=True,
)
GINI = Measure(
    name="gini",
    title="Gini",
    plain="Ranking (Gini)",
    value=lambda scored: 2 * scored.once(_value) - 1,
    influence=_gini_influence,
    textbook_error=lambda scored, _: 2 * scored.once(_delong),
    bounds=(-1, 1),
    needs_risks=False,
    as_seen=True,
)

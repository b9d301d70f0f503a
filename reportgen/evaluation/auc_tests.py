"""An AUC against another model's on the same rows, and against a fixed value."""

import numpy as np

from reportgen.evaluation.measures.auc import AUC, delong_error, influence_of_placements, placements
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.sampling.variability import Variability
from reportgen.stats.estimates import Estimate, lower_tail, ratio, two_sided


def paired_auc_test(first: Scored, second: Scored) -> tuple[Estimate, float]:
    """The first AUC less the second, and the two-sided p (DeLong, DeLong and Clarke-Pearson 1988)."""
    if not first.has_both_outcomes:
        return Estimate(), np.nan
    y, sampling = first.y, first.sampling
    own, other = placements(first), placements(second)
    gaps = ByOutcome(
        own.events[first.position] - other.events[second.position],
        own.non_events[first.position] - other.non_events[second.position],
    )
    difference = float(gaps.events @ (y * sampling.weights) / first.weights.total_events)
    influence = influence_of_placements(gaps, first.weights, difference)
    if sampling.is_simple:
        error = delong_error(influence, ByOutcome(y * sampling.people, (1 - y) * sampling.people))
    elif first.has_outcome_in_one_cluster:
        error = np.nan
    else:
        of_rows = Variability.of(sampling, np.arange(len(y)), len(y))
        error = of_rows.error(np.where(y, influence.events, influence.non_events))
    p_value = 1.0 if difference == 0 and error == 0 else float(two_sided(ratio(difference, error), first.df))
    return Estimate.wald(difference, error, first.df), p_value


def auc_decline(scored: Scored, initial: float) -> tuple[float, float, float]:
    """The current AUC, its error, and the one-sided p that it has fallen from a fixed initial value (ECB 2019)."""
    current = AUC.of(scored)
    error = AUC.error(scored, current)
    return current, error, float(lower_tail(ratio(current - initial, error), scored.df))

"""What follows from acting on every row whose risk reaches a threshold."""

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.scored import Scored
from reportgen.stats.links import shift_odds
from reportgen.stats.tails import wilson


def rates(scored: Scored, thresholds: Array) -> dict[str, Array]:
    """Sensitivity, specificity and predictive values, each as three rows: the estimate and Wilson's limits."""
    true_positive, false_positive = scored.at_or_above(thresholds)
    false_negative, true_negative = scored.total_events - true_positive, scored.others.sum() - false_positive
    return {
        "sensitivity": np.array(wilson(true_positive, true_positive + false_negative)),
        "specificity": np.array(wilson(true_negative, true_negative + false_positive)),
        "ppv": scored.in_population(np.array(wilson(true_positive, true_positive + false_positive))),
        "npv": shift_odds(np.array(wilson(true_negative, true_negative + false_negative)), scored.inflation),
    }


def net_benefit(scored: Scored, thresholds: Array) -> tuple[Array, Array]:
    """Of acting on the model, and of acting on everyone (Vickers and Elkin 2006)."""
    rows, odds = scored.population, thresholds / (1 - thresholds)
    events, others = rows.at_or_above(thresholds)
    return (events - others * odds) / rows.total, (rows.total_events - rows.others.sum() * odds) / rows.total

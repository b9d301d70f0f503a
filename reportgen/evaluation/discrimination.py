"""How well risks rank events above non-events."""

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.evaluation.scored import Scored
from reportgen.stats.tails import Estimate, ratio, two_sided
from reportgen.stats.weighted import mean_and_sd


def _placements(scored: Scored) -> tuple[Array, Array]:
    """At each risk, the share of non-events below it and of events above it. Ties count half."""
    below = (np.cumsum(scored.others) - scored.others / 2) / scored.others.sum()
    above = 1 - (np.cumsum(scored.events) - scored.events / 2) / scored.total_events
    return below, above


def _delong(of_events: Array, events: Array, of_others: Array, others: Array) -> tuple[float, float]:
    mean, spread = mean_and_sd(of_events, events)
    return mean, float(np.sqrt(spread**2 / events.sum() + mean_and_sd(of_others, others)[1] ** 2 / others.sum()))


def auc_and_error(scored: Scored) -> tuple[float, float]:
    """The C statistic and its standard error (DeLong, DeLong and Clarke-Pearson 1988)."""
    if not scored.both_classes:
        return np.nan, np.nan
    below, above = _placements(scored)
    return _delong(below, scored.events, above, scored.others)


def auc(scored: Scored) -> Estimate:
    wald = Estimate.wald(*auc_and_error(scored))
    return Estimate(wald.value, float(np.maximum(wald.low, 0)), float(np.minimum(wald.high, 1)))


def paired_auc_test(first: Scored, second: Scored, y: Array, weights: Array) -> tuple[Estimate, float]:
    """The first AUC less the second on the same rows, and DeLong's two-sided p."""
    if not first.both_classes:
        return Estimate(), np.nan
    below, above = (
        a[first.position] - b[second.position] for a, b in zip(_placements(first), _placements(second), strict=True)
    )
    difference, error = _delong(below, y * weights, above, (1 - y) * weights)
    p_value = 1.0 if difference == 0 and error == 0 else two_sided(ratio(difference, error))
    return Estimate.wald(difference, error), p_value


def auc_decline(scored: Scored, initial: float) -> tuple[float, float, float]:
    """The current AUC, its error, and the one-sided p that it has fallen from a fixed initial value (ECB 2019)."""
    current, error = auc_and_error(scored)
    return current, error, float(special.ndtr(-ratio(initial - current, error)))


def _shares_from_top(counts: Array) -> Array:
    return np.append(0, np.cumsum(counts[::-1]) / counts.sum())


def ks(scored: Scored) -> float:
    if not scored.both_classes:
        return np.nan
    return float(np.abs(_shares_from_top(scored.events) - _shares_from_top(scored.others)).max())


def _thinned(x: Array, y: Array, points: int = 150) -> tuple[Array, Array]:
    keep = np.unique(np.minimum(np.searchsorted(x + y, np.linspace(0, 2, points)), len(x) - 1))
    return x[keep], y[keep]


def roc_curve(scored: Scored) -> tuple[Array, Array]:
    return _thinned(_shares_from_top(scored.others), _shares_from_top(scored.events))


def cap_curve(scored: Scored) -> tuple[Array, Array]:
    """The share of all rows, riskiest first, against the share of events among them."""
    return _thinned(_shares_from_top(scored.population.rows), _shares_from_top(scored.events))


def histogram(values: Array, scored: Scored, bins: int = 30) -> tuple[Array, Array, Array]:
    """Edges over the range of `values` (one for each distinct risk), and the events and non-events between them."""
    low, high = values[0], values[-1]
    edges = np.linspace(low, high, bins + 1) if high > low else low + np.array([-0.005, 0.005])
    index = np.searchsorted(edges[1:-1], values)
    return edges, np.bincount(index, scored.events, len(edges) - 1), np.bincount(index, scored.others, len(edges) - 1)

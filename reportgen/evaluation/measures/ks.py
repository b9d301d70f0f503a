"""Kolmogorov and Smirnov's statistic: the largest gap between the two outcomes' distributions of risk."""

import numpy as np

from reportgen.evaluation.measure import Measure
from reportgen.evaluation.ranking import shares_from_top
from reportgen.evaluation.scored import Scored


def _value(scored: Scored) -> float:
    if not scored.has_both_outcomes:
        return np.nan
    gaps = shares_from_top(scored.weights.events) - shares_from_top(scored.weights.non_events)
    return float(np.abs(gaps).max())


KS = Measure(name="ks", title="KS", plain="Ranking (KS)", value=_value, needs_risks=False, as_seen=True)

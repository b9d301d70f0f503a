"""The integrated calibration index: the risks' mean distance from their smooth curve (Austin and Steyerberg 2019).

Chance bends the curve, so even right risks lie at some distance from it, and no symmetric interval would cover a true
ICI near 0. The estimate over its error is treated as a noncentral χ, with as many degrees of freedom as make its mean
that distance when the risks are right.
"""

import numpy as np
from scipy import special

from reportgen.evaluation.calibration_curve import CalibrationCurve, calibration_curve
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.stats.estimates import Estimate, critical_value

_NEARLY_NORMAL = 100  # standard errors from zero


def _curve(scored: Scored) -> CalibrationCurve:
    curve = scored.once(calibration_curve)
    assert curve is not None
    return curve


def _noncentrality(statistic: float, df: float, share_below: float) -> float:
    """That of a χ which has this share of its distribution below the statistic, or 0 if even a central one has less."""
    if special.chdtr(df, statistic**2) <= share_below:
        return 0
    return float(np.sqrt(special.chndtrinc(statistic**2, df, share_below)))


def _interval(scored: Scored, ici: float, error: float) -> Estimate | None:
    if not error > 0 or ici > _NEARLY_NORMAL * error:
        return None
    df = max((_curve(scored).distance_by_chance / error) ** 2 + 0.5, 1)
    tail = float(special.ndtr(-critical_value(scored.df)))
    low = error * _noncentrality(ici / error, df, 1 - tail)
    high = error * _noncentrality(ici / error, df, tail)
    return Estimate(ici, low, max(high, ici))


def _widened(scored: Scored, ici: Estimate) -> Estimate:
    """Fitting hides the error in the level and spread of the risks. It can be as large as the curve's own."""
    if np.isnan(ici.high):
        return ici
    error_of_curve = _curve(scored).distance_by_chance / np.sqrt(2 / np.pi)
    return Estimate(ici.value, ici.low, float(np.hypot(ici.high, critical_value(scored.df) * error_of_curve)))


def _value(scored: Scored) -> float:
    return _curve(scored).ici if scored.once(calibration_curve) else np.nan


def _influence(scored: Scored, _: float) -> ByOutcome:
    return _curve(scored).influence_on_ici(scored)


ICI = Measure(
    name="ici",
    title="ICI",
    plain="Average gap between risks and outcomes",
    style="m4",
    value=_value,
    influence=_influence,
    special_interval=_interval,
    on_training_rows=_widened,
    bounds=(0, 1),
    as_seen=True,
)

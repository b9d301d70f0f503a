"""The risk over each predictor, with the others at typical values."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.arrays import Array
from reportgen.document import plots
from reportgen.document.blocks import Figure
from reportgen.document.charts import Axis, Mark, Panel, Points
from reportgen.document.view import View
from reportgen.frame import Frame
from reportgen.models.effects import Effects
from reportgen.models.profiles import varied
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Value
from reportgen.results.tables.shapes import Interval, Point
from reportgen.sections.model.effects.levels import commonest, level_text
from reportgen.stats.weighted import quantiles

_MOST_PANELS = 12
_POINTS_IN_A_CURVE = 40
_CURVE_QUANTILES = [0.01, 0.99]
_PARTNER_QUANTILES = [0.25, 0.75]
_MOST_PARTNER_LEVELS = 3
_DODGE = 0.22  # between the points of one level, where levels are 1 apart
_FLAT = 1e-12  # a range of risk
_TIED = 1e-7  # a relative difference


class EffectPoint(Point, Interval, table="effect_curves"):
    """The risk `y` where a predictor is `x`, or has a `level`. Its `partner` in an interaction is held `at` a value."""

    variable: Key[str]
    level: Key[str | None]
    partner: Value[str | None]
    at: Value[str | None]


def _grid(effects: Effects, name: str) -> Array:
    values = effects.values_of(name)
    if values is not None:
        return commonest(effects, name, values)
    low, high = quantiles(*effects.recorded(name), _CURVE_QUANTILES)
    return np.linspace(float(low), float(high), _POINTS_IN_A_CURVE)


def _profiles(effects: Effects, typical: Frame, partner: str | None) -> dict[str | None, Frame]:
    """The typical row at a few values of the partner, if there is one."""
    if partner is None:
        return {None: typical}
    levels = effects.values_of(partner)
    if levels is None:
        values = np.unique(quantiles(*effects.recorded(partner), _PARTNER_QUANTILES))
    else:
        values = commonest(effects, partner, levels, most=_MOST_PARTNER_LEVELS)
    column = effects.frame[partner]
    return {level_text(column, value): varied(typical, partner, np.array([value])) for value in values}


def _curves_of(effects: Effects, typical: Frame, name: str, grid: Array) -> Iterator[EffectPoint]:
    has_levels = effects.values_of(name) is not None
    partner = effects.partner(name)
    for at, profile in _profiles(effects, typical, partner).items():
        risks = effects.risks(varied(profile, name, grid))
        for x, (risk, low, high) in zip(grid, risks.T.tolist(), strict=True):
            level = level_text(effects.frame[name], x) if has_levels else None
            yield EffectPoint(
                variable=name, x=float(x), level=level, y=risk, low=low, high=high, partner=partner, at=at
            )


def points(effects: Effects, typical: Frame, names: Sequence[str], *, only_widest: bool) -> Iterator[EffectPoint]:
    grids = {name: _grid(effects, name) for name in names}
    if only_widest:
        ranges = effects.ranges(typical, grids)
        widest = sorted(grids, key=lambda name: -ranges[name])[:_MOST_PANELS]
        grids = {name: grid for name, grid in grids.items() if name in widest}
    for name, grid in grids.items():
        yield from _curves_of(effects, typical, name, grid)


def widest_curves(rows: Rows[EffectPoint]) -> list[Rows[EffectPoint]]:
    """The curve whose risks lie furthest apart, lowest risk first. Several may be tied; a flat one is no answer."""
    by_curve = rows.having(EffectPoint.y).by(lambda point: (point.variable, point.at))
    curves = [curve.ordered(EffectPoint.y) for curve in by_curve.values()]
    spans = [curve[-1].y - curve[0].y for curve in curves]
    least = max(max(spans, default=0) * (1 - _TIED), _FLAT)
    return [curve for curve, span in zip(curves, spans, strict=True) if span > least]


def _marks(view: View, rows: Rows[EffectPoint], levels: Sequence[str]) -> Iterator[Mark]:
    """A curve, or a point for each level, at each value of the partner."""
    partner = rows[0].partner
    curves = rows.by(EffectPoint.at)
    for place, (at, curve) in enumerate(curves.items()):
        label = view.level(partner, at) if partner and at else None
        if not levels:
            yield from plots.curve(curve, label=label, dash=place)
            continue
        shift = _DODGE * (place - (len(curves) - 1) / 2)
        yield Points(
            [levels.index(point.level) + shift for point in curve],
            curve.column(EffectPoint.y),
            curve.column(EffectPoint.low),
            curve.column(EffectPoint.high),
            label=label,
            colour=0 if place < 2 else "ink",
            hollow=place % 2 == 1,
        )


def _top(rows: Rows[EffectPoint], shared_top: float) -> float:
    """A panel has a scale of its own where the shared one would flatten it."""
    risks = rows.having(EffectPoint.y).column(EffectPoint.y)
    upper_limits = rows.having(EffectPoint.high).column(EffectPoint.high)
    highest = max([*risks, *upper_limits], default=shared_top)
    return shared_top if highest > shared_top / 6 else 1.1 * highest


def _panel(view: View, name: str, rows: Rows[EffectPoint], shared_top: float) -> Panel:
    levels = [level for level in rows.distinct(EffectPoint.level) if level is not None]
    x = Axis(view.label(name), names=[view.level(name, level) for level in levels] or None)
    y = Axis(view.say("risk"), "percent", (0, _top(rows, shared_top)))
    partner = rows[0].partner
    title = view.say("by_partner", partner=view.label(partner)) if partner else ""
    return Panel(list(_marks(view, rows, levels)), x, y, title)


def figure(view: View) -> Figure:
    rows = view[EffectPoint]
    highest = max(rows.having(EffectPoint.y).column(EffectPoint.y), default=1)
    shared_top = min(1.3 * highest, 1.02)  # with room for the bands
    panels = [_panel(view, name, own, shared_top) for name, own in rows.by(EffectPoint.variable).items()]
    caption = view.say(
        "curves_caption",
        has_intervals=bool(rows.having(EffectPoint.low)),
        scales_differ=len({panel.y.limits for panel in panels}) > 1,
    )
    return plots.grid(caption, panels, height=42)

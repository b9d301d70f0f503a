"""Average marginal effects: the mean change in risk when one predictor changes in every row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.models.effects import Effects
from reportgen.models.profiles import natural_step
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Value, optional
from reportgen.results.tables.shapes import Interval
from reportgen.sections.model.effects.levels import commonest, level_text
from reportgen.stats.estimates import Estimate

_NEGLIGIBLE = 0.001  # a difference in risk
_MOST_ROWS = 100
_MOST_TYPICAL_VALUES = 15


class MarginalEffect(Interval, table="marginal_effects"):
    """A level against the reference, or a number `per` a step.

    Where a `derivative` would mislead, the row is `curved`, and `rise` is the change over the whole step. With
    `some_rows`, the mean leaves out the rows that lack a risk at either level.
    """

    variable: Key[str]
    level: Key[str | None]
    against: Key[str | None]
    per: Value[float | None]
    value: Value[float]
    derivative: Value[bool] = optional(False)
    curved: Value[bool] = optional(False)
    rise: Value[float] = optional(math.nan)
    rise_low: Value[float] = optional(math.nan)
    rise_high: Value[float] = optional(math.nan)
    some_rows: Value[bool] = optional(False)


def _misleads(slope: Estimate, rise: Estimate) -> bool:
    """Whether a derivative, read as a straight line over its step, is impossible or far from the real change."""
    if any(abs(value) > 1 for value in astuple(slope)):
        return True
    gap = abs(slope.value - rise.value)
    return gap > _NEGLIGIBLE and gap > max(abs(slope.value), abs(rise.value)) / 3


def _of_number(effects: Effects, name: str) -> MarginalEffect:
    step = natural_step(*effects.recorded(name))
    slope, is_derivative = effects.average_slope(name, step)
    effect = MarginalEffect(
        variable=name,
        level=None,
        against=None,
        per=step,
        derivative=is_derivative,
        value=slope.value,
        low=slope.low,
        high=slope.high,
    )
    if is_derivative:
        values = effects.frame[name].values
        rise = effects.average_change(name, values + step, values)
        if _misleads(slope, rise):
            effect.curved = True
            effect.rise = rise.value
            effect.rise_low = rise.low
            effect.rise_high = rise.high
    return effect


def _of_levels(effects: Effects, name: str, values: Array) -> Iterator[MarginalEffect]:
    frame = effects.frame
    reference, *levels = commonest(effects, name, values)
    for level in levels:
        change = effects.average_change(name, np.full(frame.size, level), np.full(frame.size, reference))
        effect = MarginalEffect(
            variable=name,
            level=level_text(frame[name], level),
            against=level_text(frame[name], reference),
            per=None,
            value=change.value,
            low=change.low,
            high=change.high,
        )
        if not effects.covers_all_rows(name, level, reference):
            effect.some_rows = True
        yield effect


def marginal_effects(effects: Effects, names: Sequence[str]) -> Iterator[MarginalEffect]:
    for name in names:
        values = effects.values_of(name)
        if values is None:
            yield _of_number(effects, name)
        else:
            yield from _of_levels(effects, name, values)


def _change(view: View, effect: MarginalEffect) -> str:
    name = view.label(effect.variable)
    if effect.level is not None and effect.against is not None:
        level = view.level(effect.variable, effect.level)
        reference = view.level(effect.variable, effect.against)
        return view.say("level_against_reference", name=name, level=level, reference=reference)
    if effect.derivative and not effect.curved:
        return view.say("per_step", name=name, step=effect.per)
    return view.say("rise_of_step", name=name, step=effect.per)


def _in_points(effect: MarginalEffect) -> tuple[float, ...]:
    """The effect and its limits in percentage points, of which no risk can gain or lose more than 100."""
    if effect.curved:
        shown = (effect.rise, effect.rise_low, effect.rise_high)
    else:
        shown = (effect.value, effect.low, effect.high)
    if not abs(shown[0]) <= 1:
        return math.nan, math.nan, math.nan
    return tuple(100 * float(np.clip(value, -1, 1)) for value in shown)


def table(view: View, *, subsample: int | None, typical: Sequence[tuple[str, str]]) -> Table:
    """`typical` has the label and the value of each predictor."""

    def labels(some: Rows[MarginalEffect]) -> list[str]:
        return [view.label(name) for name in some.distinct(MarginalEffect.variable)]

    rows = view[MarginalEffect]
    header = view.say("effect")
    if rows.having(MarginalEffect.low):
        header = view.say("with_interval", header=header)
    builder = TableBuilder(rows, most=_MOST_ROWS)
    builder.add(view.say("change"), lambda effect: _change(view, effect))
    builder.add(header, _in_points, style="auto")
    note = view.say(
        "under_averages",
        subsample=subsample,
        partial=labels(rows.where(MarginalEffect.some_rows)),
        curved=labels(rows.where(MarginalEffect.curved)),
        some_are_blank=any(math.isnan(_in_points(effect)[0]) for effect in rows),
        typical=typical[:_MOST_TYPICAL_VALUES],
        has_more_typical=len(typical) > _MOST_TYPICAL_VALUES,
    )
    return builder.build(view.say("averages_caption"), note=note)

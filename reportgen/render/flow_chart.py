"""Draw a flow diagram: stages from top to bottom, and beside the arrows what leaves between them."""

import textwrap
from collections.abc import Sequence

from reportgen.document.charts import Flow
from reportgen.render.layout_words import say
from reportgen.render.svg import GREY, INK, Sheet

_LEADING = 11
_PADDING = 7
_STROKE = 0.7
_STAGE_FILL = "#f3f5f8"
_LINE_LENGTH = 60  # characters
_MOST_LINES = 20


def _box(sheet: Sheet, lines: list[str], *, left: float, top: float, right: float, stroke: str, fill: str) -> float:
    """Returns its foot."""
    foot = top + len(lines) * _LEADING + 9
    corners = [(left, top), (right, top), (right, foot), (left, foot), (left, top)]
    sheet.lines([corners], stroke=stroke, stroke_width=_STROKE, fill=fill)
    for i, line in enumerate(lines):
        sheet.text(left + _PADDING, top + 12.5 + _LEADING * i, sheet.fit(line, right - left - 2 * _PADDING), align=0)
    return foot


def _wrapped(exclusions: Sequence[str]) -> list[str]:
    lines = [line for text in exclusions for line in textwrap.wrap(text, _LINE_LENGTH)]
    if len(lines) > _MOST_LINES:
        return [*lines[:_MOST_LINES], say("further_exclusions")]
    return lines


def _arrow(sheet: Sheet, exclusions: Sequence[str], *, x: float, top: float, right: float) -> float:
    """Down to the next stage, with a branch to a box of the exclusions. Returns its tip."""
    branches = []
    tip = top + 18
    if lines := _wrapped(exclusions):
        left = 2 * x + 12
        tip = _box(sheet, lines, left=left, top=top + 2, right=right, stroke=GREY, fill="none") + 4
        branches.append([(x, top + 12), (left, top + 12)])
    shaft = [(x, top), (x, tip)]
    head = [(x - 3, tip - 4), (x, tip), (x + 3, tip - 4)]
    sheet.lines([shaft, head, *branches], stroke=INK, stroke_width=_STROKE)
    return tip


def draw(sheet: Sheet, flow: Flow, width: float) -> float:
    """Returns the diagram's height."""
    spine = 0.19 * width
    y = 2.0
    for number, (stage, exclusions) in enumerate(flow.stages, 1):
        y = _box(sheet, [stage], left=2, top=y, right=2 * spine, stroke=sheet.colour(0), fill=_STAGE_FILL)
        if number < len(flow.stages):
            y = _arrow(sheet, exclusions, x=spine, top=y, right=width - 2)
    return y + 3

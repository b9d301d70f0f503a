"""Draw one panel of a figure: its grid, marks, labels and legend."""

import math

import numpy as np

from reportgen.arrays import Array
from reportgen.document.charts import Mark, Panel, Points
from reportgen.render import axes, marks
from reportgen.render.svg import GREY, GRID, Sheet

_LEADING = 9.5
_KEY_WIDTH = 16  # of a legend's sample of a mark, with the gap after it
_HALF_CAPITAL = 2.6  # from a label's baseline to its middle
_TITLE_SCALE = 1.14  # a title is so much wider than the same text as a label


def _legend_key(sheet: Sheet, mark: Mark, x: float, y: float) -> None:
    look = marks.style(sheet, mark)
    if isinstance(mark, Points):
        marks.draw_points(sheet, mark, np.array([[x + 9, y]]))
    elif "fill" in look:
        sheet.lines([[(x + 3, y - 3), (x + 13, y - 3), (x + 13, y + 3), (x + 3, y + 3)]], **look)
    else:
        sheet.lines([[(x, y), (x + 13, y)]], **look)


def _legend(sheet: Sheet, panel: Panel, left: float, right: float, y: float) -> float:
    """Below the axis, where it can cover no data. Returns its foot."""
    labelled = {mark.label: mark for mark in panel.marks if mark.label}
    if not (panel.legend and labelled):
        return y
    x = left
    for label, mark in labelled.items():
        label = sheet.fit(label, right - left - _KEY_WIDTH)
        if x > left and x + _KEY_WIDTH + sheet.width(label) > right:
            x = left
            y += _LEADING
        _legend_key(sheet, mark, x, y + _LEADING - _HALF_CAPITAL)
        sheet.text(x + _KEY_WIDTH, y + _LEADING, label, align=0)
        x += _KEY_WIDTH + 6 + sheet.width(label)
    return y + (_LEADING + 3)


def _slanted_labels(sheet: Sheet, labels: list[str], places: Array, *, edge: float, room: float, y: float) -> float:
    """They are thinned if need be. Returns the extra height that they take."""
    labels = [sheet.fit(label, min(60, (x - edge) * 1.35)) for x, label in zip(places, labels, strict=True)]
    stride = math.ceil(10 / room)
    for x, label in zip(places[::stride], labels[::stride], strict=True):
        sheet.text(x + 3, y + 8, label, align=1, angle=45)
    return 0.7 * max(map(sheet.width, labels)) - 2


def _x_labels(plot: marks.Plot, places: Array, edge: float) -> float:
    """Names that do not fit are slanted, and crowded numbers are thinned. Returns the extra height that takes."""
    sheet = plot.sheet
    labels = plot.x.labels
    left, _, right, bottom = plot.box
    widest = max(map(sheet.width, labels), default=0)
    stride = 1
    if plot.panel.x.names is not None:
        room = (right - left) / max(len(places), 1)
        if widest > room - 1.5:
            return _slanted_labels(sheet, labels, places, edge=edge, room=room, y=bottom)
    elif len(places) > 1 and min(np.diff(places)) < widest + 3:
        stride = 2
    for x, label in zip(places[::stride], labels[::stride], strict=True):
        sheet.text(x, bottom + 10, label)
    return 0


def _grid(plot: marks.Plot, x_places: Array, y_places: Array) -> None:
    left, top, right, bottom = plot.box
    lines = [[(left, y), (right, y)] for y in y_places]
    if plot.panel.x.names is None:
        lines += [[(x, top), (x, bottom)] for x in x_places]
    plot.sheet.lines(lines, stroke=GRID, stroke_width=0.5)
    plot.sheet.lines([[(left, bottom), (right, bottom)]], stroke=GREY, stroke_width=0.6)


def _most_steps_up(height: float) -> int:
    if height < 110:
        return 3
    return 4 if height < 150 else 5


def draw(sheet: Sheet, panel: Panel, x0: float, y0: float, width: float, height: float) -> float:
    """Returns the foot of the panel, which slanted labels and a legend push down."""
    y_scale = axes.scale(panel, "y", _most_steps_up(height))
    y_labels = [sheet.fit(label, width * 0.55) for label in y_scale.labels]
    left = x0 + (12 if panel.y.label else 1) + max([15, *map(sheet.width, y_labels)]) + 4
    top = y0 + (15 if panel.title else 5)
    right = x0 + width - 13
    bottom = y0 + height - 25
    x_scale = axes.scale(panel, "x", int(np.clip((right - left) // 30, 3, 7)))

    plot = marks.Plot(sheet, panel, x_scale, y_scale, (left, top, right, bottom))
    x_places = plot.place(x_scale.ticks, [y_scale.low] * len(x_scale.ticks))[:, 0]
    y_places = plot.place([x_scale.low] * len(y_scale.ticks), y_scale.ticks)[:, 1]
    _grid(plot, x_places, y_places)
    plot.draw()
    for y, label in zip(y_places, y_labels, strict=True):
        sheet.text(left - 4, y + _HALF_CAPITAL, label, align=1)
    foot = bottom + 21 + _x_labels(plot, x_places, edge=x0)

    right_edge = x0 + width - 3
    x_title = sheet.fit(panel.x.label, width - 6)
    sheet.text(min((left + right) / 2, right_edge - sheet.width(x_title) / 2), foot, x_title)
    sheet.text(x0 + 8, (top + bottom) / 2, sheet.fit(panel.y.label, bottom - top + 8), angle=90)
    title = sheet.fit(panel.title, (width - 6) / _TITLE_SCALE)
    sheet.text(min(left, right_edge - _TITLE_SCALE * sheet.width(title)), y0 + 9, title, align=0, bold=True)
    return _legend(sheet, panel, x0 + 10, right_edge, foot + 4)

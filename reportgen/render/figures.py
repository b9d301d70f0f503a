"""Lay out panels and flow diagrams in the report's one chart style."""

import textwrap
from collections.abc import Sequence

import numpy as np

from reportgen.document.blocks import Figure
from reportgen.document.charts import Flow, Panel, Points
from reportgen.render import axes, marks
from reportgen.render.brand import Brand
from reportgen.render.fonts import bundled_characters, bundled_font
from reportgen.render.svg import GREY, GRID, INK, Sheet
from reportgen.render.text_width import POINTS

_LEADING = 9.5
_PNG_DPI = 220


def _legend(sheet: Sheet, panel: Panel, left: float, right: float, y: float) -> float:
    """Below the axis, where it can cover no data. Returns its foot."""
    labelled, x = {mark.label: mark for mark in panel.marks if mark.label and panel.legend}, left
    for label, mark in labelled.items():
        label = sheet.fit(label, right - left - 16)
        if x > left and x + 16 + sheet.width(label) > right:
            x, y = left, y + _LEADING
        look, middle = marks.style(sheet, mark), y + _LEADING - 2.6
        if isinstance(mark, Points):
            marks.draw_points(sheet, mark, np.array([[x + 9, middle]]))
        else:
            box = [(x + 3, middle - 3), (x + 13, middle - 3), (x + 13, middle + 3), (x + 3, middle + 3)]
            sheet.lines([box if "fill" in look else [(x, middle), (x + 13, middle)]], **look)
        sheet.text(x + 16, y + _LEADING, label, 0)
        x += 22 + sheet.width(label)
    return y + (_LEADING + 3) * bool(labelled)


def _x_labels(
    sheet: Sheet, x: axes.Scale, places: Sequence[float], named: bool, edge: float, room: float, y: float
) -> float:
    """Names that do not fit are slanted, and thinned if need be. Returns the extra height that takes."""
    widest = max(map(sheet.width, x.labels), default=0)
    if not named or widest <= room - 1.5:
        crowded = not named and len(places) > 1 and min(np.diff(places)) < widest + 3
        for at, label in list(zip(places, x.labels, strict=True))[:: 1 + crowded]:
            sheet.text(at, y + 10, label)
        return 0
    labels = [sheet.fit(label, min(60, (at - edge) * 1.35)) for at, label in zip(places, x.labels, strict=True)]
    for at, label in list(zip(places, labels, strict=True))[:: int(np.ceil(10 / room))]:
        sheet.text(at + 3, y + 8, label, 1, angle=45)
    return 0.7 * max(map(sheet.width, labels)) - 2


def _panel(sheet: Sheet, panel: Panel, x0: float, y0: float, width: float, height: float) -> float:
    """Returns the foot of the panel, which slanted labels and a legend push down."""
    y = axes.scale(panel, "y", 3 if height < 110 else 4 if height < 150 else 5)
    y_labels = [sheet.fit(label, width * 0.55) for label in y.labels]
    left = x0 + (12 if panel.y.label else 1) + max(*map(sheet.width, y_labels), 15, 0) + 4
    top, right, bottom = y0 + (15 if panel.title else 5), x0 + width - 13, y0 + height - 25
    x = axes.scale(panel, "x", int(np.clip((right - left) // 30, 3, 7)))
    plot = marks.Plot(sheet, panel, x, y, (left, top, right, bottom))
    xs, ys = plot.place(x.ticks, [y.low] * len(x.ticks))[:, 0], plot.place([x.low] * len(y.ticks), y.ticks)[:, 1]
    grid = [[(left, at), (right, at)] for at in ys] + [[(at, top), (at, bottom)] for at in xs if panel.x.names is None]
    sheet.lines(grid, stroke=GRID, stroke_width=0.5)
    sheet.lines([[(left, bottom), (right, bottom)]], stroke=GREY, stroke_width=0.6)
    plot.draw()
    for at, label in zip(ys, y_labels, strict=True):
        sheet.text(left - 4, at + 2.6, label, 1)
    foot = (
        bottom
        + 21
        + _x_labels(sheet, x, list(xs), panel.x.names is not None, x0, (right - left) / max(len(xs), 1), bottom)
    )
    label = sheet.fit(panel.x.label, width - 6)
    sheet.text(min((left + right) / 2, x0 + width - 3 - sheet.width(label) / 2), foot, label)
    sheet.text(x0 + 8, (top + bottom) / 2, sheet.fit(panel.y.label, bottom - top + 8), angle=90)
    title = sheet.fit(panel.title, (width - 6) / 1.14)
    sheet.text(min(left, x0 + width - 3 - 1.14 * sheet.width(title)), y0 + 9, title, 0, bold=True)
    return _legend(sheet, panel, x0 + 10, x0 + width - 3, foot + 4)


def _flow(sheet: Sheet, flow: Flow, width: float) -> float:
    def box(left: float, top: float, right: float, lines: list[str], stroke: str, fill: str = "none") -> float:
        foot = top + len(lines) * 11 + 9
        corners = [(left, top), (right, top), (right, foot), (left, foot), (left, top)]
        sheet.lines([corners], stroke=stroke, stroke_width=0.7, fill=fill)
        for i, line in enumerate(lines):
            sheet.text(left + 7, top + 12.5 + 11 * i, sheet.fit(line, right - left - 14), 0)
        return foot

    y, spine = 2.0, 0.19 * width
    for i, (stage, leaving) in enumerate(flow.stages):
        y = start = box(2, y, 2 * spine, [stage], sheet.colour(0), "#f3f5f8")
        if i + 1 < len(flow.stages):
            lines = [line for text in leaving for line in textwrap.wrap(text, 60)]
            lines[20:] = ["and others"] * bool(lines[20:])
            y = (box(2 * spine + 12, y + 2, width - 2, lines, GREY) if lines else y + 14) + 4
            strokes = [[(spine, start), (spine, y)], [(spine - 3, y - 4), (spine, y), (spine + 3, y - 4)]]
            sheet.lines(
                strokes + [[(spine, start + 12), (2 * spine + 12, start + 12)]] * bool(lines),
                stroke=INK,
                stroke_width=0.7,
            )
    return y + 3


def _draw(figure: Figure, panels: Sequence[Panel | None] | Flow, columns: int, brand: Brand) -> str:
    sheet, width, foot = Sheet(brand), figure.width * POINTS, 0.0
    if isinstance(panels, Flow):
        return sheet.finish(width, _flow(sheet, panels, width))
    for start in range(0, len(panels), columns):
        row = enumerate(panels[start : start + columns])
        foot = max(_panel(sheet, panel, i * width, foot, width, figure.height * POINTS) for i, panel in row if panel)
    return sheet.finish(columns * width, foot)


def panels(figure: Figure, brand: Brand) -> list[str | None]:
    """One SVG for each panel, so that a narrow screen can stack them and a page can break between their rows."""
    if isinstance(figure.panels, Flow):
        return [whole(figure, brand)]
    return [_draw(figure, [panel], 1, brand) if panel else None for panel in figure.panels]


def whole(figure: Figure, brand: Brand) -> str:
    return _draw(figure, figure.panels, figure.across, brand)


def png(figure: Figure, brand: Brand) -> bytes:
    from resvg_py import svg_to_bytes

    svg = whole(figure, brand)
    fonts = [str(path) for path in (brand.font("regular"), brand.font("bold"), bundled_font("regular"))]
    # Scanning the system's fonts is slow, and only other scripts need them.
    own_scripts = set(svg) <= bundled_characters()
    return svg_to_bytes(svg, background="#fff", dpi=_PNG_DPI, font_files=fonts, skip_system_fonts=own_scripts)

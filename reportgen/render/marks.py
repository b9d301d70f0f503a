"""Lines, bands, points and the rest, drawn into a panel's data area."""

from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.document.charts import Band, Cloud, Guide, Line, Mark, Panel, Points, Steps
from reportgen.render.axes import AxisScale
from reportgen.render.svg import GREY, Sheet, Style

_DASHES = (None, "4 2", "1.3 1.7", "7 2 1.3 2", "2.5 2.5", "10 3", "1.3 4")
_CLOUD_OPACITIES = (0.25, 0.45, 0.7, 0.95)
_RUG_HEIGHT = 0.09  # as a share of the panel's
_MOST_LARGE_DOTS = 30


def style(sheet: Sheet, mark: Mark) -> Style:
    if isinstance(mark, Guide):
        return {"stroke": GREY, "stroke_width": 0.7, "stroke_dasharray": _DASHES[mark.dash]}
    colour = sheet.colour(mark.colour)
    if isinstance(mark, Line):
        dashes = _DASHES[mark.dash % len(_DASHES)]
        return {
            "stroke": colour,
            "stroke_width": 0.6 if mark.thin else 1.3,
            "stroke_dasharray": dashes,
            "stroke_linejoin": "round",
        }
    if isinstance(mark, Points):
        return {"stroke": colour, "stroke_width": 0.8}
    if isinstance(mark, Steps) and not mark.filled:
        return {"stroke": colour, "stroke_width": 1.3}
    return {"fill": colour, "fill_opacity": 0.2 if isinstance(mark, Band) else 0.35}


def draw_points(sheet: Sheet, mark: Points, centres: Array) -> None:
    size = 3.8 if len(centres) <= _MOST_LARGE_DOTS else 2.4
    if mark.hollow:
        sheet.dots(centres, size + 2.4, sheet.colour(mark.colour))
        sheet.dots(centres, size + 0.6, "#fff")
    else:
        sheet.dots(centres, size, sheet.colour(mark.colour))


def _finite(*columns: Any) -> Array:
    table = np.array(columns, dtype=float).T
    points: Array = table[np.isfinite(table).all(axis=1)]
    return points


class Plot:
    """`box` is the data area: left, top, right and bottom."""

    def __init__(
        self, sheet: Sheet, panel: Panel, x: AxisScale, y: AxisScale, box: tuple[float, float, float, float]
    ) -> None:
        self.sheet = sheet
        self.panel = panel
        self.x = x
        self.y = y
        self.box = box
        self.has_named_rows = panel.y.names is not None  # they run from the top
        self.overflows = False

    def _across(self, values: Any) -> Array:
        return np.asarray(np.log10(np.maximum(values, 1e-300)) if self.panel.x.log else values, dtype=float)

    def place(self, x: Any, y: Any) -> Array:
        left, top, right, bottom = self.box
        low = np.array([self._across(self.x.low), self.y.low])
        high = np.array([self._across(self.x.high), self.y.high])
        shares = (_finite(self._across(x), y) - low) / (high - low)
        self.overflows |= bool((np.abs(shares - 0.5) > 0.51).any())
        shares = shares.clip(-100, 100)
        down = shares[:, 1] if self.has_named_rows else 1 - shares[:, 1]
        return np.column_stack([left + shares[:, 0] * (right - left), top + down * (bottom - top)])

    def draw(self) -> None:
        start = len(self.sheet)
        for mark in self.panel.marks:
            self._draw(mark)
        if self.overflows:
            left, top, right, bottom = self.box
            self.sheet.clip(start, (left - 2, top - 2, right + 2, bottom + 2))

    def _draw(self, mark: Mark) -> None:
        look = style(self.sheet, mark)
        match mark:
            case Guide():
                self.sheet.lines([self._guide(mark)], **look)
            case Line():
                self.sheet.lines([self.place(mark.x, mark.y)], **look)
            case Band():
                self.sheet.lines([self._band(mark)], **look)
            case Steps():
                self.sheet.lines([self._steps(mark)], **look)
            case Cloud():
                self._draw_cloud(mark)
            case Points():
                if mark.low is not None and mark.high is not None:
                    self.sheet.lines(self._intervals(mark), **look)
                draw_points(self.sheet, mark, self.place(mark.x, mark.y))

    def _guide(self, guide: Guide) -> Array:
        x = [self.x.low, self.x.high] if guide.x is None else [guide.x, guide.x]
        if guide.y is not None:
            return self.place(x, [guide.y, guide.y])
        if guide.x is not None:
            return self.place(x, [self.y.low, self.y.high])
        return self.place(x, x)

    def _band(self, band: Band) -> Array:
        x, low, high = _finite(band.x, band.low, band.high).T
        return np.vstack([self.place(x, low), self.place(x, high)[::-1]])

    def _steps(self, steps: Steps) -> Array:
        heights = np.nan_to_num(np.array(steps.heights, dtype=float))
        if steps.rug:
            heights = self.y.low + heights / (heights.max() or 1) * (self.y.high - self.y.low) * _RUG_HEIGHT
        return self.place(np.repeat(steps.edges, 2), [self.y.low, *np.repeat(heights, 2), self.y.low])

    def _intervals(self, points: Points) -> Array:
        """Both ends of each."""
        table = _finite(points.y if self.has_named_rows else points.x, points.low, points.high)
        places = np.repeat(table[:, 0], 2)
        limits = table[:, 1:].ravel()
        ends = self.place(limits, places) if self.has_named_rows else self.place(places, limits)
        return ends.reshape(-1, 2, 2)

    def _draw_cloud(self, cloud: Cloud) -> None:
        x, y, counts = _finite(cloud.x, cloud.y, cloud.rows).T
        centres = self.place(x, y)
        n_shades = len(_CLOUD_OPACITIES)
        shades = np.minimum(n_shades * np.log(counts) / np.log(counts.max(initial=1) + 1), n_shades - 1).astype(int)
        for shade, opacity in enumerate(_CLOUD_OPACITIES):
            self.sheet.dots(centres[shades == shade], 2.4, self.sheet.colour(cloud.colour), opacity=opacity)

"""Panels that more than one section shows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol, TypeVar

from reportgen.document.blocks import Figure
from reportgen.document.charts import Axis, Band, Cloud, Colour, Guide, Line, Mark, Panel, Points, Steps
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.tables.performance import Bar, CalibrationGroup, CalibrationPoint, RiskBar
from reportgen.results.tables.shapes import CloudCell, CurvePoint, Point
from reportgen.study.options import PRIMARY

R = TypeVar("R")
UNIT = (0.0, 1.0)
_MOST_GROUPS_WITH_BARS = 20


class PointInBand(Protocol):
    @property
    def x(self) -> float: ...
    @property
    def y(self) -> float: ...
    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def line(points: Sequence[Point], *, label: str | None = None, colour: Colour = 0, dash: int = 0) -> Line:
    return Line([point.x for point in points], [point.y for point in points], label, colour, dash)


def by_sample(view: View, table: type[CurvePoint], samples: Sequence[str]) -> list[Line]:
    """The primary model's curve in each sample that has one. The first is in its own colour."""
    lines = []
    for place, name in enumerate(samples):
        if points := view.own(table).of(sample=name):
            lines.append(line(points, label=view.sample(name), colour="ink" if place else 0, dash=place))
    return lines


def curve(points: Sequence[PointInBand], *, label: str | None = None, colour: Colour = 0, dash: int = 0) -> list[Mark]:
    """A line inside its band."""
    x = [point.x for point in points]
    band = Band(x, [point.low for point in points], [point.high for point in points], colour=colour)
    return [band, Line(x, [point.y for point in points], label, colour, dash)]


def cloud(cells: Sequence[CloudCell], colour: Colour = "grey") -> Cloud:
    shades = [cell.rows if is_absent(cell.at_least) else cell.at_least for cell in cells]
    return Cloud([cell.x for cell in cells], [cell.y for cell in cells], shades, colour)


def dots(
    rows: Sequence[R],
    columns: Sequence[Callable[[R], float]],
    names: Sequence[str],
    axis: Axis,
    *guides: Guide,
    title: str = "",
) -> Panel:
    """One line for each name: an estimate, with its interval where there are three `columns`."""
    values, *limits = ([column(row) for row in rows] for column in columns)
    points = Points(values, range(len(rows)))
    if limits:
        points = replace(points, low=limits[0], high=limits[1])
    return Panel([*guides, points], axis, Axis(names=names), title)


def dots_height(n_rows: int) -> float:
    return 16 + n_rows * (5 if n_rows < 12 else 4.2)


def _edges(bars: Sequence[Bar]) -> list[float]:
    return [*(bar.from_ for bar in bars), bars[-1].to]


def _heights(bars: Sequence[Bar], column: Callable[[Bar], float]) -> list[float]:
    """A bar that spans several bins is as high as their mean."""
    return [column(bar) / bar.bins for bar in bars]


def by_outcome(view: View, bars: Sequence[Bar], axis: Axis, title: str, colour: Colour = 0) -> Panel:
    """Two histograms, each as shares of its own outcome."""
    marks = [
        Steps(_edges(bars), _heights(bars, Bar.share_of_others), view.say("no_event"), "grey"),
        Steps(_edges(bars), _heights(bars, Bar.share_of_events), view.say("event"), colour, filled=False),
    ]
    return Panel(marks, axis, Axis(view.say("share_of_rows"), "percent", (0, None)), title)


def roc(view: View, lines: Sequence[Line], title: str = "") -> Panel:
    x = Axis(view.say("false_positive_rate"), "percent", UNIT)
    y = Axis(view.say("sensitivity"), "percent", UNIT)
    return Panel([Guide(), *lines], x, y, title)


def _risk_limits(values: Sequence[float]) -> tuple[float, float]:
    """From 0 to a little past the largest value, and beyond 0 to 1 only where a value is."""
    known = [value for value in values if math.isfinite(value)] or [0, 1]
    top = min(max(known) * 1.06, max(*known, 1))
    return min(*known, 0), top or 1


def calibration_axes(view: View, values: Sequence[float]) -> tuple[Axis, Axis]:
    limits = _risk_limits(values)
    return Axis(view.say("predicted_risk"), "percent", limits), Axis(view.say("observed_rate"), "percent", limits)


def calibration(view: View, sample: str, title: str, model: str = PRIMARY) -> Panel:
    groups = view.own(CalibrationGroup, model).of(sample=sample)
    smooth = view.own(CalibrationPoint, model).of(sample=sample)
    bars = view.own(RiskBar, model).of(sample=sample)
    predicted = groups.column(CalibrationGroup.predicted)
    chance = groups.column(CalibrationGroup.chance_low), groups.column(CalibrationGroup.chance_high)
    marks: list[Mark] = [Band(predicted, *chance, view.say("range_of_chance"), "grey"), Guide()]
    if bars:
        marks.append(Steps(_edges(bars), _heights(bars, Bar.rows), colour="ink", rug=True))
    if smooth:
        marks += curve(smooth, label=view.say("smooth_curve"), colour=view.colour(model))
    points = Points(predicted, groups.column(CalibrationGroup.observed), label=view.say("groups_of_risk"), colour="ink")
    if len(groups) <= _MOST_GROUPS_WITH_BARS:
        points = replace(points, low=groups.column(CalibrationGroup.low), high=groups.column(CalibrationGroup.high))
    reach = [*predicted, *(points.high or points.y), *smooth.column(CalibrationPoint.x)]
    return Panel([*marks, points], *calibration_axes(view, reach), title)


def against(cells: Sequence[CloudCell], x: str, y: str, title: str, colour: Colour = 0) -> Panel:
    """One set of risks against another."""
    limits = _risk_limits([value for cell in cells for value in (cell.x, cell.y)])
    return Panel([Guide(), cloud(cells, colour)], Axis(x, "percent", limits), Axis(y, "percent", limits), title)


def grid(caption: str, panels: Sequence[Panel], height: float = 46) -> Figure:
    if len(panels) <= 2:
        return Figure(caption, panels, 2, 60)
    columns = 3 if len(panels) in (3, 5, 6, 9) else 4
    labels = [[mark.label for mark in panel.marks if mark.label] for panel in panels]
    if all(own == labels[0] for own in labels):  # one legend serves them all
        first_of_last_line = columns * ((len(panels) - 1) // columns)
        panels = [replace(panel, legend=place == first_of_last_line) for place, panel in enumerate(panels)]
    return Figure(caption, panels, columns, min(height, 42) if columns == 4 else height)

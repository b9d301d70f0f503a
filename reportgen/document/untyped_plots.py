"""Panels that more than one section shows."""

import math
from collections.abc import Sequence
from dataclasses import replace

from reportgen.document.blocks import Figure
from reportgen.document.charts import Axis, Band, Cloud, Colour, Guide, Line, Mark, Panel, Points, Steps
from reportgen.document.view import View
from reportgen.results.untyped import OldRows

UNIT = (0.0, 1.0)


def line(
    rows: OldRows, x: str = "x", y: str = "y", label: str | None = None, colour: Colour = 0, dash: int = 0
) -> Line:
    return Line(rows.column(x), rows.column(y), label, colour, dash)


def by_sample(view: View, table: str, samples: Sequence[str]) -> list[Line]:
    """The primary model's curve in each sample that has one. The first is in its own colour."""
    curves = view.own(table).by("sample")
    return [
        line(curves[name], label=view.sample(name), colour="ink" if place else 0, dash=place)
        for place, name in enumerate(samples)
        if name in curves
    ]


def curve(rows: OldRows, label: str | None = None, colour: Colour = 0, dash: int = 0) -> list[Mark]:
    """The columns x and y as a line, inside the band from low to high."""
    return [
        Band(rows.column("x"), rows.column("low"), rows.column("high"), colour=colour),
        line(rows, "x", "y", label, colour, dash),
    ]


def points(rows: OldRows, x: str, y: str, label: str | None = None, colour: Colour = 0) -> Points:
    return Points(rows.column(x), rows.column(y), rows.column("low"), rows.column("high"), label, colour)


def cloud(rows: OldRows, colour: Colour = "grey") -> Cloud:
    return Cloud(
        rows.column("x"), rows.column("y"), rows.column("at_least" if rows.having("at_least") else "rows"), colour
    )


def dots(
    rows: OldRows, keys: Sequence[str], names: Sequence[str], axis: Axis, *guides: Guide, title: str = ""
) -> Panel:
    """One row for each name: an estimate, with its interval where `keys` has three."""
    value, *limits = (rows.column(key) for key in keys)
    return Panel([*guides, Points(value, range(len(rows)), *limits)], axis, Axis(names=names), title)  # type: ignore[arg-type]


def dots_height(rows: int) -> float:
    return 16 + rows * (5 if rows < 12 else 4.2)


def edges(rows: OldRows) -> list[float]:
    return [*rows.column("from"), rows[-1]["to"]]


def heights(bars: OldRows, key: str) -> list[float]:
    """A bar that spans several bins is as high as their mean."""
    return [bar[key] / bar["bins"] for bar in bars]


def by_outcome(rows: OldRows, axis: Axis, title: str, colour: Colour = 0) -> Panel:
    """Two histograms, each as shares of its own outcome."""
    marks = [
        Steps(edges(rows), heights(rows, "share_of_others"), "No event", "grey"),
        Steps(edges(rows), heights(rows, "share_of_events"), "Event", colour, filled=False),
    ]
    return Panel(marks, axis, Axis("Share of rows", "percent", (0, None)), title)


def roc(lines: Sequence[Line], title: str = "") -> Panel:
    return Panel(
        [Guide(), *lines], Axis("1 − specificity", "percent", UNIT), Axis("Sensitivity", "percent", UNIT), title
    )


def calibration_axes(values: Sequence[float]) -> tuple[Axis, Axis]:
    known = [value for value in values if math.isfinite(value)] or [0, 1]
    limits = (min(*known, 0), min(max(known) * 1.06, max(*known, 1)) or 1)
    return Axis("Predicted risk", "percent", limits), Axis("Observed rate", "percent", limits)


def calibration(view: View, sample: str, title: str, model: str = "primary") -> Panel:
    groups, smooth, bars = (
        view.own(name, model).where(sample=sample)
        for name in ("calibration_groups", "calibration_curve", "risk_histogram")
    )
    colour, few = view.colour(model), len(groups) <= 20
    x = groups.column("predicted")
    marks: list[Mark] = [
        Band(x, groups.column("chance_low"), groups.column("chance_high"), "Range of chance", "grey"),
        Guide(),
    ]
    marks += [Steps(edges(bars), heights(bars, "rows"), colour="ink", rug=True)] if bars else []
    marks += curve(smooth, "Smooth curve", colour) if smooth else []
    dots = points(groups, "predicted", "observed", "Groups of risk", "ink")
    marks.append(dots if few else replace(dots, low=None, high=None))
    reach = [*x, *groups.column("high" if few else "observed"), *smooth.column("x")]
    return Panel(marks, *calibration_axes(reach), title)


def against(rows: OldRows, x: str, y: str, title: str, colour: Colour = 0) -> Panel:
    """One set of risks against another."""
    limits = calibration_axes(rows.column("x") + rows.column("y"))[0].limits
    return Panel([Guide(), cloud(rows, colour)], Axis(x, "percent", limits), Axis(y, "percent", limits), title)


def grid(caption: str, panels: Sequence[Panel], height: float = 46) -> Figure:
    columns = 2 if len(panels) <= 2 else 3 if len(panels) in (3, 5, 6, 9) else 4
    labels = [[mark.label for mark in panel.marks if mark.label] for panel in panels]
    if columns > 2 and all(own == labels[0] for own in labels):  # one legend serves them all
        panels = [
            replace(panel, legend=i == columns * ((len(panels) - 1) // columns)) for i, panel in enumerate(panels)
        ]
    return Figure(caption, panels, columns, 60 if columns == 2 else min(height, 42 if columns == 4 else height))

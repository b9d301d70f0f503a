"""A reader cannot see what a chart lacks, so its caption says so."""

from collections.abc import Collection, Iterable

from reportgen.document.blocks import Block, Figure
from reportgen.document.charts import Cloud, Flow, Line, Mark, Points, Steps
from reportgen.document.view import View
from reportgen.results.privacy.hiding import WITHHELD, series, tables_of
from reportgen.results.tables.performance import Bar, DecisionPoint
from reportgen.results.tables.shapes import Drawn, Point

Places = tuple[float, ...]


def _across(mark: Drawn) -> float:
    if isinstance(mark, Point):
        return mark.x
    if isinstance(mark, Bar):
        return mark.from_
    if isinstance(mark, DecisionPoint):
        return mark.threshold
    raise TypeError(f"It is not known where a {type(mark).__name__} lies in its chart.")


def _thinned(view: View) -> set[Places]:
    """Where the marks lie, from left to right, of each curve, histogram and scatter plot that has lost some."""
    charts = tables_of(view.results, Drawn)
    return {tuple(marks.column(_across)) for chart in charts for marks in series(chart.where(Drawn.thinned))}


def _lacks_a_part(mark: Mark, thinned: Collection[Places]) -> bool:
    if isinstance(mark, Steps):
        return any(height is WITHHELD for height in mark.heights)
    if isinstance(mark, Cloud):
        return not mark.x or tuple(mark.x) in thinned
    if isinstance(mark, Line | Points):
        return any(value is WITHHELD for value in (*mark.x, *mark.y)) or tuple(mark.x) in thinned
    return False


def _has_joined_bars(mark: Mark, thinned: Collection[Places]) -> bool:
    return isinstance(mark, Steps) and tuple(mark.edges[:-1]) in thinned


def note(blocks: Iterable[Block], view: View) -> None:
    figures = [block for block in blocks if isinstance(block, Figure)]
    if not (view.document.min_cell and figures):
        return
    thinned = _thinned(view)
    for figure in figures:
        if isinstance(figure.panels, Flow):
            continue
        marks = [mark for panel in figure.panels if panel for mark in panel.marks]
        sentence = view.with_words("withheld_marks").say(
            "caption",
            left_out=any(_lacks_a_part(mark, thinned) for mark in marks),
            joined=any(_has_joined_bars(mark, thinned) for mark in marks),
        )
        figure.caption = f"{figure.caption} {sentence}".strip()

"""Since the last run: measures over time, and what changed. Its tables come from the history."""

from collections import Counter
from collections.abc import Iterator

from reportgen.document import criteria, plots
from reportgen.document.blocks import Block, Cell, Table, Text
from reportgen.document.charts import Axis, Guide, Line, Mark, Panel, Points
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.document.words import sentence
from reportgen.formats import Formats, is_absent
from reportgen.results.metrics import METRICS
from reportgen.results.rows import Rows
from reportgen.results.shared_rules import PSI_MODERATE
from reportgen.results.tables.history import (
    NOT_REASSESSED,
    ChangedCoefficient,
    ChangedInput,
    FindingChange,
    Period,
    TrendPoint,
)
from reportgen.results.tables.models import Coefficient
from reportgen.results.tables.performance import RatingScale
from reportgen.results.tables.validation import Shift
from reportgen.section import Section

_DECIMALS = range(3, 7)
_MOST_PANELS = 8
_MOST_MEASURES_IN_THE_TABLE = 5
_PANEL_HEIGHT = 50  # millimetres


def _lead(view: View) -> Text:
    changes = Counter(view[FindingChange].column(FindingChange.change))
    return view.lead(
        periods=view[Period],
        n_opened=changes["opened"],
        n_closed=changes["closed"],
        n_waiting=changes[NOT_REASSESSED],
        groups_are_recut=bool(view[RatingScale].where(RatingScale.source == "deciles")),
        same_coefficients=bool(view[Coefficient]) and not view[ChangedCoefficient],
    )


def _renamed(view: View) -> bool:
    """Whether the sample under review had another name in some period."""
    return len(view[Period].having(Period.headline).distinct(Period.headline)) > 1


def _tag(view: View, sample: str) -> str:
    if _renamed(view) and sample == view.results.headline:
        return view.say("under_review_tag")
    return view.tag(sample)


def _is_of_a_variable(point: TrendPoint) -> bool:
    return METRICS[point.metric].table is Shift


def _subject(view: View, point: TrendPoint) -> str | None:
    """A variable goes by today's label, and a grade or a group by what it was in its own period."""
    if _is_of_a_variable(point):
        return criteria.subject(point.metric, point.about, view.results, view.subject)
    return point.subject


def _title(view: View, series: Rows[TrendPoint]) -> str:
    point = series.having(TrendPoint.value)[-1]
    return view.say(
        "measure",
        title=METRICS[point.metric].title,
        model=point.model,
        is_worst=point.worst,
        is_of_a_variable=_is_of_a_variable(point),
        has_groups=bool(view[RatingScale].without(RatingScale.scale)),
        subject=None if point.pick is None else _subject(view, point),
    )


def _guides(view: View, point: TrendPoint) -> list[Guide]:
    guides = []
    for bound in (point.min, point.max):
        if bound is not None:
            guides.append(Guide(y=bound, label=view.say("criterion"), dash=1))
    for bound in (point.warn_min, point.warn_max):
        if bound is not None:
            guides.append(Guide(y=bound, label=view.say("warning"), dash=2))
    if _is_of_a_variable(point) and not guides:  # or the axis would magnify noise
        guides.append(Guide(y=view.results.threshold(PSI_MODERATE), label=view.say("moderate_shift"), dash=2))
    return guides


def _panel(view: View, series: Rows[TrendPoint]) -> Panel:
    places = range(len(series))
    values = series.column(TrendPoint.value)
    marks: list[Mark] = [
        *_guides(view, series[-1]),
        Line(places, values, thin=True),
        Points(places, values, series.column(TrendPoint.low), series.column(TrendPoint.high)),
    ]
    x = Axis(view.say("period"), names=series.column(TrendPoint.period))
    y = Axis(sentence(_tag(view, series[-1].sample)))
    return Panel(marks, x, y, _title(view, series))


def _cell(view: View, point: TrendPoint) -> Cell:
    if point.worst and not is_absent(point.value):
        return Cell(view.say("worst_value", point=point, subject=_subject(view, point)), point.style)
    return Cell(point.value, point.style)


def _add_measure(view: View, table: TableBuilder[Period], series: Rows[TrendPoint]) -> None:
    header = _title(view, series)
    if len(view[TrendPoint].distinct(TrendPoint.sample)) > 1:
        header = view.say("measure_in_sample", measure=header, tag=_tag(view, series[0].sample))
    cells = {point.period: _cell(view, point) for point in series}
    table.add(header, lambda row: cells[row.period])


def _periods(view: View, followed: list[Rows[TrendPoint]]) -> Table:
    table = TableBuilder(view[Period])
    table.add(view.say("period"), Period.period)
    table.add(view.say("verdict"), Period.verdict, style="status")
    if _renamed(view):
        table.add(view.say("under_review"), lambda row: view.sample(row.headline) if row.headline else "")
    for series in followed[:_MOST_MEASURES_IN_THE_TABLE]:
        _add_measure(view, table, series)
    withheld = view[TrendPoint].where(TrendPoint.withheld)
    note = view.say(
        "under_periods",
        some_withheld=bool(withheld),
        shows_worst_of_others=bool(withheld.where(TrendPoint.worst).having(TrendPoint.value)),
    )
    return table.build(view.say("periods_caption"), note=note)


def _findings(view: View) -> Table:
    some_waiting = bool(view[FindingChange].where(FindingChange.change == NOT_REASSESSED))
    table = TableBuilder(view[FindingChange])
    table.add(view.say("change"), lambda row: view.say("development", change=row.change))
    table.add(view.say("status"), FindingChange.status, style="status")
    if some_waiting:
        table.add(view.say("as_of"), FindingChange.period)
    table.add(view.say("finding"), FindingChange.message)
    return table.build(view.say("findings_caption", some_waiting=some_waiting))


def _inputs(view: View) -> Table:
    table = TableBuilder(view[ChangedInput])
    table.add(view.say("what"), ChangedInput.subject)
    table.add(view.say("before"), ChangedInput.before)
    table.add(view.say("now"), ChangedInput.after)
    return table.build(view.say("inputs_caption"))


def _differs(row: ChangedCoefficient, style: str) -> bool:
    return Formats()(row.before, style) != Formats()(row.after, style)


def _is_legible(row: ChangedCoefficient, decimals: int) -> bool:
    """Whether both values keep two digits, and the change shows."""
    sizes = [abs(value) for value in (row.before, row.after) if value]
    return min(sizes, default=1) >= 10 ** (1 - decimals) and _differs(row, f"f{decimals}")


def _coefficients(view: View) -> Table:
    """One number of decimals serves both columns. Only a row that it cannot show gets significant digits."""
    usual = [row for row in view[ChangedCoefficient] if _is_legible(row, _DECIMALS[-1])]
    decimals = next(each for each in _DECIMALS if all(_is_legible(row, each) for row in usual))

    def style_of(row: ChangedCoefficient) -> str:
        if row in usual:
            return f"f{decimals}"
        return next((style for style in ("s3", "s6") if _differs(row, style)), "s9")

    table = TableBuilder(view[ChangedCoefficient])
    table.add(view.say("coefficient"), view.coefficient)
    table.add(view.say("before"), lambda row: Cell(row.before, style_of(row)))
    table.add(view.say("now"), lambda row: Cell(row.after, style_of(row)))
    return table.build(view.say("coefficients_caption"))


def present(view: View) -> Iterator[Block]:
    if not view[Period]:
        return
    yield _lead(view)
    if len(view[Period]) < 2:
        return
    followed = [series for series in view[TrendPoint].by(TrendPoint.series).values() if series.having(TrendPoint.value)]
    if followed:
        panels = [_panel(view, series) for series in followed[:_MOST_PANELS]]
        yield plots.grid(view.say("trends_caption"), panels, _PANEL_HEIGHT)
    yield _periods(view, followed)
    yield _findings(view)
    yield _inputs(view)
    yield _coefficients(view)


SECTION = Section(name="changes", part="validation", present=present)

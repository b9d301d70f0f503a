"""The lasso and ridge: the path, the choice of lambda, and the terms kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Guide, Line, Panel
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.formula.design import Design
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Row, Value
from reportgen.results.tables.models import ModelDefinition
from reportgen.results.tables.shapes import Point
from reportgen.section import Section
from reportgen.stats.penalised import Path
from reportgen.study.model import Model
from reportgen.study.study import Study

_GIVEN = "given"  # the rule of a lambda that the spec states
_ZERO = 1e-9  # a smaller standardised coefficient counts as none
_MOST_TRACES = 25
_POINTS_IN_A_TRACE = 30


class LossPoint(Point, table="penalty_path"):
    """The cross-validated loss `y` at the penalty `x`, with one standard error either side."""

    model: Key[str]
    low: Value[float]
    high: Value[float]
    nonzero: Value[int]


class PenaltyChoice(Row, table="penalty"):
    """The lambda that a rule picks. `columns` counts the coefficients that can shrink."""

    model: Key[str]
    rule: Key[str]
    used: Value[bool]
    lambda_: Value[float]
    loss: Value[float]
    nonzero: Value[int]
    columns: Value[int]
    unpenalised: Value[float]


class TracePoint(Point, table="penalty_traces"):
    """A standardised coefficient `y` at the penalty `x`."""

    model: Key[str]
    name: Key[str]


class KeptTerm(Row, table="penalty_terms"):
    """A term that the penalty leaves in the model."""

    model: Key[str]
    term: Key[str]


def _loss_curve(model: Model, path: Path, nonzero: Array) -> Iterator[LossPoint]:
    for penalty, loss, error, count in zip(path.lambdas, path.loss, path.loss_error, nonzero, strict=True):
        yield LossPoint(model=model.name, x=penalty, y=loss, low=loss - error, high=loss + error, nonzero=count)


def _choices(model: Model, path: Path, nonzero: Array, n_slopes: int) -> Iterator[PenaltyChoice]:
    if path.minimum is None or path.one_se is None:
        places = {_GIVEN: path.chosen}
    else:
        places = {"min": path.minimum, "1se": path.one_se}
    for rule, place in places.items():
        yield PenaltyChoice(
            model=model.name,
            rule=rule,
            used=rule in (model.options.lambda_, _GIVEN),
            lambda_=path.lambdas[place],
            loss=path.loss[place],
            nonzero=nonzero[place],
            columns=n_slopes,
            unpenalised=path.unpenalised_loss,
        )


def _traces(model: Model, path: Path, design: Design, slopes: Array) -> Iterator[TracePoint]:
    """Of the coefficients that are largest at the chosen penalty, and after those at the path's end."""
    places = np.unique(np.linspace(0, len(slopes) - 1, _POINTS_IN_A_TRACE).astype(int))
    by_size = np.lexsort((-np.abs(slopes[-1]), -np.abs(slopes[path.chosen])))
    for column in by_size[:_MOST_TRACES]:
        name = design.columns[column + design.intercept].name
        for place in places.tolist():
            yield TracePoint(model=model.name, name=name, x=path.lambdas[place], y=slopes[place, column])


def compute(study: Study, _: None, results: Results) -> None:
    for model in study.models.values():
        if model.fitted is None or model.fitted.training.path is None:
            continue
        path = model.fitted.training.path
        design = model.fitted.regression.design
        slopes = path.standardised[:, design.intercept :]
        nonzero = (np.abs(slopes) > _ZERO).sum(axis=1)
        results.extend(_loss_curve(model, path, nonzero))
        results.extend(_choices(model, path, nonzero, n_slopes=slopes.shape[1]))
        results.extend(_traces(model, path, design, slopes))
        for index in sorted(model.fitted.training.terms):
            results.add(KeptTerm(model=model.name, term=design.terms[index].name))


def _loss_panel(view: View, used: PenaltyChoice, guides: Sequence[Guide], x: Axis) -> Panel:
    marks = [*plots.curve(view[LossPoint].of(model=used.model), colour=view.colour(used.model)), *guides]
    if not is_absent(used.unpenalised):
        marks.append(Guide(y=used.unpenalised, label=view.say("no_penalty"), dash=0))
    return Panel(marks, x, Axis(view.say("loss_axis")), view.say("loss_title"))


def _figure(view: View, choices: Rows[PenaltyChoice], used: PenaltyChoice) -> Figure:
    x = Axis(view.say("penalty_axis"), log=True)
    guides = [
        Guide(choice.lambda_, label=view.say("guide", rule=choice.rule), dash=place)
        for place, choice in enumerate(choices, 1)
    ]
    lines = [
        Line(trace.column(TracePoint.x), trace.column(TracePoint.y), colour=view.colour(used.model), thin=True)
        for trace in view[TracePoint].of(model=used.model).by(TracePoint.name).values()
    ]
    panels = [Panel([*lines, *guides], x, Axis(view.say("path_axis")), view.say("path_title"))]
    shows_loss = used.rule != _GIVEN
    if shows_loss:
        panels.append(_loss_panel(view, used, guides, x))
    caption = view.say("figure_caption", drawn=len(lines), columns=used.columns, shows_loss=shows_loss)
    return Figure(caption, panels if lines else [])


@dataclass(frozen=True)
class _ShownChoice:
    label: str
    lambda_: float
    nonzero: int
    loss: float


def _table(view: View, choices: Rows[PenaltyChoice], used: PenaltyChoice) -> Table:
    shown = [_ShownChoice(view.say("choice", choice=each), each.lambda_, each.nonzero, each.loss) for each in choices]
    shown.append(_ShownChoice(view.say("no_penalty"), lambda_=0, nonzero=used.columns, loss=used.unpenalised))
    table = TableBuilder(shown)
    table.add(view.say("rule"), lambda row: row.label)
    table.add(view.say("lambda"), lambda row: row.lambda_, style="s3")
    table.add(view.say("nonzero"), lambda row: row.nonzero, style="whole")
    table.add(view.say("loss"), lambda row: row.loss, style="f4")
    return table.build(view.say("table_caption"))


def present(view: View) -> Iterator[Block]:
    for name, choices in view[PenaltyChoice].by(PenaltyChoice.model).items():
        used = choices.where(PenaltyChoice.used)[0]
        terms = [view.term(row.term, name) for row in view[KeptTerm].of(model=name)]
        yield view.lead(model=view[ModelDefinition].of(model=name)[0], used=used, terms=terms)
        yield _figure(view, choices, used)
        if len(choices) > 1:
            yield _table(view, choices, used)
    has_loss = bool(view[PenaltyChoice].having(PenaltyChoice.loss))
    yield Text(view.say("closing_note", has_loss=has_loss), "note")


SECTION = Section(
    name="penalty",
    part="model",
    writes=[LossPoint, PenaltyChoice, TracePoint, KeptTerm],
    applies=lambda spec: any(model.penalty in ("lasso", "ridge") for model in spec.models.values()),
    compute=compute,
    present=present,
)

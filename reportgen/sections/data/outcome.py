"""How an outcome was made from a measurement's quantile."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from reportgen.document import plots
from reportgen.document.blocks import Block, Figure
from reportgen.document.charts import Axis, Colour, Line, Mark, Panel
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.errors import RefusedError
from reportgen.models.profiles import typical, varied
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Count, FromCount, Key, Row, Value
from reportgen.results.tables.shapes import CloudCell, Point
from reportgen.section import Section
from reportgen.stats.weighted import grid_counts
from reportgen.study.options import QuantileMethod
from reportgen.study.quantile_outcome import QuantileModels
from reportgen.study.study import Study

_FAN = (0.05, 0.1, 0.5, 0.9, 0.95)  # the quantiles that are drawn beside the chosen one
_LARGEST_COMPARISON = 50_000  # distinct rows; the linear programme grows faster than its rows
_POINTS_ON_A_CURVE = 60
_CELLS_ACROSS = 45


class MethodEvents(Row, table="quantile_methods"):
    """The events that one method of finding the limit gives. `x` is the quantile."""

    method: Key[str]
    used: Value[bool]
    response: Value[str]
    predictor: Value[str | None]
    x: Value[float]
    events: Count
    rate: FromCount


class Ties(Row, table="quantile_ties"):
    """The rows that lie exactly on a method's limit. `variable` is the method."""

    variable: Key[str]
    on_limit: Count


class QuantilePoint(Point, table="quantile_curves"):
    """A quantile of the measurement, by one method, at one value of the first predictor."""

    method: Key[str]
    quantile: Key[float]


class MeasurementCell(CloudCell, table="quantile_cloud"):
    """A cell of the measurement against the first predictor."""


class PredictorLevel(Row, table="quantile_levels"):
    """A level of the first predictor, where that is a category."""

    level: Key[str]


def _record_curves(models: QuantileModels, method: QuantileMethod, quantiles: set[float], results: Results) -> None:
    """Against the first predictor, at typical values of any others."""
    name = models.design.inputs[0]
    distinct = np.unique(models.frame[name].values)
    places = np.unique(np.linspace(0, len(distinct) - 1, _POINTS_ON_A_CURVE).astype(int))
    values = distinct[places]
    grid = varied(typical(models.frame.only(models.design.inputs), models.weights), name, values)
    for quantile in sorted(quantiles):
        limits = models.limit(method, quantile).at(grid)
        for value, limit in zip(values, limits, strict=True):
            results.add(QuantilePoint(method=method, quantile=quantile, x=float(value), y=limit))


def _record_cloud(models: QuantileModels, predictor: str, results: Results) -> None:
    column = models.frame[predictor]
    for x, y, people in grid_counts(column.values.astype(float), models.values, models.people, _CELLS_ACROSS):
        results.add(MeasurementCell(x=x, y=y, rows=people))
    results.extend(PredictorLevel(level=level) for level in column.levels)


def compute(study: Study, _: None, results: Results) -> None:
    chosen = study.options.outcome.below_quantile
    models = study.built.quantile_models
    assert chosen is not None
    assert models is not None
    predictor = next(iter(models.design.inputs), None)
    for method in get_args(QuantileMethod):
        is_used = method == chosen.method
        is_costly_extra = method == "quantile_regression" and not is_used
        if is_costly_extra and len(models.values) > _LARGEST_COMPARISON:
            continue
        try:
            limit = models.limit(method, chosen.quantile)
        except RefusedError:
            continue  # too many strata for a method that was not chosen
        distance = limit.distance(models.frame)
        events = float(models.people @ (distance <= limit.tolerance))
        on_limit = float(models.people @ (np.abs(distance) <= limit.tolerance))
        results.add(
            MethodEvents(
                method=method,
                used=is_used,
                response=models.response,
                predictor=predictor,
                x=chosen.quantile,
                events=events,
                rate=models.weights @ (distance <= limit.tolerance) / models.weights.sum(),
            )
        )
        results.add(Ties(variable=method, on_limit=on_limit))
        if predictor:
            quantiles = {chosen.quantile} if is_costly_extra else {chosen.quantile, *_FAN}
            _record_curves(models, method, quantiles, results)
    if predictor:
        _record_cloud(models, predictor, results)


def _fan(points: Rows[QuantilePoint], chosen: float) -> list[Mark]:
    """One method's curves. That of the chosen quantile stands out."""
    lines: list[Mark] = []
    for quantile, curve in points.by(QuantilePoint.quantile).items():
        x = curve.column(QuantilePoint.x)
        y = curve.column(QuantilePoint.y)
        lines.append(Line(x, y) if quantile == chosen else Line(x, y, colour="ink", thin=True))
    return lines


def _limits(view: View, used: MethodEvents) -> list[Mark]:
    """The chosen quantile by each method."""
    curves = view[QuantilePoint].where(QuantilePoint.quantile == used.x).by(QuantilePoint.method)
    lines: list[Mark] = []
    for place, (method, curve) in enumerate(curves.items()):
        colour: Colour = 0 if method == used.method else "ink"
        lines.append(plots.line(curve, label=view.say("method_name", method=method), colour=colour, dash=place))
    return lines


def _figures(view: View, used: MethodEvents, predictor: str) -> Iterator[Figure]:
    x = Axis(view.label(predictor), names=view[PredictorLevel].column(PredictorLevel.level) or None)
    y = Axis(view.variable(used.response))
    own_points = view[QuantilePoint].where(QuantilePoint.method == used.method)
    distribution = [plots.cloud(view[MeasurementCell]), *_fan(own_points, used.x)]
    panels = [
        Panel(distribution, x, y, view.say("distribution_title")),
        Panel(_limits(view, used), x, y, view.say("limits_title")),
    ]
    yield Figure(view.say("limit_caption", quantile=used.x), panels, height=66)

    other_fans = [
        Panel(_fan(points, used.x), x, y, view.say("method_name", method=method))
        for method, points in view[QuantilePoint].by(QuantilePoint.method).items()
        if method != used.method and len(points.distinct(QuantilePoint.quantile)) > 1
    ]
    yield Figure(view.say("other_methods_caption"), other_fans, columns=max(len(other_fans), 2), height=52)


def present(view: View) -> Iterator[Block]:
    methods = view[MethodEvents]
    used = methods.where(MethodEvents.used)[0]
    ties = {row.variable: row.on_limit for row in view[Ties]}
    counts = methods.having(MethodEvents.events).column(MethodEvents.events)
    yield view.lead(used=used, ties=ties[used.method], counts=counts, are_all_known=len(counts) == len(methods))
    if used.predictor and view[QuantilePoint]:
        yield from _figures(view, used, used.predictor)

    table = TableBuilder(methods)
    table.add(view.say("method_header"), lambda row: view.say("method_cell", method=row.method, is_used=row.used))
    table.add(view.say("events"), MethodEvents.events, style="count")
    table.add(view.say("event_rate"), MethodEvents.rate, style="percent")
    table.add(view.say("on_limit"), lambda row: ties[row.method], style="count")
    yield table.build(view.say("methods_caption"))


SECTION = Section(
    name="outcome",
    part="data",
    applies=lambda spec: spec.outcome.below_quantile is not None,
    writes=[MethodEvents, Ties, QuantilePoint, MeasurementCell, PredictorLevel],
    compute=compute,
    present=present,
)

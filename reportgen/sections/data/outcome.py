"""How an outcome was made from a measurement's quantile."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis, Line, Mark, Panel
from reportgen.document.view import View
from reportgen.errors import RefusedError
from reportgen.frame import Column
from reportgen.models.profiles import typical, varied
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows, from_columns
from reportgen.section import Section
from reportgen.stats.weighted import grid_counts
from reportgen.study.options import QuantileMethod
from reportgen.study.quantile_outcome import QuantileModels
from reportgen.study.study import Study

_SHARES = (0.05, 0.1, 0.5, 0.9, 0.95)
_METHODS = {
    "residual": "Mean plus residual quantile",
    "normal": "Mean plus normal quantile",
    "stratified": "Quantile within each value",
    "quantile_regression": "Quantile regression",
}
_LARGEST_COMPARISON = 50_000  # distinct rows; the linear programme grows faster than its rows


def _curves(models: QuantileModels, method: QuantileMethod, shares: list[float], results: Results) -> None:
    """Against the first predictor, at typical values of any others."""
    name, frame = models.design.inputs[0], models.frame
    column = frame[name]
    values = np.unique(column.values)
    values = values[np.unique(np.linspace(0, len(values) - 1, 60).astype(int))]
    grid = varied(typical(frame.only(models.design.inputs), models.weights), name, values)
    for share in shares:
        rows = from_columns(x=values.astype(float), y=models.limit(method, share).at(grid))
        results.extend("quantile_curves", rows, method=method, quantile=share)


def compute(study: Study, _: None, results: Results) -> None:
    below, models = study.options.outcome.below_quantile, study.built.quantile_models
    assert below is not None
    assert models is not None
    predictor = next(iter(models.design.inputs), None)
    for method in get_args(QuantileMethod):
        if method == "quantile_regression" != below.method and len(models.values) > _LARGEST_COMPARISON:
            continue
        try:
            limit = models.limit(method, below.quantile)
        except RefusedError:
            continue  # too many strata for a method that was not chosen
        distance = limit.distance(models.frame)
        events, on_limit = (
            models.weights @ (distance <= limit.tolerance),
            models.weights @ (np.abs(distance) <= limit.tolerance),
        )
        shared = {"method": method, "used": method == below.method, "response": models.response, "predictor": predictor}
        results.add("quantile_methods", **shared, x=below.quantile, events=events, rate=events / models.weights.sum())
        results.add("quantile_ties", variable=method, on_limit=on_limit)
        if predictor:
            several = method != "quantile_regression" or method == below.method
            _curves(models, method, sorted({below.quantile, *(_SHARES if several else ())}), results)
    if predictor:
        column: Column = models.frame[predictor]
        results.extend("quantile_cloud", grid_counts(column.values.astype(float), models.values, models.weights, 45))
        results.extend("quantile_levels", from_columns(level=column.levels))


def _fan(rows: OldRows, chosen: float, colour: int = 0) -> list[Mark]:
    return [
        Line(part.column("x"), part.column("y"), colour=colour if share == chosen else "ink", thin=share != chosen)
        for share, part in rows.by("quantile").items()
    ]


def present(view: View) -> Iterator[Block]:
    methods = view["quantile_methods"]
    used = methods.where(used=True)[0]
    ties = {row["variable"]: row["on_limit"] for row in view["quantile_ties"]}
    yield view.lead(
        used=used, method=_METHODS[used["method"]].lower(), ties=ties[used["method"]], methods=methods.ordered("events")
    )
    if curves := view["quantile_curves"]:
        x = Axis(view.label(used["predictor"]), names=view["quantile_levels"].column("level") or None)
        y, share = Axis(view.variable(used["response"])), view.results.formats(used["x"], "share")
        fan = [plots.cloud(view["quantile_cloud"]), *_fan(curves.where(method=used["method"]), used["x"])]
        lines = [
            plots.line(part, label=_METHODS[method], colour=0 if method == used["method"] else "ink", dash=dash)
            for dash, (method, part) in enumerate(curves.where(quantile=used["x"]).by("method").items())
        ]
        yield Figure(
            "Left: the rows, with the 5, 10, 50, 90 and 95% curves; the thick one is the limit. Right: the "
            f"{share} limit by each method.",
            [Panel(fan, x, y, "Distribution and quantiles"), Panel(lines, x, y, "The limit by method")],
            height=66,
        )
        others = {
            method: part
            for method, part in curves.by("method").items()
            if method != used["method"] and len(part.by("quantile")) > 1
        }
        panels = [Panel(_fan(part, used["x"]), x, y, _METHODS[method]) for method, part in others.items()]
        yield Figure("The same five curves by the other methods.", panels, max(len(panels), 2), 52)
    yield table(
        "The events that each method would give.",
        methods,
        TableColumn("Method", lambda row: _METHODS[row["method"]] + " (used)" * row["used"]),
        TableColumn("Events", "events", "count"),
        TableColumn("Event rate", "rate", "percent"),
        TableColumn("Exactly on the limit", lambda row: ties[row["method"]], "count"),
    )


SECTION = Section(
    name="outcome",
    part="Data",
    present=present,
    compute=compute,
    applies=lambda spec: spec.outcome.below_quantile is not None,
)

"""Pearson residuals against the fit and each numeric predictor; their local variance; binned residuals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.document import plots
from reportgen.document.blocks import Block, Figure
from reportgen.document.charts import Axis, Band, Guide, Mark, Panel, Points
from reportgen.document.view import View
from reportgen.evaluation.tallies import Tallies
from reportgen.models.fitted import FittedRegression
from reportgen.models.inference import Inference
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.table import Key, Row, Value
from reportgen.results.tables.diagnostics import ResidualBin
from reportgen.results.tables.shapes import CloudCell, Interval, Point
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.estimates import Z95, binomial_tail, ratio
from reportgen.stats.links import LINKS
from reportgen.stats.smooth import smooth
from reportgen.stats.weighted import grid_counts, quantile_groups
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

BINNED_RESIDUALS = Rule("binned_residuals", section="residuals", breach="below", threshold=0.01, value_style="p")

_LINEAR_PREDICTOR = "(linear predictor)"
_MOST_CURVES = 8
_FEWEST_BINS = 5
_MOST_BINS = 40
_CHANCE_OUTSIDE = 0.05
_KNOTS = 4
_CELLS_ACROSS = 32


class ResidualPoint(Point, Interval, table="residual_smooths"):
    """A point of the smooth curve of the Pearson residuals against a variable."""

    variable: Key[str]


class ResidualCell(CloudCell, table="residual_cloud"):
    """A cell of the scatter plot of the Pearson residuals against a variable."""

    variable: Key[str]


class ResidualPlots(Row, table="residual_plots"):
    """How many of the possible curves are drawn."""

    drawn: Value[int]
    possible: Value[int]


@dataclass(frozen=True)
class _Curve:
    variable: str
    values: Array
    points: list[ResidualPoint]
    departure: float  # the furthest from zero, in half-widths of its interval


def _add_bins(fitted: FittedRegression, results: Results) -> None:
    fit = fitted.fit
    weights = fit.likelihood.weights
    y = fit.likelihood.y
    n_bins = int(np.clip(np.sqrt(fit.likelihood.total) / 2, _FEWEST_BINS, _MOST_BINS))
    group = quantile_groups(fit.eta, weights, n_bins)
    sizes = np.bincount(group, weights)

    def mean(values: Array) -> Array:
        return np.bincount(group, weights * values) / sizes

    tallies = Tallies.of(fitted.procedure.spread(group), len(sizes), fitted.procedure.y, fitted.sampling)
    effective_sizes = [tallies.event_rate(np.array([index])).effective_size for index in range(len(sizes))]
    predicted = mean(fit.risk)
    residual = mean(y - fit.risk)
    margin = Z95 * np.sqrt(mean((fit.risk * (1 - fit.risk)).clip(0)) / effective_sizes)
    variance = ratio((mean(fit.pearson**2) - mean(fit.pearson) ** 2) * sizes, sizes - 1)
    for index in range(len(sizes)):
        results.add(
            ResidualBin(
                model=PRIMARY,
                sample=MAIN,
                rows=tallies.people.both[index],
                events=tallies.people.events[index],
                predicted=predicted[index],
                residual=residual[index],
                margin=margin[index],
                variance=variance[index],
                outside=abs(residual[index]) > margin[index],
            )
        )


def _judge(bins: Rows[ResidualBin], results: Results) -> None:
    n_outside = len(bins.where(ResidualBin.outside))
    p_value = float(binomial_tail(n_outside, len(bins), _CHANCE_OUTSIDE))
    results.check(BINNED_RESIDUALS, p_value, model=PRIMARY, outside=n_outside, bins=len(bins))


def _curve(fitted: FittedRegression, variable: str, values: Array) -> _Curve | None:
    fit = fitted.fit
    has_inner_values = ((values > values.min()) & (values < values.max())).any()
    if not has_inner_values:
        return None
    smoothed = smooth(values, fit.pearson, fit.likelihood.weights, LINKS["identity"], _KNOTS)
    if smoothed is None:
        return None
    inference = Inference(smoothed.fit, fitted.procedure.variability)
    heights, lows, highs = smoothed.band(inference.covariance, inference.df)
    points = [
        ResidualPoint(variable=variable, x=x, y=y, low=low, high=high)
        for x, y, low, high in zip(smoothed.grid, heights, lows, highs, strict=True)
    ]
    return _Curve(variable, values, points, departure=float(np.abs(ratio(heights, highs - heights)).max()))


def _priority(curve: _Curve) -> float:
    return np.inf if curve.variable == _LINEAR_PREDICTOR else curve.departure


def _add_curves(fitted: FittedRegression, results: Results) -> None:
    fit = fitted.fit
    numbers = {name: fitted.frame[name].values for name in fitted.frame if fitted.frame[name].kind == "number"}
    curves = []
    for variable, values in {_LINEAR_PREDICTOR: fit.eta, **numbers}.items():
        if curve := _curve(fitted, variable, values):
            curves.append(curve)
    drawn = [curve.variable for curve in sorted(curves, key=_priority, reverse=True)[:_MOST_CURVES]]
    for curve in curves:
        if curve.variable in drawn:
            results.extend(curve.points)
            for x, y, people in grid_counts(curve.values, fit.pearson, fitted.people, _CELLS_ACROSS):
                results.add(ResidualCell(variable=curve.variable, x=x, y=y, rows=people))
    results.add(ResidualPlots(drawn=len(drawn), possible=len(curves)))


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fitted = study.primary.fitted
    if fitted is None or fitted.fit.status != "ok":
        raise NotApplicableError("no_regular_fit")
    if fitted.sampling.is_one_cluster:
        raise NotApplicableError("one_cluster")
    _add_bins(fitted, results)
    _judge(results[ResidualBin], results)
    _add_curves(fitted, results)


def _binned_figure(view: View) -> Figure:
    bins = view[ResidualBin]
    predicted = bins.column(ResidualBin.predicted)
    margins = bins.column(ResidualBin.margin)
    residuals: list[Mark] = [
        Band(predicted, [-margin for margin in margins], margins, colour="grey"),
        Guide(y=0),
        Points(predicted, bins.column(ResidualBin.residual)),
    ]
    variances: list[Mark] = [Guide(y=1), Points(predicted, bins.column(ResidualBin.variance))]
    risk_axis = Axis(view.say("fitted_risk"), "percent")
    panels = [
        Panel(residuals, risk_axis, Axis(view.say("observed_less_fitted"), "percent"), view.say("binned_residuals")),
        Panel(variances, risk_axis, Axis(view.say("variance"), limits=(0, None)), view.say("local_variance")),
    ]
    return Figure(view.say("bins_caption"), panels, height=50)


def _curves_figure(view: View) -> Figure:
    panels = []
    for variable, points in view[ResidualPoint].by(ResidualPoint.variable).items():
        cells = view[ResidualCell].where(ResidualCell.variable == variable)
        marks: list[Mark] = [plots.cloud(cells), Guide(y=0), *plots.curve(points)]
        label = view.say("linear_predictor") if variable == _LINEAR_PREDICTOR else view.label(variable)
        panels.append(Panel(marks, Axis(label), Axis(view.say("pearson_residual"))))
    return plots.grid(view.say("curves_caption"), panels, height=42)


def present(view: View) -> Iterator[Block]:
    bins = view[ResidualBin]
    yield view.lead(
        outside=len(bins.where(ResidualBin.outside)),
        bins=len(bins),
        plots=view[ResidualPlots][0],
        largest=max((abs(point.y) for point in view[ResidualPoint]), default=None),
    )
    yield _binned_figure(view)
    yield _curves_figure(view)


SECTION = Section(
    name="residuals",
    part="diagnostics",
    options=NoOptions,
    writes=[ResidualBin, ResidualPoint, ResidualCell, ResidualPlots],
    rules=[BINNED_RESIDUALS],
    compute=compute,
    present=present,
)

"""The summary's measures and charts: cards for one sample under review, and a table for several."""

from collections.abc import Iterator
from functools import partial

from reportgen.document import plots
from reportgen.document.blocks import Block, Card, Cards, Cell, Figure
from reportgen.document.charts import Guide, Panel
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.metrics import METRICS, by_construction
from reportgen.results.rows import Rows
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import CalibrationGroup, CalibrationPoint, RocPoint
from reportgen.study.options import OPTIMISM_CORRECTED

FIGURE_HEIGHT = 66  # millimetres
_MOST_TELLING_FIRST = ("auc", "calibration_slope", "observed_expected", "brier", "ici", "gini", "ks")
_MOST_CARDS = 4


def _card(view: View, metric: str, evaluation: EvaluationCounts) -> Card:
    estimate = view.metric(metric, evaluation.sample)
    style = METRICS[metric].style
    details = []
    if not is_absent(estimate.low):
        details.append(view.say("card_interval", limits=(estimate.low, estimate.high), style=style))
    if evaluation.role == "fitted":
        corrected = view.metric(metric, OPTIMISM_CORRECTED)
        details.append(view.say("card_apparent", corrected=corrected.value, style=style))
        if not is_absent(corrected.low):
            details.append(view.say("card_corrected_interval", limits=(corrected.low, corrected.high), style=style))
    else:
        details.append(view.tag(evaluation.sample))
    return Card(METRICS[metric].title, Cell(estimate.value, style), details)


def _cards(view: View, evaluation: EvaluationCounts) -> Cards:
    informative = [
        metric
        for metric in _MOST_TELLING_FIRST
        if not is_absent(view.metric(metric, evaluation.sample).value) and not by_construction(metric, evaluation.role)
    ]
    return Cards([_card(view, metric, evaluation) for metric in informative[:_MOST_CARDS]])


def panels(view: View, sample: str) -> list[Panel]:
    """The brief words them in its own template."""
    found = []
    if curve := view.own(RocPoint).of(sample=sample):
        found.append(plots.roc(view, [plots.line(curve)], view.say("roc_title")))
    if view.own(CalibrationGroup).of(sample=sample):
        found.append(plots.calibration(view, sample, view.say("calibration_title")))
    return found


def of_one_sample(view: View, evaluation: EvaluationCounts) -> Iterator[Block]:
    yield _cards(view, evaluation)
    caption = view.say("caption", evaluation=evaluation)
    yield Figure(caption, panels(view, evaluation.sample), height=FIGURE_HEIGHT)


def _estimate(view: View, metric: str, evaluation: EvaluationCounts) -> tuple[float, float, float] | None:
    if by_construction(metric, evaluation.role):
        return None
    estimate = view.metric(metric, evaluation.sample)
    return estimate.value, estimate.low, estimate.high


def of_several_samples(view: View, evaluations: Rows[EvaluationCounts]) -> Iterator[Block]:
    table = TableBuilder(evaluations)
    table.add(view.say("sample"), view.of_sample)
    table.add(view.say("rows"), EvaluationCounts.rows, style="count")
    table.add(view.say("events"), EvaluationCounts.events, style="count")
    headers = {"auc": view.say("auc"), "observed_expected": view.say("ratio"), "calibration_slope": view.say("slope")}
    for metric, header in headers.items():
        table.add(header, partial(_estimate, view, metric), style=METRICS[metric].style)
    yield table.build("")

    samples = evaluations.column(EvaluationCounts.sample)
    found = []
    if roc_curves := plots.by_sample(view, RocPoint, samples):
        found.append(plots.roc(view, roc_curves, view.say("roc_title")))
    if smooth_curves := plots.by_sample(view, CalibrationPoint, samples):
        axes = plots.calibration_axes(view, [value for curve in smooth_curves for value in (*curve.x, *curve.y)])
        found.append(Panel([Guide(), *smooth_curves], *axes, view.say("calibration_title")))
    has_roc = any(evaluation.both_outcomes for evaluation in evaluations)
    yield Figure(view.say("several_caption", has_roc=has_roc, has_calibration=bool(smooth_curves)), found)

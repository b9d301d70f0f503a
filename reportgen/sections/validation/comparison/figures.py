"""The charts that set the models beside each other."""

from collections.abc import Sequence

from reportgen.document import plots
from reportgen.document.blocks import Figure
from reportgen.document.charts import DISTINCT_COLOURS, Axis, Guide, Line, Panel
from reportgen.document.view import View
from reportgen.results.tables.models import ModelDefinition
from reportgen.results.tables.performance import CalibrationPoint, LogOddsBar, RocPoint
from reportgen.results.tables.shapes import CurvePoint
from reportgen.sections.validation.comparison.shared_rows import RiskCell, RiskPair
from reportgen.study.options import PRIMARY

_DRAWN_OF_MANY = 3  # where there are more models than colours


def _lines(view: View, table: type[CurvePoint], sample: str, models: Sequence[str]) -> list[Line]:
    lines = []
    for place, model in enumerate(models):
        if points := view[table].of(model=model, sample=sample):
            lines.append(plots.line(points, label=view.model(model), colour=view.colour(model), dash=place))
    return lines


def curves(view: View, sample: str, challengers: Sequence[str]) -> Figure:
    """The `challengers` come with the highest AUC first."""
    if len(challengers) >= DISTINCT_COLOURS:
        challengers = challengers[:_DRAWN_OF_MANY]
    models = [PRIMARY, *challengers]
    panels = [plots.roc(view, _lines(view, RocPoint, sample, models), view.say("roc_curves"))]
    if lines := _lines(view, CalibrationPoint, sample, models):
        axes = plots.calibration_axes(view, [value for line in lines for value in (*line.x, *line.y)])
        panels.append(Panel([Guide(), *lines], *axes, view.say("calibration_curves")))
    has_all = len(models) == len(view[ModelDefinition])
    caption = view.say("curves_caption", sample=sample, n_challengers=len(challengers), has_all=has_all)
    return Figure(caption, panels, height=66)


def risk_pairs(view: View) -> Figure:
    panels = []
    for pair in view[RiskPair]:
        cells = view[RiskCell].where(RiskCell.model == pair.model, RiskCell.against == pair.against)
        title = view.say("correlation", correlation=pair.correlation)
        colour = view.colour(pair.model)
        panels.append(plots.against(cells, view.model(pair.against), view.model(pair.model), title, colour))
    return plots.grid(view.say("pairs_caption"), panels, height=50)


def log_odds(view: View) -> Figure:
    panels = [
        plots.by_outcome(view, bars, Axis(view.say("log_odds")), view.model(model), view.colour(model))
        for model, bars in view[LogOddsBar].by(LogOddsBar.model).items()
    ]
    if len(panels) > DISTINCT_COLOURS:
        panels = panels[:_DRAWN_OF_MANY]
    return plots.grid(view.say("log_odds_caption"), panels)

"""The primary model under each listed link."""

import itertools
from collections.abc import Iterator
from functools import partial

import numpy as np

from reportgen.arrays import Array
from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Panel
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.models.fitted import FittedRegression
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.table import Key, Row, Value
from reportgen.results.tables.models import Coefficient, FitSummary, MetricValue
from reportgen.results.tables.performance import HosmerLemeshowTest
from reportgen.results.tables.shapes import CloudCell, Point
from reportgen.section import NoOptions, NotApplicableError, Section
from reportgen.stats.weighted import correlation, grid_counts
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study

LINK_CHOICE = Rule("link_choice", section="links", status="note", breach="above", threshold=10)

_SAME_AIC = 0.05  # as far as one decimal shows
_SAME_RISK = 1e-6
_NOTABLE_MEAN_GAP = 0.01  # in risk
_CURVE_RISKS = np.linspace(0.01, 0.99, 50)
_CURVE_LIMITS = (-4.5, 4.5)
_MOST_LINKS_IN_A_MATRIX = 5  # a larger one would be too fine to read
_MATRIX_HEIGHT = 144  # millimetres
_TALLEST_PANEL = 56


class LinkPoint(Point, table="link_curves"):
    """The risk `y` that a link gives to the linear predictor `x`."""

    link: Key[str]


class LinkPair(Row, table="link_pairs"):
    """How far the fitted risks under two links agree."""

    link: Key[str]
    against: Key[str]
    correlation: Value[float]
    mean_gap: Value[float]
    largest_gap: Value[float]


class LinkCell(CloudCell, table="link_cloud"):
    """A cell of the fitted risks: `y` under `link`, and `x` under `against`."""

    link: Key[str]
    against: Key[str]


def _curve(link: str, fitted: FittedRegression) -> Iterator[LinkPoint]:
    for eta, risk in zip(fitted.fit.likelihood.link.scale(_CURVE_RISKS), _CURVE_RISKS, strict=True):
        yield LinkPoint(link=link, x=eta, y=risk)


def _compare(risks: dict[str, Array], fitted: FittedRegression, results: Results) -> None:
    weights = fitted.fit.likelihood.weights
    for against, link in itertools.combinations(risks, 2):
        gap = np.abs(risks[against] - risks[link])
        pair = LinkPair(
            link=link,
            against=against,
            correlation=correlation(risks[against], risks[link], weights),
            mean_gap=gap @ weights / weights.sum(),
            largest_gap=gap.max(),
        )
        results.add(pair)
        for x, y, people in grid_counts(risks[against], risks[link], fitted.people):
            results.add(LinkCell(link=link, against=against, x=x, y=y, rows=people))


def _judge(results: Results) -> None:
    own, *alternatives = results[FitSummary].of(model=PRIMARY)
    best = Rows(alternatives).where(FitSummary.status == "ok").having(FitSummary.aic).ordered(FitSummary.aic).first()
    if best:
        gain = (own.aic - best.aic) / own.design_effect
        results.check(
            LINK_CHOICE, gain, model=PRIMARY, link=best.link, change=best.aic - own.aic, design_effect=own.design_effect
        )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    fits = {str(model.link): model.fitted for model in study.variants if model.name == PRIMARY and model.fitted}
    if len(fits) < 2:
        raise NotApplicableError("one_link")
    risks = {}
    for link, fitted in fits.items():
        results.extend(_curve(link, fitted))
        if fitted.fit.status != "failed":
            risks[link] = fitted.regression.risk_at(fitted.fit.eta)
    _compare(risks, next(iter(fits.values())), results)
    _judge(results)


def _lead(view: View, fits: Rows[FitSummary]) -> Text:
    usable = fits.where(FitSummary.status.among(["ok", "boundary"]))
    ranked = usable.having(FitSummary.aic).ordered(FitSummary.aic)
    spread = ranked[-1].aic - ranked[0].aic if ranked else 0
    pairs = view[LinkPair].where(lambda pair: pair.against == view.primary.link)
    widest = pairs.ordered(LinkPair.largest_gap, descending=True).first()
    mean_gap = max(pairs.column(LinkPair.mean_gap), default=0)
    return view.lead(
        ranked=ranked.column(FitSummary.link),
        are_all_ranked=len(ranked) == len(fits),
        lowest=[fit.link for fit in ranked if fit.aic - ranked[0].aic < _SAME_AIC],
        spread=spread,
        design_effect=fits[0].design_effect,
        fits_differ=view.results.breaches(LINK_CHOICE, spread / fits[0].design_effect),
        risks_differ=mean_gap > _NOTABLE_MEAN_GAP,
        widest=widest,
        has_same_risks=widest is not None and widest.largest_gap < _SAME_RISK,
        n_pairs=len(pairs),
        mean_gap=mean_gap,
        unranked=[fit.link for fit in usable if fit not in ranked],
        failed=fits.where(FitSummary.status == "failed").column(FitSummary.link),
        separated=fits.where(FitSummary.status == "separated").column(FitSummary.link),
    )


def _fit_table(view: View, fits: Rows[FitSummary]) -> Table:
    tests = view[HosmerLemeshowTest].of(model=PRIMARY, sample=MAIN).where(HosmerLemeshowTest.declared)
    p_values = {test.link: test.p_value for test in tests}
    measures = view[MetricValue].of(model=PRIMARY, sample=MAIN)
    aucs = {measure.link: measure.value for measure in measures.where(MetricValue.metric == "auc")}
    table = TableBuilder(fits)
    table.add(view.say("link"), lambda fit: view.say("link_and_status", link=fit.link, status=fit.status))
    table.add(view.say("meaning_header"), lambda fit: view.say("meaning", link=fit.link))
    table.add(view.say("deviance"), FitSummary.deviance, style="f1")
    table.add(view.say("aic"), FitSummary.aic, style="f1")
    table.add(view.say("hosmer_lemeshow"), lambda fit: p_values.get(fit.link), style="p")
    table.add(view.say("auc"), lambda fit: aucs.get(fit.link), style="f3")
    return table.build(view.say("fit_caption"))


def _by_coefficient(view: View) -> TableBuilder[Rows[Coefficient]]:
    """Each line of the table is one coefficient under all the links."""
    table = TableBuilder(view[Coefficient].of(model=PRIMARY).by(Coefficient.name).values())
    table.add(view.say("term"), lambda versions: view.coefficient(versions[0]))
    return table


def _estimate(link: str | None, versions: Rows[Coefficient]) -> float | None:
    found = versions.first(Coefficient.link == link)
    return found.estimate if found else None


def _limits(link: str | None, versions: Rows[Coefficient]) -> tuple[float, float] | None:
    found = versions.first(Coefficient.link == link)
    return (found.low, found.high) if found else None


def _estimates_table(view: View, fits: Rows[FitSummary]) -> Table:
    table = _by_coefficient(view)
    for link in fits.column(FitSummary.link):
        table.add(str(link), partial(_estimate, link), style="auto")
    return table.build(view.say("estimates_caption"))


def _intervals_table(view: View) -> Table:
    table = _by_coefficient(view)
    for link in view[Coefficient].of(model=PRIMARY).having(Coefficient.low).distinct(Coefficient.link):
        if link != view.primary.link:
            table.add(str(link), partial(_limits, link), style="auto")
    return table.build(view.say("intervals_caption"), bulk=True)


def _curves_figure(view: View) -> Figure:
    lines = [
        plots.line(points, label=link, colour="ink" if place else 0, dash=place)
        for place, (link, points) in enumerate(view[LinkPoint].by(LinkPoint.link).items())
    ]
    x = Axis(view.say("linear_predictor"), limits=_CURVE_LIMITS)
    y = Axis(view.say("risk"), "percent", plots.UNIT)
    return Figure(view.say("curves_caption"), [Panel(lines, x, y)], columns=1, height=50)


def _scatter(view: View, link: str, against: str) -> Panel | None:
    pair = view[LinkPair].first(LinkPair.link == link, LinkPair.against == against)
    if pair is None:
        return None
    cells = view[LinkCell].where(LinkCell.link == link, LinkCell.against == against)
    return plots.against(cells, against, link, view.say("correlation", r=pair.correlation))


def _matrix(view: View) -> Figure:
    """Every pair of links, or where there are many, each against the first."""
    pairs = view[LinkPair]
    links = list(dict.fromkeys([*pairs.column(LinkPair.against), *pairs.column(LinkPair.link)]))
    if len(links) <= _MOST_LINKS_IN_A_MATRIX:
        across = links[:-1]
        columns = max(len(across), 2)
    else:
        across = links[:1]
        columns = 3
    panels = [_scatter(view, link, against) for link, against in itertools.product(links[1:], across)]
    return Figure(view.say("matrix_caption"), panels, columns, min(_TALLEST_PANEL, _MATRIX_HEIGHT / columns))


def present(view: View) -> Iterator[Block]:
    fits = view[FitSummary].of(model=PRIMARY)
    yield _lead(view, fits)
    yield _fit_table(view, fits)
    yield _estimates_table(view, fits)
    yield _intervals_table(view)
    yield _curves_figure(view)
    yield _matrix(view)


SECTION = Section(
    name="links",
    part="model",
    options=NoOptions,
    reads=[FitSummary],
    writes=[LinkPoint, LinkPair, LinkCell],
    rules=[LINK_CHOICE],
    applies=lambda spec: len(spec.model.links) > 1,
    compute=compute,
    present=present,
)

"""The net benefit of acting on the model, against acting on everyone or no one."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.document import plots
from reportgen.document.blocks import Block, Table
from reportgen.document.charts import DISTINCT_COLOURS, Axis, Guide, Line, Mark, Panel
from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.classification import Cut, cuts
from reportgen.options import Distinct, OneOrMore, Options, Share
from reportgen.results.designs import is_one_cluster, is_weighted
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.performance import DecisionPoint, NetBenefit
from reportgen.section import Section, scored
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

_POINTS_OF_A_CURVE = 50
_ROUNDING_ERROR = 1e-12
_LEAST_TOP_OF_THE_AXIS = 0.001


class DecisionCurveOptions(Options):
    thresholds: Annotated[list[Share], OneOrMore, Distinct, Field(min_length=1, max_length=100)] = [
        0.02,
        0.05,
        0.1,
        0.2,
        0.3,
        0.5,
    ]
    """The risks at which someone would act. The curve runs up to the largest."""


def compute(study: Study, options: DecisionCurveOptions, results: Results) -> None:
    scored(study)  # leaves the section out unless the primary model has risks
    stated = np.sort(options.thresholds)
    along_the_curve = np.linspace(0, stated[-1], _POINTS_OF_A_CURVE + 1)[1:]
    for evaluation in study.evaluations(*study.models.values()):
        if evaluation.has_risks:
            results.extend(_at_stated_threshold(evaluation, cut) for cut in cuts(evaluation.scored, stated))
            results.extend(_on_the_curve(evaluation, cut) for cut in cuts(evaluation.scored, along_the_curve))


def _is_better(cut: Cut) -> bool:
    return cut.net_benefit > max(cut.net_benefit_of_all, 0) + _ROUNDING_ERROR


def _at_stated_threshold(evaluation: Evaluation, cut: Cut) -> NetBenefit:
    if_all_were_needless = -cut.threshold / (1 - cut.threshold)
    estimate = cut.net_benefit_estimate().within(if_all_were_needless, 1)
    return NetBenefit(
        **evaluation.key,
        threshold=cut.threshold,
        rows=cut.n_flagged,
        events=cut.n_caught,
        net_benefit=estimate.value,
        low=estimate.low,
        high=estimate.high,
        treat_all=cut.net_benefit_of_all,
        better=_is_better(cut),
    )


def _on_the_curve(evaluation: Evaluation, cut: Cut) -> DecisionPoint:
    return DecisionPoint(
        **evaluation.key,
        threshold=cut.threshold,
        rows=cut.n_flagged,
        events=cut.n_caught,
        net_benefit=cut.net_benefit,
        treat_all=cut.net_benefit_of_all,
        better=_is_better(cut),
    )


def present(view: View) -> Iterator[Block]:
    stated = view[NetBenefit].of(model=PRIMARY)
    sample = view.leading(stated)
    own = stated.of(sample=sample)
    better = own.where(NetBenefit.better).column(NetBenefit.threshold)
    unsure = [row.threshold for row in own if row.better and row.low <= 0]
    yield view.lead(sample=sample, better=better, n_not_better=len(own) - len(better), unsure=unsure)
    by_sample = view.in_order(view[DecisionPoint]).by(DecisionPoint.sample)
    panels = [_panel(view, points) for points in by_sample.values() if points.of(model=PRIMARY)]
    yield plots.grid(view.say("figure_caption"), panels, height=52)
    yield _table(view, own, sample)


def _panel(view: View, points: Rows[DecisionPoint]) -> Panel:
    own = points.of(model=PRIMARY)
    of_everyone = own.column(DecisionPoint.treat_all)
    marks: list[Mark] = [
        Guide(y=0, label=view.say("no_one"), dash=0),
        Line(own.column(DecisionPoint.threshold), of_everyone, label=view.say("everyone"), colour="grey", dash=1),
    ]
    for place, model in enumerate(points.distinct(DecisionPoint.model)[:DISTINCT_COLOURS]):
        curve = points.of(model=model)
        thresholds = curve.column(DecisionPoint.threshold)
        benefits = curve.column(DecisionPoint.net_benefit)
        marks.append(Line(thresholds, benefits, label=view.model(model), colour=view.colour(model), dash=place))
    top = max(*own.column(DecisionPoint.net_benefit), *of_everyone, _LEAST_TOP_OF_THE_AXIS)
    x = Axis(view.say("threshold_risk"), "percent", (0, None))
    y = Axis(view.say("net_benefit"), limits=(-top / 4, 1.1 * top))
    return Panel(marks, x, y, view.of_sample(points[0]))


def _table(view: View, rows: Rows[NetBenefit], sample: str) -> Table:
    table = TableBuilder(rows)
    table.add(view.say("threshold"), NetBenefit.threshold, style="share")
    table.add(
        view.say("acting_on_the_model", has_intervals=bool(rows.having(NetBenefit.low))),
        lambda row: (100 * row.net_benefit, 100 * row.low, 100 * row.high),
        style="f2",
    )
    table.add(view.say("acting_on_everyone"), lambda row: 100 * row.treat_all, style="f2")
    table.add(view.say("gain"), lambda row: 100 * (row.net_benefit - max(row.treat_all, 0)), style="f2")
    note = view.say(
        "under_table",
        is_one_cluster=is_one_cluster(view.results, sample),
        some_flag_nobody=bool(rows.where(NetBenefit.rows == 0)),
    )
    return table.build(
        view.say("table_caption", sample=sample, is_weighted=is_weighted(view.results, sample)), note=note
    )


SECTION = Section(
    name="decision_curve",
    part="performance",
    options=DecisionCurveOptions,
    writes=[NetBenefit, DecisionPoint],
    compute=compute,
    present=present,
    method_facts=kinds_of_error,
)

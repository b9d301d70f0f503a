"""The cumulative accuracy profile, lift, and each predictor's information value."""

from collections.abc import Iterator

import numpy as np

from reportgen.document import plots
from reportgen.document.blocks import Block, Figure, Table, Text
from reportgen.document.charts import Axis, Guide, Line, Mark, Panel
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.ranking import cap_curve
from reportgen.evaluation.stability import psi
from reportgen.results.designs import is_weighted
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.performance import CapPoint, InformationValue, LiftGroup
from reportgen.section import NoOptions, Section, scored
from reportgen.study.bins import Bins
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import CROSS_VALIDATED, MAIN
from reportgen.study.sample import Sample
from reportgen.study.study import Study

_DECILES = 10
_MOST_PREDICTORS_DRAWN = 12


def compute(study: Study, _: NoOptions, results: Results) -> None:
    for evaluation in scored(study, risks=False, both_outcomes=True):
        for x, y, riskier in cap_curve(evaluation.scored):
            results.add(CapPoint(**evaluation.key, x=x, y=y, riskier=riskier))
        _add_lift(evaluation, results)
    _add_information_values(study, results)


def _add_lift(evaluation: Evaluation, results: Results) -> None:
    tallies = evaluation.scored.population.groups(_DECILES).tallies
    weights = tallies.population.both[::-1]  # riskiest first
    events = tallies.population.events[::-1]
    rates = events / weights
    lifts = rates * weights.sum() / events.sum()
    people_so_far = np.cumsum(weights) / weights.sum()
    events_so_far = np.cumsum(events) / events.sum()
    for place in range(tallies.n_groups):
        results.add(
            LiftGroup(
                model=evaluation.model.name,
                sample=evaluation.whole.name,
                group=place + 1,
                rows=tallies.people.both[::-1][place],
                events=tallies.people.events[::-1][place],
                rate=rates[place],
                lift=lifts[place],
                share=people_so_far[place],
                captured=events_so_far[place],
            )
        )


def _with_outcomes(study: Study) -> Sample:
    """The main sample before rows left for gaps, because a gap can itself carry information."""
    population = study.built.populations[MAIN]
    if population.y is None:
        return study.samples[MAIN]
    return population.take(~np.isnan(population.y))


def _add_information_values(study: Study, results: Results) -> None:
    main = _with_outcomes(study)
    if main.y is None:
        return
    weights = main.sampling.weights
    for name in study.primary.inputs:
        column = main.frame[name]
        bins = Bins.of(column, weights)
        events = bins.counts(column, weights * main.y)
        non_events = bins.counts(column, weights * (1 - main.y))
        results.add(InformationValue(variable=name, value=psi(non_events, events)))


def present(view: View) -> Iterator[Block]:
    sample = view.leading(view[LiftGroup])
    groups = view[LiftGroup].of(sample=sample)
    predictors = view[InformationValue].ordered(InformationValue.value, descending=True)
    known = predictors.having(InformationValue.value)
    can_be_compared = len(predictors) > 1 and len(known) == len(predictors)
    yield view.lead(
        sample=sample,
        is_weighted=is_weighted(view.results, sample),
        top=groups[0],
        n_groups=len(groups),
        ratio=view.metric("gini", sample),
        strongest=predictors[0] if can_be_compared else None,
    )
    panels = [_cap_panel(view, sample)]
    if known:
        panels.append(_predictors_panel(view, known[:_MOST_PREDICTORS_DRAWN]))
    yield Figure(view.say("figure_caption", has_predictors=bool(known)), panels, height=64)
    yield _lift_table(view, groups, sample)
    yield _predictors_table(view, predictors)
    if view.repeats > 1 and view[LiftGroup].of(sample=CROSS_VALIDATED):
        yield Text(view.say("on_repeats", repeats=view.repeats), "note")


def _cap_panel(view: View, sample: str) -> Panel:
    rate = view[SampleCounts].of(sample=sample)[0].population_rate
    perfect = Line([0, rate, 1], [0, 1, 1], label=view.say("perfect_model"), colour="grey", thin=True)
    samples = view.in_order(view[LiftGroup]).distinct(LiftGroup.sample)
    marks: list[Mark] = [Guide(), perfect, *plots.by_sample(view, CapPoint, samples)]
    x = Axis(view.say("riskiest_first", is_weighted=is_weighted(view.results, sample)), "percent", plots.UNIT)
    y = Axis(view.say("share_of_events"), "percent", (0, 1.01))
    return Panel(marks, x, y, view.say("cap_curve"))


def _predictors_panel(view: View, predictors: list[InformationValue]) -> Panel:
    names = [view.label(predictor.variable) for predictor in predictors]
    axis = Axis(view.say("information_value"), limits=(0, None))
    return plots.dots(predictors, [InformationValue.value], names, axis, title=view.say("predictors"))


def _lift_table(view: View, groups: Rows[LiftGroup], sample: str) -> Table:
    are_deciles = len(groups) == _DECILES
    has_weights = is_weighted(view.results, sample)
    table = TableBuilder(groups)
    table.add(view.say("group", are_deciles=are_deciles), LiftGroup.group, style="whole")
    table.add(view.say("rows"), LiftGroup.rows, style="count")
    table.add(view.say("events"), LiftGroup.events, style="count")
    table.add(view.say("event_rate"), LiftGroup.rate, style="percent")
    table.add(view.say("lift"), LiftGroup.lift, style="f2")
    table.add(view.say("rows_so_far", is_weighted=has_weights), LiftGroup.share, style="percent")
    table.add(view.say("events_so_far"), LiftGroup.captured, style="percent")
    caption = view.say("lift_caption", sample=sample, are_deciles=are_deciles, is_weighted=has_weights)
    return table.build(caption, note=view.say("under_weights") if has_weights else "")


def _predictors_table(view: View, predictors: Rows[InformationValue]) -> Table:
    table = TableBuilder(predictors)
    table.add(view.say("predictor"), lambda row: view.label(row.variable))
    table.add(view.say("information_value"), InformationValue.value, style="m3")
    return table.build(view.say("predictors_caption"), bulk=True)


SECTION = Section(
    name="gains",
    part="performance",
    options=NoOptions,
    writes=[CapPoint, LiftGroup, InformationValue],
    compute=compute,
    present=present,
)

"""The steps from the rows that were read to those that were analysed."""

from collections.abc import Callable

from reportgen.document.blocks import Figure, Table
from reportgen.document.charts import Flow
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.document.words import sentence
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.data import DataSource, FlowStep, SampleCounts
from reportgen.study.options import MAIN
from reportgen.study.sample import Sample

UNSEEN_LEVEL = Rule("unseen_level", section="data")
_ANALYSED = "analysed"


def record(sample: Sample, results: Results) -> None:
    name = sample.name
    for step in sample.flow:
        results.add(
            FlowStep(sample=name, reason=step.reason, subject=step.description, records=step.records, rows=step.people)
        )
        if step.reason == "unseen":
            results.flag(UNSEEN_LEVEL, sample=name, subject=step.subject, unseen=step.description, rows=step.people)
    results.add(FlowStep(sample=name, reason=_ANALYSED, subject="", records=sample.n_records, rows=sample.n_people))


def _step_name(view: View, step: FlowStep) -> str:
    if step.reason == "source":
        has_own_source = bool(view[DataSource].of(sample=step.sample))
        return view.say("first_step", has_own_source=has_own_source, condition=step.subject)
    return view.say("later_step", reason=step.reason, subject=view.label(step.subject))


def diagram(view: View) -> Figure:
    """The rows that are not eligible leave from the first box, and those with gaps from a second."""
    read, *steps, _ = view[FlowStep].of(sample=MAIN)
    first_gap = next((place for place, step in enumerate(steps) if step.reason == "missing"), 0)
    leaving = [view.say("box_left_out", step=_step_name(view, step), count=step.rows) for step in steps]
    first_box = view.say("box_read", count=read.rows)
    if first_gap == 0:
        stages = [(first_box, leaving)]
    else:
        eligible = read.rows - sum(step.rows for step in steps[:first_gap])
        stages = [(first_box, leaving[:first_gap]), (view.say("box_eligible", count=eligible), leaving[first_gap:])]
    main = view[SampleCounts].of(sample=MAIN)[0]
    stages.append((view.say("box_analysed", count=main.rows, events=main.events), []))
    return Figure(view.say("diagram_caption"), Flow(stages))


def _on_last_step(view: View, column: Callable[[SampleCounts], float]) -> Callable[[FlowStep], float | str]:
    """A column that is filled only beside the rows analysed."""
    counts = {row.sample: row for row in view[SampleCounts]}
    return lambda step: column(counts[step.sample]) if step.reason == _ANALYSED else ""


def table(view: View) -> Table:
    steps = TableBuilder(view[FlowStep])
    steps.add(view.say("step"), lambda step: _step_name(view, step))
    if view.outcome.weights and not view.outcome.counts:
        steps.add(view.say("records"), FlowStep.records, style="count")
    steps.add(view.say("rows"), FlowStep.rows, style="count")
    steps.add(view.say("events"), _on_last_step(view, SampleCounts.events), style="count")
    steps.add(view.say("rate_seen"), _on_last_step(view, SampleCounts.rate), style="percent")
    return steps.build(view.say("flow_caption"), group=lambda step: sentence(step.sample.replace("_", " ")))

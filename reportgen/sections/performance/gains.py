"""The cumulative accuracy profile, lift, and each predictor's information value."""

from collections.abc import Iterator

import numpy as np

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, Figure, TableColumn, table
from reportgen.document.charts import Axis, Guide, Line, Mark, Panel
from reportgen.document.view import View
from reportgen.evaluation.discrimination import cap_curve
from reportgen.evaluation.stability import psi
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows, from_columns
from reportgen.section import NoOptions, Section, scored
from reportgen.study.bins import Bins
from reportgen.study.options import MAIN
from reportgen.study.sample import Sample
from reportgen.study.study import Study


def compute(study: Study, _: NoOptions, results: Results) -> None:
    for evaluation in scored(study, risks=False, both_outcomes=True):
        own = evaluation.scored
        x, y = cap_curve(own)
        results.extend("cap_curve", from_columns(x=x, y=y), **evaluation.key)
        groups = own.population.groups(10)
        rows, events = groups.rows[::-1], groups.events[::-1]
        shares = {"share": np.cumsum(rows) / rows.sum(), "captured": np.cumsum(events) / events.sum()}
        rate = events / rows
        columns = from_columns(
            group=range(1, len(rows) + 1),
            rows=events + (rows - events) / own.inflation,
            events=events,
            rate=rate,
            lift=rate * rows.sum() / events.sum(),
            **shares,
        )
        results.extend("lift", columns, **evaluation.key)
    main = _with_outcomes(study)
    for name in study.primary.inputs if main.y is not None else ():
        column = main.frame[name]
        bins = Bins.of(column, main.weights)
        events = bins.counts(column, main.weights * main.y)
        results.add("information_value", variable=name, value=psi(bins.counts(column, main.weights) - events, events))


def _with_outcomes(study: Study) -> Sample:
    """The main sample before rows left for gaps, because a gap can itself carry information."""
    population = study.built.populations[MAIN]
    return study.samples[MAIN] if population.y is None else population.take(~np.isnan(population.y))


def present(view: View) -> Iterator[Block]:
    sample = view.leading(view["lift"])
    lift, values = view["lift"].where(sample=sample), view["information_value"].ordered("value", descending=True)
    yield view.lead(sample=sample, groups=lift, ratio=view.metric("gini", sample), values=values.having("value"))
    lines = plots.by_sample(view, "cap_curve", view.in_order(view["lift"]).distinct("sample"))
    rate = view["samples"].where(sample=sample)[0]["population_rate"]
    marks: list[Mark] = [Guide(), Line([0, rate, 1], [0, 1, 1], "Perfect model", "grey", thin=True), *lines]
    panels = [
        Panel(
            marks,
            Axis("Share of rows, riskiest first", "percent", plots.UNIT),
            Axis("Share of events", "percent", (0, 1.01)),
            "CAP curve",
        )
    ]
    if shown := OldRows(values.having("value")[:12]):
        panels.append(
            plots.dots(
                shown,
                ["value"],
                [view.label(name) for name in shown.column("variable")],
                Axis("Information value", limits=(0, None)),
                title="Predictors",
            )
        )
    yield Figure(
        "The cumulative accuracy profile"
        + ", and the information value of each predictor in the main sample" * bool(shown)
        + ".",
        panels,
        height=64,
    )
    yield table(
        view.say("lift_caption", sample=sample, deciles=len(lift) == 10),
        lift,
        TableColumn("Decile" if len(lift) == 10 else "Group", "group", "whole"),
        TableColumn("Rows", "rows", "count"),
        TableColumn("Events", "events", "count"),
        TableColumn("Event rate", "rate", "percent"),
        TableColumn("Lift", "lift", "f2"),
        TableColumn("Rows so far", "share", "percent"),
        TableColumn("Events so far", "captured", "percent"),
    )
    yield table(
        "Information value of each predictor.",
        values,
        TableColumn("Predictor", lambda row: view.label(row["variable"])),
        TableColumn("Information value", "value", "m3"),
        bulk=True,
    )


SECTION = Section(name="gains", part="Performance", present=present, compute=compute, options=NoOptions)

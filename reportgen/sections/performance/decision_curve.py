"""The net benefit of acting on the model, against acting on everyone or no one."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.charts import DISTINCT_COLOURS, Axis, Guide, Mark, Panel
from reportgen.document.view import View
from reportgen.evaluation.classification import net_benefit
from reportgen.options import Distinct, OneOrMore, Options, Share
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows, from_columns
from reportgen.section import Section, scored
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study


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
    scored(study)
    stated = np.sort(options.thresholds)
    for evaluation in (each for each in study.evaluations(*study.models.values()) if each.has_risks):
        for name, thresholds in (("net_benefit", stated), ("decision_curve", np.linspace(0, stated[-1], 51)[1:])):
            model, everyone = net_benefit(evaluation.scored, thresholds)
            events, others = evaluation.scored.at_or_above(thresholds)
            rows = from_columns(
                threshold=thresholds,
                rows=events + others,
                events=events,
                net_benefit=model,
                treat_all=everyone,
                better=model > np.maximum(everyone, 0) + 1e-12,
            )
            results.extend(name, rows, **evaluation.key)


def _panel(view: View, rows: OldRows) -> Panel:
    own = rows.where(model=PRIMARY)
    marks: list[Mark] = [
        Guide(y=0, label="No one", dash=0),
        plots.line(own, "threshold", "treat_all", "Everyone", "grey", 1),
    ]
    for i, (name, part) in enumerate(list(rows.by("model").items())[:DISTINCT_COLOURS]):
        marks.append(plots.line(part, "threshold", "net_benefit", view.of_model(part[0]), view.colour(name), i))
    top = max(*own.column("net_benefit"), *own.column("treat_all"), 0.001)
    return Panel(
        marks,
        Axis("Threshold risk", "percent", (0, None)),
        Axis("Net benefit", limits=(-top / 4, 1.1 * top)),
        view.of_sample(rows[0]),
    )


def present(view: View) -> Iterator[Block]:
    stated = view["net_benefit"].where(model=PRIMARY)
    sample = view.leading(stated)
    own = stated.where(sample=sample)
    yield view.lead(sample=sample, rows=own, better=own.where(better=True))
    curves = view.in_order(view["decision_curve"]).by("sample").values()
    panels = [_panel(view, rows) for rows in curves if rows.where(model=PRIMARY)]
    yield plots.grid(
        "Net benefit of acting on those whose risk reaches a threshold, on everyone, or on no one.", panels, 52
    )
    yield table(
        f"Net benefit, in true positives for each 100 rows ({view.tag(sample)}).",
        own,
        TableColumn("Threshold", "threshold", "share"),
        TableColumn("Acting on the model", lambda row: 100 * row["net_benefit"], "f2"),
        TableColumn("Acting on everyone", lambda row: 100 * row["treat_all"], "f2"),
        TableColumn(
            "Gain over everyone or no one", lambda row: 100 * (row["net_benefit"] - max(row["treat_all"], 0)), "f2"
        ),
    )


SECTION = Section(
    name="decision_curve", part="Performance", present=present, compute=compute, options=DecisionCurveOptions
)

"""Whether predicted risks agree with observed rates."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field

from reportgen import limits
from reportgen.document import untyped_plots as plots
from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.evaluation.calibration import calibration_curve, certain_rows
from reportgen.evaluation.scored import Scored
from reportgen.options import Options
from reportgen.results.metrics import by_construction, measured
from reportgen.results.results import Results
from reportgen.results.shared_rules import CALIBRATION_SLOPE, OBSERVED_EXPECTED
from reportgen.results.untyped import OldRow, from_columns
from reportgen.section import Section, scored
from reportgen.stats.tails import Z95, wilson
from reportgen.study.options import PRIMARY
from reportgen.study.study import Evaluation, Study

_ADVICE = {
    CALIBRATION_SLOPE: ("The risks are too extreme.", "The risks are too moderate."),
    OBSERVED_EXPECTED: ("It overestimates the risk.", "It underestimates the risk."),
}


class CalibrationOptions(Options):
    groups: Annotated[int, Field(ge=2, le=limits.GROUPS)] = 10
    """Groups of risk in the figure."""


def _groups(rows: Scored, count: int) -> list[OldRow]:
    groups = rows.groups(count)
    mean = groups.expected / groups.rows
    margin = Z95 * np.sqrt(np.maximum(mean * (1 - mean), 0) / groups.rows)
    rates = rows.in_population(
        np.array([*wilson(groups.events, groups.rows), (mean - margin).clip(0, 1), (mean + margin).clip(0, 1)])
    )
    named = dict(zip(("observed", "low", "high", "chance_low", "chance_high"), rates, strict=True))
    people = groups.events + (groups.rows - groups.events) * rows.inflation
    return from_columns(
        group=range(1, len(mean) + 1),
        rows=groups.rows,
        events=groups.events,
        share=people / people.sum(),
        predicted=groups.predicted,
        **named,
    )


def _judge(evaluation: Evaluation, results: Results) -> None:
    """A challenger gets a finding only where it is clearly off, and only in a sample that is judged."""
    model, sample = evaluation.model.name, evaluation.whole.name
    for rule, (too_low, too_high) in _ADVICE.items():
        metric = rule.name
        if by_construction(metric, evaluation.role):
            continue
        row = measured(results, metric, model).where(sample=sample)[0]
        value, status = row["value"], None
        if not (row["low"] > 1 or row["high"] < 1):
            advice, status = "The sample is too small to tell this from chance.", "note"
        elif row["high"] < 0:
            advice = "The risks run the wrong way."
        elif metric == "calibration_slope" and row["low"] <= 0:
            advice = "The risks are too extreme, and show no clear relation to the outcome."
        else:
            advice = too_high if value > 1 else too_low
        if model == PRIMARY or (status is None and results.breaches(rule, value) and results.judges(sample)):
            estimate = (value, row["low"], row["high"])
            results.check(rule, value, **evaluation.key, estimate=estimate, advice=advice, status=status)


def compute(study: Study, options: CalibrationOptions, results: Results) -> None:
    for evaluation in (each for each in study.evaluations(*study.models.values()) if each.has_risks):
        key = evaluation.key
        results.extend("calibration_groups", _groups(evaluation.scored, options.groups), **key)
        repeats = study.out_of_fold[key["model"]][0] if evaluation.role == "out_of_fold" else [evaluation]
        curves = [calibration_curve(each.scored) for each in repeats]
        if curve := curves[0]:
            rows = from_columns(x=curve.predicted, **dict(zip(("y", "low", "high"), curve.observed, strict=True)))
            results.extend("calibration_curve", rows, **key)
        ici = np.mean([curve.ici if curve else np.nan for curve in curves])
        results.add("metrics", **key, link=evaluation.model.link, metric="ici", value=ici, low=np.nan, high=np.nan)
        if certain := certain_rows(evaluation.scored):
            results.add("certain_risks", **key, rows=certain)
        _judge(evaluation, results)
    scored(study)


def present(view: View) -> Iterator[Block]:
    samples = view.in_order(view.own("evaluations"))
    yield view.lead(samples=view.under_review[:3] or samples[:1])
    yield plots.grid(
        "Observed rates against predicted risks; bars and the coloured band are 95% intervals. Perfect "
        "calibration is the diagonal; the "
        "bars along the foot show where the risks lie.",
        [plots.calibration(view, row["sample"], view.of_sample(row)) for row in samples],
        54,
    )
    marks = {"fitted": " †", "out_of_fold": " ‡"}
    yield table(
        "Calibration and overall accuracy in each sample.",
        samples,
        TableColumn("Sample", lambda row: view.of_sample(row) + marks.get(row["role"], "")),
        view.measure("observed_expected", "O/E", interval=True),
        view.measure("calibration_in_the_large", "In the large", interval=True),
        view.measure("calibration_slope", "Slope", interval=True),
        view.measure("brier", "Brier"),
        view.measure("ici"),
        note=view.say("by_construction", roles=samples.column("role")),
    )


SECTION = Section(
    name="calibration",
    part="Performance",
    present=present,
    compute=compute,
    options=CalibrationOptions,
    rules=[CALIBRATION_SLOPE, OBSERVED_EXPECTED],
    always_computed=True,
)

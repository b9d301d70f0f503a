"""The intercept and slope that would bring the risks into line with a sample."""

from collections.abc import Iterator
from dataclasses import asdict

from reportgen.document.blocks import Block, TableColumn, table
from reportgen.document.view import View
from reportgen.evaluation.calibration import calibration_line
from reportgen.results.results import Results
from reportgen.section import NoOptions, NotApplicableError, Section, scored
from reportgen.study.study import Study


def compute(study: Study, _: NoOptions, results: Results) -> None:
    evaluations = scored(study, both_outcomes=True)
    chosen = [each for each in evaluations if each.role == "new"] or [
        each for each in evaluations if each.role != "fitted"
    ]
    for evaluation in chosen:
        line = calibration_line(evaluation.scored)
        ends = {
            f"{name}{'' if end == 'value' else f'_{end}'}": value
            for name in ("intercept", "slope")
            for end, value in asdict(getattr(line, name)).items()
        }
        results.add("recalibration", **evaluation.key, **ends, **asdict(line.test))
    if not results["recalibration"].having("slope"):
        raise NotApplicableError("It needs rows that the model was not fitted on, with a calibration slope.")


def present(view: View) -> Iterator[Block]:
    rows = view.in_order(view["recalibration"].having("slope"))
    reviewed = [row for row in rows if row["sample"] in view.under_review.column("sample")]
    yield view.lead(rows=reviewed or rows[:1])
    yield table(
        "Two ways to update the log-odds: add a constant alone, or multiply by a slope and add an intercept.",
        rows,
        TableColumn("Sample", view.of_sample),
        view.measure("calibration_in_the_large", "Constant alone", interval=True),
        TableColumn("Intercept (95% CI)", ("intercept", "intercept_low", "intercept_high"), "f3"),
        TableColumn("Slope (95% CI)", ("slope", "slope_low", "slope_high"), "f3"),
        TableColumn("p against no update", "p_value", "p"),
        note=view.say("under_table", rows=rows),
    )


SECTION = Section(name="recalibration", part="Validation", present=present, compute=compute, options=NoOptions)

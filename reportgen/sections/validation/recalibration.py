"""The intercept and slope that would bring the risks into line with a sample."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.evaluation.calibration import recalibrate
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.validation import Recalibration
from reportgen.section import NoOptions, NotApplicableError, Section, scored
from reportgen.study.evaluation import Evaluation
from reportgen.study.options import CROSS_VALIDATED
from reportgen.study.study import Study


def _recalibration(evaluation: Evaluation) -> Recalibration:
    line = recalibrate(evaluation.scored)
    return Recalibration(
        model=evaluation.model.name,
        sample=evaluation.whole.name,
        intercept=line.intercept.value,
        intercept_low=line.intercept.low,
        intercept_high=line.intercept.high,
        slope=line.slope.value,
        slope_low=line.slope.low,
        slope_high=line.slope.high,
        statistic=line.test.statistic,
        df=line.test.df,
        p_value=line.test.p_value,
    )


def compute(study: Study, _: NoOptions, results: Results) -> None:
    evaluations = scored(study, both_outcomes=True)
    new = [each for each in evaluations if each.role == "new"]
    out_of_fold = [each for each in evaluations if each.role == "out_of_fold"]
    for evaluation in new or out_of_fold:
        results.add(_recalibration(evaluation))
    if not results[Recalibration].having(Recalibration.slope):
        raise NotApplicableError("no_slope_on_other_rows")


def _repeats(view: View, sample: str) -> int:
    return view.repeats if sample == CROSS_VALIDATED else 1


def _table(view: View, rows: Rows[Recalibration]) -> Table:
    table = TableBuilder(rows)
    table.add(view.say("sample"), view.of_sample)
    view.add_measure(table, "calibration_in_the_large", view.say("constant_alone"), interval=True)
    intercept = Recalibration.intercept, Recalibration.intercept_low, Recalibration.intercept_high
    table.add(view.say("intercept"), *intercept, style="f3")
    table.add(view.say("slope"), Recalibration.slope, Recalibration.slope_low, Recalibration.slope_high, style="f3")
    table.add(view.say("p_against_no_update"), Recalibration.p_value, style="p")
    repeats = max((_repeats(view, row.sample) for row in rows), default=1)
    return table.build(view.say("caption"), note=view.say("under_table", repeats=repeats))


def present(view: View) -> Iterator[Block]:
    rows = view.in_order(view[Recalibration].having(Recalibration.slope))
    reviewed = rows.where(Recalibration.sample.among(view.under_review.column(EvaluationCounts.sample)))
    yield view.lead(updates=[(row, _repeats(view, row.sample)) for row in reviewed or rows[:1]])
    yield _table(view, rows)


SECTION = Section(
    name="recalibration", part="validation", options=NoOptions, writes=[Recalibration], compute=compute, present=present
)

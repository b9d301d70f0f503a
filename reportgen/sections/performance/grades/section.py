"""The steps of the section on rating grades."""

from reportgen.document.kinds_of_error import kinds_of_error
from reportgen.errors import at
from reportgen.formula.syntax import quote
from reportgen.results.results import Results
from reportgen.results.shared_rules import GRADE_UNDERESTIMATED
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.performance import Grade, Migration, MigrationBasis, RatingScale, ScaleGrade
from reportgen.section import NotApplicableError, Section, scored
from reportgen.sections.performance.grades.back_test import (
    GRADE_ORDER,
    SCALE_ORDER,
    back_test,
    judge_declared_order,
    judge_observed_order,
    judge_pds,
)
from reportgen.sections.performance.grades.display import present
from reportgen.sections.performance.grades.grading import GradedSample, assign_grades, declared_scale
from reportgen.sections.performance.grades.migration import add_migration
from reportgen.sections.performance.grades.options import GradeOptions
from reportgen.sections.performance.grades.whole_scale import AUC_DECLINE, judge_decline, measure_scale
from reportgen.study.study import Study


def compute(study: Study, options: GradeOptions, results: Results) -> None:
    evaluations = scored(study, risks=bool(options.edges))
    if options.column:
        evaluations = [each for each in evaluations if options.column in each.sample.frame]
    if not evaluations:
        raise NotApplicableError("no_sample_with_grades")
    with at("diagnostics", "grades"):
        samples = assign_grades(study, evaluations, options)
    for graded in samples:
        _test_and_judge(study, graded, options, results)
        frame = graded.evaluation.sample.frame
        if options.previous and options.previous in frame and graded.evaluation.role != "out_of_fold":
            add_migration(graded, frame[options.previous], results)
    held = results[Grade].column(Grade.grade)
    for name in samples[0].grades.levels:
        results.add(ScaleGrade(grade=name, held=name in held))


def _test_and_judge(study: Study, graded: GradedSample, options: GradeOptions, results: Results) -> None:
    rows = back_test(graded, options.correlation, results)
    scale = results.add(measure_scale(study, graded, options))
    if not results.judges(graded.sample):
        return
    judge_pds(rows, results, is_scale=scale.scale)
    judge_observed_order(rows, results, is_scale=scale.scale)
    if graded.evaluation.role == "new":  # on the rows of development, nothing can have fallen yet
        judge_decline(scale, results)
    if declared_scale(study, options):
        judge_declared_order(graded, results)


SECTION = Section(
    name="grades",
    part="performance",
    options=GradeOptions,
    reads=[Review],
    writes=[Grade, RatingScale, MigrationBasis, Migration, ScaleGrade],
    rules=[GRADE_UNDERESTIMATED, SCALE_ORDER, GRADE_ORDER, AUC_DECLINE],
    compute=compute,
    present=present,
    method_facts=kinds_of_error,
    expressions=lambda options: [quote(name) for name in (options.column, options.previous) if name],
)

"""Conventions on rating scales."""

from reportgen.pipeline.verify.change import Change, value_in
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.pipeline.verify.numbers import TOLERANCE
from reportgen.results.differences import StoredRow, same
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import ACCEPTANCE, GRADE_UNDERESTIMATED
from reportgen.results.tables.conclusions import Acceptance
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import (
    ALL_GRADES,
    UNGRADED,
    Grade,
    Migration,
    MigrationBasis,
    RatingScale,
    ScaleGrade,
)
from reportgen.results.tables.validation import BASELINE
from reportgen.sections.performance.grades.back_test import GRADE_ORDER, SCALE_ORDER
from reportgen.sections.performance.grades.options import GradeOptions
from reportgen.sections.performance.grades.whole_scale import AUC_DECLINE


def _in_concentration(change: Change) -> bool:
    columns = (RatingScale.grades, RatingScale.variation, RatingScale.herfindahl)
    return change.concerns(RatingScale) and change.is_in(*columns)


def _in_test_of_decline(change: Change) -> bool:
    in_table = change.concerns(RatingScale) and change.is_in(RatingScale.std_error, RatingScale.p_auc_decline)
    return in_table or change.concerns(AUC_DECLINE)


def in_groups_of_grades(change: Change) -> bool:
    if change.concerns(Grade, GRADE_UNDERESTIMATED):
        return ALL_GRADES not in (change.key(Grade.grade), change.key(Finding.subject))
    return change.concerns(GRADE_ORDER, Migration) or _in_concentration(change)


def whole_scale(runs: Runs, change: Change) -> bool:
    if not _in_concentration(change):
        return False
    options = runs.spec.sections().get("grades")
    if not (isinstance(options, GradeOptions) and (options.column or options.previous)):
        return False  # bands of risk were always counted, held or not
    scale = runs.fresh[ScaleGrade].column(ScaleGrade.grade)
    held = runs.fresh[Grade].of(sample=change.sample).column(Grade.grade)
    return not set(scale) <= set(held)


def declared_order(runs: Runs, change: Change) -> bool:
    in_auc = change.concerns(RatingScale) and change.is_in(RatingScale.auc)
    in_moves = change.concerns(Migration) and change.is_in(Migration.move)
    by_order = in_auc or in_moves or _in_test_of_decline(change) or change.concerns(GRADE_ORDER)
    return by_order and bool(runs.fresh.raised(SCALE_ORDER))


def baseline_deciles(runs: Runs, change: Change) -> bool:
    return in_groups_of_grades(change) and bool(runs.fresh[RatingScale].where(RatingScale.source == BASELINE))


def baseline_auc(runs: Runs, change: Change) -> bool:
    scales = runs.fresh[RatingScale].of(sample=change.sample)
    return _in_test_of_decline(change) and bool(scales.where(RatingScale.scale, RatingScale.compared_on == "risks"))


def decline_on_new_rows(runs: Runs, change: Change) -> bool:
    if not (change.concerns(AUC_DECLINE) and change.is_dropped):
        return False
    evaluations = runs.fresh[EvaluationCounts].of(model=change.model, sample=change.sample)
    return bool(evaluations.where(EvaluationCounts.role.among(["fitted", "out_of_fold"])))


def weighted_migration(runs: Runs, change: Change) -> bool:
    weighted = runs.fresh[MigrationBasis].of(sample=change.sample).where(MigrationBasis.weighted)
    return change.concerns(Migration) and change.is_in(Migration.share) and bool(weighted)


def ungraded_by_name(runs: Runs, change: Change) -> bool:
    """Only the name may differ."""
    if not (change.concerns(Acceptance, ACCEPTANCE) and change.is_dropped):
        return False
    criteria = runs.fresh[Acceptance].of(model=change.model, sample=change.sample)
    ungraded = criteria.where(Acceptance.about == UNGRADED)

    def is_renamed(old: StoredRow) -> bool:
        return any(
            value_in(old, Acceptance.about) == new.about
            and value_in(old, Acceptance.metric) == new.metric
            and value_in(old, Acceptance.status) == new.status
            and same(value_in(old, Acceptance.value), new.value, TOLERANCE)
            for new in ungraded
        )

    return bool(ungraded) and all(map(is_renamed, change.stored_rows))

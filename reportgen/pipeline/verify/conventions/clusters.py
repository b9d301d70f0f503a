"""Conventions on clustered rows. Version 0.1.0 allowed for them only in the errors of the coefficients."""

from collections.abc import Mapping, Sequence
from typing import Any

from reportgen.pipeline.verify.change import Change
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.results import shared_rules
from reportgen.results.differences import ABSENT
from reportgen.results.findings import Finding
from reportgen.results.table import ResultColumn, Row
from reportgen.results.tables import diagnostics, models, performance, validation
from reportgen.results.tables.shapes import ChiSquareTest, Interval
from reportgen.sections.data.source.losses import DROPPED_EVENT_RATE
from reportgen.sections.diagnostics import influence, residuals, specification
from reportgen.sections.model.coefficients.section import SIGN_REVERSAL
from reportgen.sections.model.effects.averages import MarginalEffect
from reportgen.sections.model.effects.contrasts import ProfileContrast
from reportgen.sections.model.effects.curves import EffectPoint
from reportgen.sections.model.links import LINK_CHOICE
from reportgen.sections.model.models import EVENTS_PER_PARAMETER
from reportgen.sections.model.selection import Move
from reportgen.sections.model.term_tests import TermTest
from reportgen.sections.performance.discrimination import AUC_LOSS
from reportgen.sections.performance.grades.back_test import GRADE_ORDER
from reportgen.sections.performance.grades.whole_scale import AUC_DECLINE
from reportgen.sections.performance.hosmer_lemeshow import DEPENDS_ON_G
from reportgen.sections.validation.comparison.nesting import NestedTest
from reportgen.sections.validation.comparison.shared_rows import CHALLENGER_BETTER
from reportgen.sections.validation.sample_size import SAMPLE_SIZE
from reportgen.study.options import MAIN

_Columns = Mapping[type[Row], Sequence[ResultColumn[Any, Any]]]

_ENDS = (Interval.low.stored_name, Interval.high.stored_name)  # every interval's columns end in these
_WITH_INTERVALS = (
    *(models.MetricValue, models.Coefficient, MarginalEffect, EffectPoint, ProfileContrast, residuals.ResidualPoint),
    *(performance.CalibrationGroup, performance.CalibrationPoint, performance.Classification),
    *(performance.Grade, performance.Subgroup, validation.AucTest, validation.Recalibration),
)
_OF_A_TEST = (ChiSquareTest.statistic, ChiSquareTest.p_value)
_TEST_COLUMNS: _Columns = {
    models.Coefficient: [models.Coefficient.p_value],
    TermTest: _OF_A_TEST,
    NestedTest: _OF_A_TEST,
    validation.Recalibration: _OF_A_TEST,
    validation.AucTest: [validation.AucTest.p_value],
    diagnostics.SpecificationTest: [*_OF_A_TEST, diagnostics.SpecificationTest.p_holm],
    diagnostics.ResidualBin: [diagnostics.ResidualBin.margin, diagnostics.ResidualBin.outside],
    performance.HosmerLemeshowTest: [
        *_OF_A_TEST,
        performance.HosmerLemeshowTest.p_large_sample,
        performance.HosmerLemeshowTest.large,
        performance.HosmerLemeshowTest.smallest_expected,
    ],
    performance.Grade: [
        performance.Grade.p_jeffreys,
        performance.Grade.p_binomial,
        performance.Grade.too_low,
        performance.Grade.tested,
    ],
    performance.RatingScale: [performance.RatingScale.std_error, performance.RatingScale.p_auc_decline],
    performance.Subgroup: [performance.Subgroup.too_small],
}
# The value of each is a p-value, or rests on the effective number of rows.
_RULES_OF_TESTS = (
    *(shared_rules.HOSMER_LEMESHOW, shared_rules.SMALL_EXPECTED, DEPENDS_ON_G),
    *(shared_rules.GRADE_UNDERESTIMATED, GRADE_ORDER, AUC_DECLINE),
    *(specification.LINK_TEST, specification.NONLINEAR, specification.OMITTED_INTERACTION),
    *(residuals.BINNED_RESIDUALS, CHALLENGER_BETTER, DROPPED_EVENT_RATE),
)
# The value of each is an estimate, and an interval decides whether it counts.
_RULES_OF_ESTIMATES = (
    *(shared_rules.DISCRIMINATION, AUC_LOSS, SIGN_REVERSAL),
    *(shared_rules.CALIBRATION_SLOPE, shared_rules.OBSERVED_EXPECTED, shared_rules.SUBGROUP_CALIBRATION),
)
_BY_DESIGN_EFFECT: _Columns = {
    models.FitSummary: [models.FitSummary.aic, models.FitSummary.bic],
    Move: [Move.aic, Move.bic],
    diagnostics.InfluentialRow: [diagnostics.InfluentialRow.cooks_distance],
    validation.RequiredSize: [
        validation.RequiredSize.needed,
        validation.RequiredSize.events_per_parameter,
        validation.RequiredSize.r2,
    ],
}
_RULES_BY_DESIGN_EFFECT = (LINK_CHOICE, EVENTS_PER_PARAMETER, SAMPLE_SIZE, influence.INFLUENCE)
_ROBUST_P = "p_robust"  # a column of the term tests in version 0.1.0


def is_clustered(runs: Runs, change: Change) -> bool:
    """Another source may lack the column. Folds and resamples are of the main sample."""
    sample = runs.study.samples.get(change.sample, runs.study.samples[MAIN])
    return sample.sampling.clusters is not None


def _is_among(change: Change, tables: _Columns) -> bool:
    return any(change.concerns(table) and change.is_in(*columns) for table, columns in tables.items())


def _in_outcome_of_rule(change: Change) -> bool:
    return change.is_dropped or change.is_in(Finding.status, Finding.value)


def _is_no_longer_chosen(runs: Runs, change: Change) -> bool:
    """Where not every term is screened or drawn, tests and intervals decide which are."""
    if change.concerns(diagnostics.SpecificationTest):
        screenings = runs.fresh[specification.Screening]
        is_choice = any(row.pairs_tried < row.pairs or row.splines_tried < row.splines for row in screenings)
        return change.is_dropped and is_choice
    if change.concerns(specification.Screening):
        return change.is_in(specification.Screening.subsample) and change.after is None
    if change.concerns(residuals.ResidualPoint, residuals.ResidualCell) and not change.fresh_rows:
        return any(row.drawn < row.possible for row in runs.fresh[residuals.ResidualPlots])
    return False


def intervals_and_tests(runs: Runs, change: Change) -> bool:
    if not is_clustered(runs, change):
        return False
    if change.concerns(*_RULES_OF_TESTS):
        return _in_outcome_of_rule(change)
    if change.concerns(*_RULES_OF_ESTIMATES):
        return change.is_dropped or change.is_in(Finding.status)
    in_an_interval = change.concerns(*_WITH_INTERVALS) and change.column.endswith(_ENDS)
    return in_an_interval or _is_among(change, _TEST_COLUMNS) or _is_no_longer_chosen(runs, change)


def robust_p(runs: Runs, change: Change) -> bool:
    """It stood beside a term's likelihood ratio. Under the identity link it repeated the p-value."""
    is_gone = change.concerns(TermTest) and change.column == _ROBUST_P and change.after == ABSENT
    return is_gone and is_clustered(runs, change)


def least_squares_errors(runs: Runs, change: Change) -> bool:
    if change.concerns(models.Coefficient) and change.is_in(models.Coefficient.std_error):
        link = change.key(models.Coefficient.link)
    elif change.concerns(diagnostics.InfluenceRefit) and change.is_in(diagnostics.InfluenceRefit.shift):
        link = runs.study.primary.link
    else:
        return False
    return link == "identity" and is_clustered(runs, change)


def design_effect(runs: Runs, change: Change) -> bool:
    if change.concerns(*_RULES_BY_DESIGN_EFFECT):
        applies = _in_outcome_of_rule(change)
    else:
        applies = _is_among(change, _BY_DESIGN_EFFECT)
    return applies and is_clustered(runs, change)

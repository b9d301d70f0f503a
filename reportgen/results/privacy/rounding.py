"""Leave no more digits in the results than the pages print, where more would let a reader solve for hidden counts."""

import math
from collections.abc import Collection
from typing import Any, TypeVar

from reportgen.formats import is_absent
from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS
from reportgen.results.privacy.hiding import rows_of
from reportgen.results.results import Results
from reportgen.results.shared_rules import ACCEPTANCE, HOSMER_LEMESHOW, SUBGROUP_CALIBRATION
from reportgen.results.table import ResultColumn, Row
from reportgen.results.tables.conclusions import Acceptance, Quote
from reportgen.results.tables.data import SamplingDesign
from reportgen.results.tables.diagnostics import ResidualBin
from reportgen.results.tables.models import EvaluationCounts, MetricValue
from reportgen.results.tables.performance import (
    ALL_GRADES,
    CalibrationGroup,
    Grade,
    HosmerLemeshowGroup,
    HosmerLemeshowTest,
    RatingScale,
    Subgroup,
)
from reportgen.results.tables.validation import AucTest, Optimism, Recalibration, SideBySide
from reportgen.study.options import MAIN, OPTIMISM_CORRECTED, PRIMARY

R = TypeVar("R", bound=Row)

_SECTIONS = ("discrimination", "calibration", "hosmer_lemeshow", "grades", "subgroups", "comparison")
# Sentences say on which side of these a number lies.
_P_LANDMARKS = (0.001, 0.05)
_LANDMARKS = (0, 0.5, 0.7, 0.8, 1)
_MOST_DIGITS = 12


def _decimals(value: float, style: str) -> int:
    if style == "p":
        return 3
    if style == "percent":
        return 3 + sum(abs(value) < size for size in (0.01, 0.001))
    if style[0] == "s":
        return int(style[1:]) - 1 - math.floor(math.log10(abs(value) or 1))
    return int(style[1:])


def _as_printed(value: float, style: str, bounds: Collection[float]) -> float:
    """It keeps more digits only where it would otherwise reach or cross a bound."""

    def sides(number: float) -> list[tuple[bool, bool]]:
        return [(number < bound, number > bound) for bound in bounds]

    first = _decimals(value, style)
    candidates = (round(value, decimals) for decimals in range(first, first + _MOST_DIGITS))
    return next((each for each in candidates if sides(each) == sides(value)), value)


class _Rounder:
    def __init__(self, results: Results) -> None:
        self._formats = results.formats
        self._p_landmarks = (*_P_LANDMARKS, results.threshold(HOSMER_LEMESHOW))

    def columns(self, row: R, style: str, *columns: ResultColumn[R, Any], bounds: Collection[float] = ()) -> None:
        landmarks = self._p_landmarks if style == "p" else _LANDMARKS
        for column in columns:
            value = column(row)
            if isinstance(value, float) and not is_absent(value):
                column.put(row, _as_printed(value, style, [*bounds, *landmarks]))

    def interval(
        self,
        row: R,
        style: str,
        estimate: ResultColumn[R, float],
        low: ResultColumn[R, float],
        high: ResultColumn[R, float],
    ) -> None:
        """The ends of an interval go with their estimate."""
        self.columns(row, self._formats.telling_apart(low(row), high(row), style), estimate, low, high)


def _round_measure(measure: MetricValue, rounder: _Rounder) -> None:
    rounder.interval(measure, METRICS[measure.metric].style, MetricValue.value, MetricValue.low, MetricValue.high)


def _round_measures(results: Results, evaluation: EvaluationCounts, rounder: _Rounder) -> None:
    for measure in rows_of(results, MetricValue, evaluation):
        _round_measure(measure, rounder)
    for test in rows_of(results, HosmerLemeshowTest, evaluation):
        rounder.columns(test, "f2", HosmerLemeshowTest.statistic)
        rounder.columns(test, "p", HosmerLemeshowTest.p_value, HosmerLemeshowTest.p_large_sample)
        rounder.columns(test, "s2", HosmerLemeshowTest.largest_gap)
    for group in rows_of(results, Subgroup, evaluation):
        rounder.interval(group, "f3", Subgroup.auc, Subgroup.auc_low, Subgroup.auc_high)
        rounder.interval(
            group, "f2", Subgroup.observed_expected, Subgroup.observed_expected_low, Subgroup.observed_expected_high
        )
    for line in rows_of(results, Recalibration, evaluation):
        rounder.interval(line, "f3", Recalibration.intercept, Recalibration.intercept_low, Recalibration.intercept_high)
        rounder.interval(line, "f3", Recalibration.slope, Recalibration.slope_low, Recalibration.slope_high)
        rounder.columns(line, "f0", Recalibration.statistic)
        rounder.columns(line, "p", Recalibration.p_value)


def _round_corrected(results: Results, rounder: _Rounder) -> None:
    """They repeat the apparent measures and the widths of their intervals."""
    for measure in results[MetricValue].of(sample=OPTIMISM_CORRECTED):
        _round_measure(measure, rounder)
    for row in results[Optimism]:
        rounder.columns(row, METRICS[row.metric].style, Optimism.apparent, Optimism.corrected)
        rounder.columns(row, "f4", Optimism.optimism)


def _round_effective_rows(results: Results, rounder: _Rounder) -> None:
    """Under equal weights, their decimals tell how many rows were read."""
    for design in results[SamplingDesign]:
        rounder.columns(design, "f0", SamplingDesign.effective_rows)
    for grade in results[Grade]:
        rounder.columns(grade, "f0", Grade.effective_rows)


def _round_comparisons(results: Results, evaluation: EvaluationCounts, rounder: _Rounder) -> None:
    for row in rows_of(results, SideBySide, evaluation):
        rounder.columns(row, "f4", SideBySide.auc, SideBySide.brier, SideBySide.deviance_loss, SideBySide.pearson_loss)
    for test in rows_of(results, AucTest, evaluation):
        rounder.interval(test, "f4", AucTest.difference, AucTest.low, AucTest.high)
        rounder.columns(test, "p", AucTest.p_value)


def _round_grades(results: Results, evaluation: EvaluationCounts, rounder: _Rounder) -> None:
    for scale in rows_of(results, RatingScale, evaluation):
        rounder.columns(scale, "f3", RatingScale.auc, RatingScale.compared_auc, RatingScale.std_error)
        rounder.columns(scale, "f3", RatingScale.variation, RatingScale.herfindahl)
        rounder.columns(scale, "p", RatingScale.p_auc_decline)
    for grade in rows_of(results, Grade, evaluation):
        if grade.grade == ALL_GRADES or grade.withheld:
            rounder.columns(grade, "percent", Grade.predicted)
            rounder.columns(grade, "p", Grade.p_jeffreys, Grade.p_binomial)


def _round_hidden_groups(results: Results, evaluation: EvaluationCounts, rounder: _Rounder) -> None:
    for group in rows_of(results, CalibrationGroup, evaluation).where(Row.withheld):
        rounder.columns(group, "s3", CalibrationGroup.predicted)
    for tested in rows_of(results, HosmerLemeshowGroup, evaluation).where(Row.withheld):
        rounder.columns(tested, "s3", HosmerLemeshowGroup.predicted)
    for residuals in rows_of(results, ResidualBin, evaluation).where(Row.withheld):
        rounder.columns(residuals, "s3", ResidualBin.predicted)


def _round_criteria(results: Results, evaluation: EvaluationCounts, rounder: _Rounder) -> None:
    """A criterion's finding repeats the value of its row."""
    finding_of = {finding.rests_on[0]: finding for finding in results.raised(ACCEPTANCE)}
    for row in rows_of(results, Acceptance, evaluation).having(Acceptance.value):
        rounder.columns(row, row.style, Acceptance.value, bounds=row.bounds)
        finding_of[row].value = row.value


def _style_of(finding: Finding) -> str:
    if finding.definition is SUBGROUP_CALIBRATION:
        return METRICS["observed_expected"].style
    if finding.definition.criteria:
        return METRICS[finding.definition.criteria[0]].style
    return "f3"


def _round_findings(results: Results, evaluation: EvaluationCounts, rounder: _Rounder) -> None:
    for finding in results.findings.of(sample=evaluation.sample):
        if finding.section in _SECTIONS and finding.model in (evaluation.model, None):
            bounds = [] if finding.threshold is None else [finding.threshold]
            rounder.columns(finding, _style_of(finding), Finding.value, bounds=bounds)


def round_as_printed(results: Results) -> None:
    """It comes last, when all that repeats a measure is there."""
    rounder = _Rounder(results)
    evaluations = results[EvaluationCounts].where(EvaluationCounts.rounded)
    for evaluation in evaluations:
        _round_measures(results, evaluation, rounder)
        _round_comparisons(results, evaluation, rounder)
        _round_grades(results, evaluation, rounder)
        _round_hidden_groups(results, evaluation, rounder)
        _round_criteria(results, evaluation, rounder)
        _round_findings(results, evaluation, rounder)
    if evaluations.of(model=PRIMARY, sample=MAIN):
        _round_corrected(results, rounder)
    _round_effective_rows(results, rounder)
    if evaluations:
        for quote in results[Quote].without(Quote.style.among(("text", "count"))):
            rounder.columns(quote, quote.style, Quote.value)

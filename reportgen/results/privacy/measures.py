"""Measures of a whole sample. Over a few grades or risks, each is an equation in the counts that are withheld."""

from reportgen.results.privacy.hiding import hide, rows_of
from reportgen.results.results import Results
from reportgen.results.shared_rules import SMALL_EXPECTED
from reportgen.results.tables.models import EvaluationCounts, MetricValue
from reportgen.results.tables.performance import Grade, HosmerLemeshowTest, RatingScale
from reportgen.results.tables.validation import SideBySide


def hide_sharp(results: Results, evaluation: EvaluationCounts) -> None:
    """Even as printed, these are too exact. Most weigh an event by one over its risk, and so count a safe grade's."""
    if rows_of(results, Grade, evaluation).where(Grade.withheld):
        for scale in rows_of(results, RatingScale, evaluation):
            hide(scale, RatingScale.variation, RatingScale.herfindahl)
    for loss in rows_of(results, MetricValue, evaluation).where(MetricValue.metric == "pearson_loss"):
        hide(loss, MetricValue.value, MetricValue.low, MetricValue.high)
    for compared in rows_of(results, SideBySide, evaluation):
        hide(compared, SideBySide.pearson_loss)
    for test in rows_of(results, HosmerLemeshowTest, evaluation):
        hide(test, HosmerLemeshowTest.statistic)


def hide_expected_counts(results: Results, evaluation: EvaluationCounts) -> None:
    """An expected count is a group's rows times its risk, and the risk is shown."""
    for test in rows_of(results, HosmerLemeshowTest, evaluation):
        hide(test, HosmerLemeshowTest.smallest_expected)
    for finding in results.raised(SMALL_EXPECTED).of(model=evaluation.model, sample=evaluation.sample):
        finding.withhold()

"""Whether a run looked into what an earlier finding was about, though it has no finding on it.

Most rules with a threshold record a pass. The others are silent when all is well, so the tables have to tell.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from reportgen.formats import is_absent
from reportgen.results import shared_rules
from reportgen.results.findings import Finding
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule
from reportgen.results.table import Row
from reportgen.results.tables.conclusions import Acceptance, Review, SectionStatus
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.diagnostics import SpecificationTest
from reportgen.results.tables.models import EvaluationCounts, FitSummary, MetricValue
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED, Grade, Subgroup
from reportgen.results.tables.validation import AucTest, Shift
from reportgen.sections.data.source.losses import DROPPED_EVENT_RATE, DROPPED_ROWS, MISSING_OUTCOME
from reportgen.sections.data.source.samples import ONE_CLASS
from reportgen.sections.diagnostics.specification import NONLINEAR, OMITTED_INTERACTION
from reportgen.sections.model.coefficients.section import SIGN_REVERSAL
from reportgen.sections.model.links import LINK_CHOICE
from reportgen.sections.model.models import ALIASED, BOUNDARY, FEWER_ROWS, FIT_FAILED, IMPOSSIBLE_OUTCOME, SEPARATION
from reportgen.sections.order import RULES
from reportgen.sections.performance.grades.back_test import GRADE_ORDER, SCALE_ORDER
from reportgen.sections.performance.hosmer_lemeshow import DEPENDS_ON_G
from reportgen.sections.validation.comparison.shared_rows import CHALLENGER_BETTER
from reportgen.study.options import PRIMARY

R = TypeVar("R", bound=Row)
_NEED_NO_EVENTS = ("data", "models", "stability")
_ALWAYS_JUDGED = ("data", "models", "discrimination", "calibration")  # whether the section is shown or not


def _computed(rows: Rows[R], column: Callable[[R], float]) -> bool:
    return any(row.withheld or not is_absent(column(row)) for row in rows)


@dataclass(frozen=True)
class _Question:
    """An earlier finding, put to a later run in one of that run's samples."""

    finding: Finding
    sample: str | None
    run: Results
    any_group: bool

    def _rows(self, table: type[R]) -> Rows[R]:
        return own_link(self.run, table, self.finding.model or PRIMARY).of(sample=self.sample)

    def _is_judged(self) -> bool:
        """A run that does not say which samples count judged them all."""
        return not self.run[Review] or bool(self.run[Review].of(sample=self.sample).where(Review.judged))

    def sample_is_there(self) -> bool:
        return self.sample is None or bool(self.run[SampleCounts].of(sample=self.sample))

    def has_outcomes(self) -> bool:
        return bool(self._rows(EvaluationCounts))

    def was_fitted(self) -> bool:
        return bool(self.run[FitSummary].of(model=self.finding.model).where(FitSummary.status != "failed"))

    def measured_a_challenger(self) -> bool:
        """For a rule that has its measure's name. It records the primary model's passes."""
        rows = self._rows(MetricValue).where(MetricValue.metric == self.finding.rule)
        return self.finding.model != PRIMARY and self._is_judged() and _computed(rows, MetricValue.value)

    def tried(self, rule: Rule) -> bool:
        return bool(self.run.raised(rule).of(sample=self.sample))

    def tested_the_grade(self) -> bool:
        rows = self._rows(Grade)
        if self.finding.subject is not None and not self.any_group:
            rows = rows.where(Grade.grade == self.finding.subject)
        return self._is_judged() and _computed(rows, Grade.p_jeffreys)

    def has_grades_to_order(self) -> bool:
        grades = self._rows(Grade).without(Grade.grade.among([ALL_GRADES, UNGRADED]))
        return self._is_judged() and len(grades) > 1

    def tested_the_subgroup(self) -> bool:
        groups = self._rows(Subgroup).without(Subgroup.too_small)
        own = groups.where(lambda row: f"{row.variable} = {row.level}" == self.finding.subject)
        return self._is_judged() and _computed(own, Subgroup.observed_expected_high)

    def measured_the_shift(self) -> bool:
        rows = self.run[Shift].of(sample=self.sample).where(lambda row: row.variable == self.finding.subject)
        return _computed(rows, Shift.psi)

    def tested_the_term(self) -> bool:
        tests = self.run[SpecificationTest].where(lambda row: ":".join(row.terms or ()) == self.finding.subject)
        return _computed(tests, SpecificationTest.p_holm)

    def compared_the_challenger(self) -> bool:
        return bool(self.run[AucTest].of(model=self.finding.subject, sample=self.sample))

    def gave_the_criterion_a_value(self) -> bool:
        """A criterion without a value may name no grade or variable, and its topic then changes when it gets one."""
        if self.finding.shown_status != "not_assessed" or self.finding.about is not None:
            return False
        rows = self.run[Acceptance].of(model=self.finding.model, sample=self.sample)
        return _computed(rows.where(lambda row: row.metric == self.finding.metric), Acceptance.value)


_EVIDENCE: dict[Rule, Callable[[_Question], bool]] = {
    DROPPED_ROWS: _Question.sample_is_there,
    DROPPED_EVENT_RATE: _Question.has_outcomes,
    MISSING_OUTCOME: _Question.has_outcomes,
    ONE_CLASS: _Question.has_outcomes,
    shared_rules.RISKS_OUTSIDE: _Question.has_outcomes,
    IMPOSSIBLE_OUTCOME: _Question.has_outcomes,
    FEWER_ROWS: _Question.has_outcomes,
    SEPARATION: _Question.was_fitted,
    FIT_FAILED: _Question.was_fitted,
    BOUNDARY: _Question.was_fitted,
    ALIASED: _Question.was_fitted,
    SIGN_REVERSAL: _Question.was_fitted,
    LINK_CHOICE: _Question.was_fitted,
    shared_rules.CALIBRATION_SLOPE: _Question.measured_a_challenger,
    shared_rules.OBSERVED_EXPECTED: _Question.measured_a_challenger,
    shared_rules.REVERSED: lambda question: question.tried(shared_rules.DISCRIMINATION),
    DEPENDS_ON_G: lambda question: question.tried(shared_rules.HOSMER_LEMESHOW),
    shared_rules.GRADE_UNDERESTIMATED: _Question.tested_the_grade,
    GRADE_ORDER: _Question.has_grades_to_order,
    SCALE_ORDER: _Question.has_grades_to_order,
    shared_rules.SUBGROUP_CALIBRATION: _Question.tested_the_subgroup,
    shared_rules.PSI: _Question.measured_the_shift,
    shared_rules.PSI_MODERATE: _Question.measured_the_shift,
    NONLINEAR: _Question.tested_the_term,
    OMITTED_INTERACTION: _Question.tested_the_term,
    CHALLENGER_BETTER: _Question.compared_the_challenger,
}


def _shows(section: str | None, run: Results) -> bool:
    return any(row.name == section and row.status == "shown" for row in run[SectionStatus])


def looked_into(finding: Finding, sample: str | None, run: Results, *, any_group: bool) -> bool:
    """With `any_group`, the groups of risk are not the finding's own, and one stands for another."""
    question = _Question(finding, sample, run, any_group)
    if finding.rule == shared_rules.ACCEPTANCE.name:
        return question.gave_the_criterion_a_value()
    if finding.rule == shared_rules.SECTION_FAILED.name:
        return _shows(finding.subject, run)
    if finding.section not in _ALWAYS_JUDGED and not _shows(finding.section, run):
        return False
    rule = RULES.get(finding.rule)
    if rule is None:
        return False
    if rule in _EVIDENCE:
        return _EVIDENCE[rule](question)
    records_no_pass = rule.breach is None
    return records_no_pass and question.sample_is_there()


def has_enough_events(rule: str, sample: str | None, run: Results) -> bool:
    """A sample that cannot earn a pass cannot close a finding on the model's performance either."""
    if rule not in RULES or RULES[rule].section in _NEED_NO_EVENTS:
        return True
    return not run[Review].of(sample=sample).where(Review.too_few)

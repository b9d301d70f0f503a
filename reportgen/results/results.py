"""The tables and findings of a run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from reportgen.formats import Formats, is_absent
from reportgen.results.findings import Finding
from reportgen.results.rows import Rows
from reportgen.results.rules import Rule, Status
from reportgen.results.table import Row, plain
from reportgen.results.tables import data, diagnostics, models, performance, validation  # noqa: F401
from reportgen.results.tables.conclusions import Acceptance, Review, SectionStatus
from reportgen.results.tables.models import FitSummary
from reportgen.study.options import PRIMARY

R = TypeVar("R", bound=Row)


@dataclass
class Results:
    thresholds: Mapping[str, float] = field(default_factory=dict)
    formats: Formats = field(default_factory=Formats)
    verdict: str = "no_criteria"
    provenance: dict[str, Any] = field(default_factory=dict)
    findings: Rows[Finding] = field(default_factory=Rows)
    tables: dict[str, Rows[Any]] = field(default_factory=dict)

    def __getitem__(self, table: type[R]) -> Rows[R]:
        return self.tables.get(table.table, Rows())

    def add(self, row: R) -> R:
        self._append(row)
        return row

    def extend(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._append(row)

    def _append(self, row: Row) -> None:
        self.tables.setdefault(row.table, Rows()).append(row)

    def absorb(self, other: "Results") -> None:
        for name, rows in other.tables.items():
            self.tables.setdefault(name, Rows()).extend(rows)
        self.findings.extend(other.findings)

    @property
    def headline(self) -> str | None:
        """The sample under review. None where there are several, and in format 1."""
        names = self[Review].where(Review.under_review).column(Review.sample)
        return names[0] if len(names) == 1 else None

    def judges(self, sample: str) -> bool:
        """Whether the model's performance in a sample counts for or against it."""
        return bool(self[Review].of(sample=sample).where(Review.judged))

    @property
    def crashed(self) -> list[str]:
        """The sections that failed through a fault in reportgen."""
        return self[SectionStatus].where(SectionStatus.status == "failed").column(SectionStatus.name)

    @property
    def unusable_fit(self) -> FitSummary | None:
        """The primary model's fit, where it is separated or failed."""
        fit = self[FitSummary].of(model=PRIMARY).first()
        return fit if fit and fit.status in ("separated", "failed") else None

    @property
    def standing(self) -> str:
        """The verdict as a reader is told it. A run that fails for want of a value says nothing against the model."""
        failing = self[Acceptance].where(Acceptance.status == "fail")
        if failing and all(row.is_unassessed for row in failing) and not self.unusable_fit:
            return "not_assessed"
        return self.verdict

    def threshold(self, rule: Rule) -> float:
        return self.thresholds.get(rule.name, rule.threshold or 0)

    def breaches(self, rule: Rule, value: float) -> bool:
        threshold = self.threshold(rule)
        if rule.breach == "below":
            return bool(value < threshold)
        if rule.breach == "above":
            return bool(value > threshold)
        return bool(abs(value - 1) > threshold)

    def check(self, rule: Rule, value: float, /, *, status: Status | None = None, **about: Any) -> None:
        """Hold a value against a rule's threshold. `status` lowers that of a breach, and the rest is as for `flag`."""
        if is_absent(plain(value)):
            return
        self.flag(rule, value=value, status=status if self.breaches(rule, value) else "pass", **about)

    def flag(
        self,
        rule: Rule,
        /,
        *,
        model: str | None = None,
        sample: str | None = None,
        subject: str | None = None,
        value: float | None = None,
        status: Status | None = None,
        section: str | None = None,
        rests_on: Sequence[Row] = (),
        **facts: Any,
    ) -> None:
        """`facts` are for the rule's sentences. `rests_on` names the table rows whose numbers those repeat."""
        self._raise(
            Finding(
                rule=rule.name,
                status=status or rule.status,
                model=model,
                sample=sample,
                subject=subject,
                value=value,
                threshold=self.threshold(rule) if rule.breach else None,
                section=section or rule.section,
                definition=rule,
                facts={name: plain(fact) for name, fact in {"value": value, **facts}.items()},
                rests_on=rests_on,
            )
        )

    def _raise(self, finding: Finding) -> None:
        self.findings.append(finding)

    def raised(self, *rules: Rule) -> Rows[Finding]:
        """The findings of these rules, passes included."""
        return self.findings.where(Finding.rule.among([rule.name for rule in rules]))

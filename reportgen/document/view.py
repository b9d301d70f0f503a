"""What a section sees when it presents: the results, names for things, and its sentences."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, TypeVar

from reportgen.document import findings, words
from reportgen.document.blocks import Prose, ShownFinding, Text
from reportgen.document.charts import DISTINCT_COLOURS, Colour
from reportgen.document.names import Names
from reportgen.document.options import DocumentOptions
from reportgen.document.tables import TableBuilder
from reportgen.document.words import sentence as sentence
from reportgen.formats import is_absent
from reportgen.results import designs, metrics
from reportgen.results.findings import Finding
from reportgen.results.quotes import QUOTE
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Row
from reportgen.results.tables.conclusions import Quote, Review, SectionStatus
from reportgen.results.tables.data import OutcomeDefinition, SamplingDesign
from reportgen.results.tables.models import Coefficient, EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.tables.shapes import OfEvaluation
from reportgen.results.tables.validation import FoldPlan
from reportgen.study.options import MAIN, PRIMARY

R = TypeVar("R", bound=Row)
E = TypeVar("E", bound=OfEvaluation)
S = TypeVar("S", bound="OfSample")
DOUBLING = math.log(2)


class OfSample(Protocol):
    @property
    def sample(self) -> str: ...


class OfModel(Protocol):
    @property
    def model(self) -> str: ...


class WithParts(Protocol):
    """A coefficient's variables, each with its level or place in a basis, and its reference level."""

    @property
    def parts(self) -> list[list[Any]]: ...


class HasInterval(Protocol):
    @property
    def value(self) -> float: ...

    @property
    def low(self) -> float: ...
    @property
    def high(self) -> float: ...


def _inert(text: str) -> str:
    """So that Markdown finds no syntax in it."""
    return "".join(char if char.isalnum() or not char.isascii() else f"&#{ord(char)};" for char in text)


@dataclass
class View:
    """`section` names the file under templates/text that `say` reads."""

    results: Results
    document: DocumentOptions
    section: str = "summary"

    def __getitem__(self, table: type[R]) -> Rows[R]:
        return self.results[table]

    def own(self, table: type[R], model: str = PRIMARY) -> Rows[R]:
        return metrics.own_link(self.results, table, model)

    def metric(self, metric: str, sample: str, model: str = PRIMARY) -> MetricValue:
        return metrics.measure_in(self.results, metric, sample, model)

    def add_measure(self, table: TableBuilder[E], metric: str, header: str = "", *, interval: bool = False) -> None:
        """Add the column of a measure to a table whose rows name a model and a sample."""

        def value(row: E) -> float | tuple[float, float, float]:
            found = self.metric(metric, row.sample, row.model)
            return (found.value, found.low, found.high) if interval else found.value

        about = metrics.METRICS[metric]
        header = header or about.title
        table.add(self.say("with_interval", header=header) if interval else header, value, style=about.style)

    def with_words(self, file: str) -> "View":
        """The same results, worded by another file under templates/text."""
        return replace(self, section=file)

    def has(self, block: str) -> bool:
        return words.has(self.section, block)

    def say(self, block: str, /, **values: Any) -> str:
        """A block of this section's file under templates/text, or else of common.j2."""
        shared = {"view": self, "formats": self.results.formats, "interval": self.interval}
        return words.render(self.section, block, **shared | values)

    def lead(self, **values: Any) -> Text:
        return Text(self.say("lead", **values), "lead")

    def interval(self, row: HasInterval, style: str) -> str:
        """An estimate for a sentence: 0.756 (95% CI 0.721 to 0.790)."""
        formats = self.results.formats
        limits = row.low, row.high
        if is_absent(limits[0]):
            return formats(row.value, style)
        style = formats.telling_apart(*limits, style)
        return words.common("estimate", value=formats(row.value, style), limits=formats(limits, style))

    def prose(self, markdown: str, label: str | None = None) -> Prose:
        return Prose(QUOTE.sub(self._quoted, markdown), label)

    def passage(self, markdown: str | None) -> list[Prose]:
        """The author's text, or nothing where there is none."""
        return [self.prose(markdown)] if markdown else []

    def _quoted(self, reference: re.Match[str]) -> str:
        quote = self[Quote].where(Quote.reference == reference[1])[0]
        if is_absent(quote.value):
            return _inert(words.common("quote_not_available"))
        return _inert(self.results.formats(quote.value, quote.style))

    def shows(self, section: str) -> bool:
        return any(row.name == section and row.status == "shown" for row in self[SectionStatus])

    @property
    def primary(self) -> ModelDefinition:
        return self[ModelDefinition].of(model=PRIMARY)[0]

    @property
    def outcome(self) -> OutcomeDefinition:
        return self[OutcomeDefinition][0]

    @property
    def clustered(self) -> bool:
        return bool(self.outcome.cluster)

    @property
    def weighted(self) -> bool:
        """By sampling weights."""
        return bool(self.outcome.sampling_weights)

    @property
    def has_design(self) -> bool:
        """Whether intervals and tests allow for clusters, strata or sampling weights."""
        return self.clustered or self.weighted or bool(self.outcome.strata)

    def design(self, sample: str = MAIN) -> SamplingDesign | None:
        """None for independent rows, as those of another source can be even where the study has a design."""
        return designs.design_of(self.results, sample)

    def is_weighted(self, sample: str = MAIN) -> bool:
        return designs.is_weighted(self.results, sample)

    def is_one_cluster(self, sample: str = MAIN) -> bool:
        """Such a sample has no intervals and no tests."""
        return designs.is_one_cluster(self.results, sample)

    @property
    def repeats(self) -> int:
        """How many times the primary model was cross-validated."""
        if not self.own(EvaluationCounts).where(EvaluationCounts.role == "out_of_fold"):
            return 0
        return max(self[FoldPlan].column(FoldPlan.repeats), default=0)

    @property
    def headline(self) -> EvaluationCounts | None:
        return metrics.headline(self.results)

    @property
    def under_review(self) -> Rows[EvaluationCounts]:
        """The primary model's evaluations on the headline sample, or on the several that stand side by side."""
        samples = self[Review].where(Review.under_review).column(Review.sample)
        return self.own(EvaluationCounts).where(EvaluationCounts.sample.among(samples))

    def in_order(self, rows: Sequence[S]) -> Rows[S]:
        """The sample under review first, then the others that are judged, then the rest."""
        places = {row.sample: place for place, row in enumerate(self[Review])}
        return Rows(sorted(rows, key=lambda row: places.get(row.sample, len(places))))

    def leading(self, rows: Sequence[OfSample]) -> str:
        """The sample that a section with these rows speaks of first."""
        return self.in_order(rows)[0].sample

    @cached_property
    def _names(self) -> Names:
        return Names(self.results)

    def label(self, column: str) -> str:
        return self._names.label(column)

    def variable(self, text: str) -> str:
        return self._names.variable(text)

    def term(self, name: str, model: str = PRIMARY) -> str:
        return self._names.term(name, model)

    def coefficient(self, row: WithParts) -> str:
        return self._names.coefficient(row.parts)

    def level(self, text: str, level: str) -> str:
        return self._names.level(text, level)

    def subject(self, text: str) -> str:
        return self._names.subject(text)

    def per(self, row: Coefficient) -> str:
        """The increase that a coefficient's ratio is stated for."""
        step = row.per
        return words.common("doubling") if step == DOUBLING else self.results.formats(step, "short")

    def sample(self, name: str) -> str:
        """A sample in a cell, a heading or a legend."""
        return words.common("sample_name", name=name, was_fitted=self.primary.kind == "fitted")

    def tag(self, sample: str) -> str:
        """A sample in a caption's brackets."""
        return words.common("sample_tag", sample=sample)

    def of_sample(self, row: OfSample) -> str:
        return self.sample(row.sample)

    def model(self, name: str) -> str:
        return words.common("model_name", name=name)

    def of_model(self, row: OfModel) -> str:
        return self.model(row.model)

    def colour(self, model: str) -> Colour:
        place = self[ModelDefinition].column(ModelDefinition.model).index(model)
        return place if place < DISTINCT_COLOURS else "grey"

    def threshold(self, finding: Finding) -> str:
        """When the finding's rule is breached."""
        rule = finding.definition
        if rule.breach is None:
            return ""
        limit = self.results.formats(finding.threshold, rule.threshold_style)
        return words.common("breach", side=rule.breach, limit=limit, also=findings.about_rule(rule, "also"))

    def finding(self, finding: Finding, *, linked: bool = False) -> ShownFinding:
        limit = self.threshold(finding)
        return ShownFinding(
            finding.status,
            findings.about_rule(finding.definition, "title"),
            findings.message(finding, self.results.formats, self.subject),
            f"{finding.rule}: {limit}" if limit else finding.rule,
            finding.section if linked and self.shows(finding.section) else None,
        )

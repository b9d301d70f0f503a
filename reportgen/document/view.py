"""What a section sees when it presents: the results, names for things, and its sentences."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar, overload

from reportgen.document import findings, words
from reportgen.document.blocks import Prose, ShownFinding, TableColumn, Text
from reportgen.document.charts import DISTINCT_COLOURS, Colour
from reportgen.document.options import DocumentOptions
from reportgen.document.tables import TableBuilder
from reportgen.document.words import sentence as sentence
from reportgen.formats import is_absent
from reportgen.formula.crossing import readings
from reportgen.formula.functions import BASES, bind
from reportgen.formula.syntax import Call, Name, calls, names, parse, show
from reportgen.results import metrics
from reportgen.results.findings import Finding
from reportgen.results.quotes import QUOTE
from reportgen.results.results import Results, where
from reportgen.results.rows import Rows
from reportgen.results.table import Row
from reportgen.results.tables.data import OutcomeDefinition
from reportgen.results.tables.models import Coefficient, EvaluationCounts, MetricValue, ModelDefinition
from reportgen.results.tables.shapes import OfEvaluation
from reportgen.results.untyped import OldRow, OldRows

UNTYPED = True
R = TypeVar("R", bound=Row)
E = TypeVar("E", bound=OfEvaluation)
S = TypeVar("S", bound="OfSample")
DOUBLING = math.log(2)
_RENAMING = ("factor", "as.factor", "as.numeric", "relevel", "addNA", "cut", *BASES)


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


def _get(row: Any, name: str) -> Any:
    return row[name] if type(row) is dict else getattr(row, name)


def _detail(variable: str, suffix: str) -> str:
    """What tells one of a variable's coefficients from its others: a level, or a place in a curve."""
    node = parse(variable)
    if not (isinstance(node, Call) and node.function in BASES):
        return f": {suffix}" if suffix else ""
    if node.function == "pol":
        _, caret, power = suffix.rpartition("^")
        return f", degree {power if caret else 1}"
    if node.function in ("rcs", "lsp"):
        primes = len(suffix) - len(suffix.rstrip("'"))
        if primes == 0:
            return ", linear"
        return f", spline {primes}" if node.function == "rcs" else f", change at knot {primes}"
    return f", {'degree' if node.function == 'poly' else 'spline'} {suffix or 1}"


@dataclass
class View:
    results: Results
    document: DocumentOptions
    section: str = "summary"

    if UNTYPED:

        @overload
        def __getitem__(self, table: type[R]) -> Rows[R]: ...
        @overload
        def __getitem__(self, table: str) -> Any: ...
        def __getitem__(self, table: Any) -> Any:
            return self.results[table]

        @overload
        def own(self, table: type[R], model: str = "primary") -> Rows[R]: ...
        @overload
        def own(self, table: str, model: str = "primary") -> Any: ...
        def own(self, table: Any, model: str = "primary") -> Any:
            return metrics.own_link(self.results, table, model)

    else:

        def __getitem__(self, table: type[R]) -> Rows[R]:
            return self.results[table]

        def own(self, table: type[R], model: str = "primary") -> Rows[R]:
            return metrics.own_link(self.results, table, model)

    def metric(self, metric: str, sample: str, model: str = "primary") -> MetricValue:
        return metrics.measure_in(self.results, metric, sample, model)

    def add_measure(self, table: TableBuilder[E], metric: str, header: str = "", *, interval: bool = False) -> None:
        """Add the column of a measure to a table whose rows name a model and a sample."""

        def value(row: E) -> float | tuple[float, float, float]:
            found = self.metric(metric, row.sample, row.model)
            return (found.value, found.low, found.high) if interval else found.value

        about = metrics.METRICS[metric]
        header = header or about.title
        table.add(self.say("with_interval", header=header) if interval else header, value, style=about.style)

    def measure(self, metric: str, header: str | None = None, *, interval: bool = False) -> TableColumn:
        """A table column of a metric, for rows that name a model and a sample."""

        def value(row: OldRow) -> Any:
            found = self.metric(metric, row["sample"], row["model"])
            return (found["value"], found["low"], found["high"]) if interval else found["value"]

        about = metrics.METRICS[metric]
        return TableColumn((header or about.title) + " (95% CI)" * interval, value, about.style)

    def has(self, block: str) -> bool:
        return words.has(self.section, block)

    def say(self, block: str, /, **values: Any) -> str:
        """A block of this section's file under templates/text, or else of common.j2."""
        shared = {"view": self, "formats": self.results.formats, "interval": self.interval}
        text = words.render(self.section, block, **shared | values)
        return " ".join(filter(None, text.split(" "))).replace(" ,", ",").replace(" .", ".")

    def lead(self, **values: Any) -> Text:
        return Text(self.say("lead", **values), "lead")

    def interval(self, row: OldRow, style: str, key: str = "value") -> str:
        """An estimate for a sentence: 0.756 (95% CI 0.721 to 0.790)."""
        formats = self.results.formats
        if is_absent(row["low"]):
            return formats(row[key], style)
        style = formats.telling_apart(row["low"], row["high"], style)
        return f"{formats(row[key], style)} (95% CI {formats((row['low'], row['high']), style)})"

    def prose(self, markdown: str, label: str | None = None) -> Prose:
        def quoted(found: Any) -> str:
            row = self["quotes"].where(reference=found[1])[0]
            text = "(not available)" if is_absent(row["value"]) else self.results.formats(row["value"], row["style"])
            return "".join(c if c.isalnum() or not c.isascii() else f"&#{ord(c)};" for c in text)

        return Prose(QUOTE.sub(quoted, markdown), label)

    def shows(self, section: str) -> bool:
        return bool(self["sections"].where(name=section, status="shown"))

    @property
    def primary(self) -> ModelDefinition:
        return self["models"].where(model="primary")[0]

    @property
    def outcome(self) -> OutcomeDefinition:
        return self["outcome"][0]

    @property
    def headline(self) -> EvaluationCounts | None:
        return metrics.headline(self.results)

    @property
    def under_review(self) -> Rows[EvaluationCounts]:
        """The primary model's evaluations on the headline sample, or on the several that stand side by side."""
        names = self["review"].where(under_review=True).column("sample")
        return OldRows(row for row in self.own("evaluations") if row["sample"] in names)

    def in_order(self, rows: Sequence[S]) -> Rows[S]:
        """The sample under review first, then the others that are judged, then the rest."""
        order = self["review"].column("sample")
        return OldRows(
            sorted(
                rows, key=lambda row: order.index(_get(row, "sample")) if _get(row, "sample") in order else len(order)
            )
        )

    def leading(self, rows: Sequence[OfSample]) -> str:
        """The sample that a section with these rows speaks of first."""
        return str(_get(self.in_order(rows)[0], "sample"))

    @property
    def clustered(self) -> bool:
        return bool(self.outcome["cluster"])

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {row["name"]: row["label"] for row in self["variables"]}

    @cached_property
    def _levels(self) -> dict[str, dict[str, str]]:
        return {row["name"]: row["levels"] for row in self["variables"]}

    def label(self, column: str) -> str:
        if column == "(risk)":
            return "Score" if self.primary["kind"] == "score" else "Predicted risk"
        if column == "the risk" and self.primary["kind"] == "score":  # a criterion's subject
            return "the score"
        return self._labels.get(column, column)

    def variable(self, text: str) -> str:
        """A formula's variable with labels for names, and without a wrapper that only says how it is coded."""
        node = parse(text)
        while isinstance(node, Call) and node.function in _RENAMING and isinstance(node.arguments[0], Name | Call):
            node = node.arguments[0]
        if isinstance(node, Call) and node.function == "interaction":
            return " × ".join(self.variable(show(factor)) for factor in bind(node)[1])
        return show(node.arguments[0] if isinstance(node, Call) and node.function == "I" else node, self.label)

    def term(self, name: str, model: str = "primary") -> str:
        row = self["terms"].first(model=model, term=name)
        return " × ".join(map(self.variable, row["variables"])) if row else name

    def coefficient(self, row: WithParts) -> str:
        parts = []
        for text, suffix, reference in _get(row, "parts"):
            suffix, reference = self.level(text, suffix), reference and self.level(text, reference)
            detail = _detail(text, suffix)
            if not suffix and (named := self["variables"].first(name=text.strip("`"))) and named["zero_one"]:
                reference, suffix = named["zero_one"]
                detail = f": {suffix}"
            if (suffix, reference) == ("TRUE", "FALSE"):
                detail = ""
            elif reference and len(_get(row, "parts")) == 1:
                detail += f" vs {reference}"
            parts.append(self.variable(text) + detail)
        return " × ".join(parts) or "Intercept"

    def per(self, row: Coefficient) -> str:
        """The increase that a coefficient's ratio is stated for."""
        return "doubling" if row["per"] == DOUBLING else self.results.formats(row["per"], "short")

    def sample(self, name: str) -> str:
        if name == "main" and self.primary["kind"] == "fitted":
            return "Main (apparent)"
        return {"cross_validated": "Cross-validated", "optimism_corrected": "Optimism-corrected"}.get(name) or sentence(
            name.replace("_", " ")
        )

    def tag(self, sample: str) -> str:
        """A sample in a caption's brackets."""
        return (
            "cross-validated" if sample == "cross_validated" else where(sample).removeprefix("in ").removeprefix("the ")
        )

    def of_sample(self, row: OfSample) -> str:
        return self.sample(_get(row, "sample"))

    def model(self, name: str) -> str:
        return sentence(name.replace("_", " "))

    def of_model(self, row: OfModel) -> str:
        return self.model(_get(row, "model"))

    def colour(self, model: str) -> Colour:
        index = self["models"].column("model").index(model)
        return index if index < DISTINCT_COLOURS else "grey"

    def subject(self, text: str) -> str:
        """A finding's subject under its label, where it is a column or a product of columns."""
        parts = {row["term"] for row in self["terms"].where(model="primary")} | {*self._labels, "(risk)"}
        pieces = [text] if text in parts else text.split(":")
        if not all(name in parts for name in pieces):
            return text
        return " × ".join(
            self.label(name) if name in self._labels or name == "(risk)" else self.term(name) for name in pieces
        )

    def level(self, text: str, level: str) -> str:
        """A level of a column, or of a variable that only recodes one."""
        if text in self._labels:
            return str(self._levels[text].get(level, level))
        if crossed := calls(parse(text), "interaction"):
            return self._combination(crossed[0], level)
        column = next(iter(names(parse(text))), "")
        return str(self._levels.get(column, {}).get(level, level))

    def _combination(self, call: Call, level: str) -> str:
        """A level of interaction(). Its parts can hold the separator, so the reading with most labels is taken."""
        factors = [show(factor) for factor in bind(call)[1]]
        labelled: dict[str, int] = {}
        for parts in readings(call, level):
            labels = [self.level(factor, part) for factor, part in zip(factors, parts, strict=True)]
            labelled[" / ".join(labels)] = sum(label != part for label, part in zip(labels, parts, strict=True))
        best = [text for text, count in labelled.items() if count == max(labelled.values())]
        return best[0] if len(best) == 1 else level

    def threshold(self, finding: Any) -> str:
        rule = finding.definition
        if rule.breach is None:
            return ""
        value = self.results.formats(finding.threshold, rule.threshold_style)
        breach = {"below": f"below {value}", "above": f"above {value}"}.get(
            str(rule.breach), f"more than {value} from 1"
        )
        return ", ".join(filter(None, [breach, findings.about_rule(rule, "also")]))

    def finding(self, finding: Finding, *, linked: bool = False) -> ShownFinding:
        limit = self.threshold(finding)
        return ShownFinding(
            finding.status,
            findings.about_rule(finding.definition, "title"),
            findings.message(finding, self.results.formats, self.subject),
            f"{finding.rule}: {limit}" if limit else finding.rule,
            finding.section if linked and self.shows(finding.section) else None,
        )

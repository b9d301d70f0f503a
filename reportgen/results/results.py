"""Tables and findings, and their form in results.json."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from reportgen.errors import RefusedError
from reportgen.formats import Formats, is_absent
from reportgen.results.findings import FindingRow
from reportgen.results.rows import Row, Rows
from reportgen.results.rules import RULES, SEVERITY, Status

FORMAT = 2
COUNTS = frozenset({"rows", "events", "records", "missing", "with_outcome", "unseen", "on_limit", "missed", "distinct"})
FINDING_KEY = ("rule", "model", "sample", "subject")
_ON_PERFORMANCE = ("left_out", "discrimination", "calibration", "hosmer_lemeshow", "grades", "stability")


def where(sample: str | None) -> str:
    """A sample inside a sentence."""
    phrases = {
        "cross_validated": "in cross-validation",
        "optimism_corrected": "after correction for optimism",
        None: "",
    }
    name = str(sample).replace("_", " ")
    return phrases.get(sample, f"in {name}" if "sample" in name.lower() else f"in the {name} sample")


def which(model: str | None, link: str | None = None) -> str:
    """A model inside a sentence."""
    name = "the model" if model in ("primary", None) else f"the challenger '{model}'"
    return f"{name} with the {link} link" if link else name


def not_assessed(row: Row) -> bool:
    """Whether a criterion's row or finding fails only because its value could not be computed."""
    return is_absent(row["value"]) and not row.get("withheld")


def shown_status(finding: Row) -> str:
    """A finding's status as a reader is told it."""
    return "not_assessed" if finding["rule"] == "acceptance" and not_assessed(finding) else str(finding["status"])


def _plain(key: str, value: Any) -> Any:
    """Python's own types. An undefined number is NaN here and null in the file."""
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, float):
        return math.nan if not math.isfinite(value) else int(value) if key in COUNTS and value.is_integer() else value
    return value


def _with_nulls(row: Row) -> Row:
    return {key: None if is_absent(value) else value for key, value in row.items()}


@dataclass
class Results:
    thresholds: Mapping[str, float] = field(default_factory=dict)
    formats: Formats = field(default_factory=Formats)
    verdict: str = "no_criteria"
    headline: str | None = None  # the sample under review; None where there are several
    provenance: dict[str, Any] = field(default_factory=dict)
    findings: Rows = field(default_factory=Rows)
    tables: dict[str, Rows] = field(default_factory=dict)

    def __getitem__(self, table: str) -> Rows:
        return self.tables.get(table, Rows())

    def add(self, table: str, /, **row: Any) -> Row:
        self.tables.setdefault(table, Rows()).append({key: _plain(key, value) for key, value in row.items()})
        return self.tables[table][-1]

    def extend(self, table: str, rows: Iterable[Row], /, **shared: Any) -> None:
        for row in rows:
            self.add(table, **shared, **row)

    def judges(self, sample: str) -> bool:
        """Whether the model's performance in a sample counts for or against it."""
        return bool(self["review"].where(sample=sample, judged=True))

    @property
    def unusable_fit(self) -> Row | None:
        """The primary model's fit, where it is separated or failed."""
        fit = self["fit"].first(model="primary")
        return fit if fit and fit["status"] in ("separated", "failed") else None

    @property
    def standing(self) -> str:
        """The verdict as a reader is told it. A run that fails for want of a value says nothing against the model."""
        failing = self["acceptance"].where(status="fail")
        if failing and all(map(not_assessed, failing)) and not self.unusable_fit:
            return "not_assessed"
        return self.verdict

    def threshold(self, rule: str) -> float:
        return self.thresholds.get(rule, RULES[rule].threshold or 0)

    def breaches(self, rule: str, value: float) -> bool:
        threshold = self.threshold(rule)
        tests = {"below": value < threshold, "above": value > threshold, "away from 1": abs(value - 1) > threshold}
        return bool(tests[str(RULES[rule].breach)])

    def check(self, rule: str, value: float, /, **facts: Any) -> None:
        """Hold a value against a rule's threshold. `facts` fill the message, and may lower a breach's `status`."""
        if not is_absent(value := _plain("", value)):
            self.flag(rule, **{**facts, "value": value} | ({} if self.breaches(rule, value) else {"status": "pass"}))

    def flag(self, name: str, /, **facts: Any) -> None:
        """`facts` fill the message. `rests_on` names the table rows whose numbers it repeats."""
        rule, facts = RULES[name], {key: _plain(key, value) for key, value in facts.items()}
        status: Status = facts.get("status") or rule.status
        model = facts.get("model")
        words = {
            "where": where(facts.get("sample")),
            "which": which(model),
            "of_challenger": "" if model in (None, "primary") else f" of {which(model)}",
            **facts,
        }
        fields = {
            "rule": name,
            "status": status,
            "model": model,
            "sample": facts.get("sample"),
            "subject": facts.get("identity", facts.get("subject")),
            "value": facts.get("value"),
            "threshold": self.threshold(name) if rule.breach else None,
            "section": facts.get("section", rule.section),
        }
        statement = self.formats.vformat(rule.message, (), words)
        advice = "" if status == "pass" else facts.get("advice", rule.advice)
        concern = self.formats.vformat(rule.concerns, (), words)
        bare = " ".join(f"This concerns {concern} {words['where']}".split()) + "; the details are withheld."
        self.findings.append(FindingRow(fields, statement, advice, bare, facts.get("rests_on", ())))

    def rank_findings(self) -> None:
        """Worst first. Within a status the criteria lead, and then the primary model in the samples under review.

        There, how it performs comes before how the rows were chosen, and that before how the model was built.
        """
        reviewed = [None, *self["review"].where(under_review=True).column("sample")]

        def rank(finding: Row) -> tuple[int, bool, bool, bool, bool, bool]:
            built_in = finding["rule"] != "acceptance"
            challenger = finding["model"] not in (None, "primary")
            elsewhere = finding["sample"] not in reviewed
            on_performance = finding["section"] in _ON_PERFORMANCE or finding["rule"] == "few_events"
            topic = not on_performance, finding["section"] != "data"
            return SEVERITY.index(finding["status"]), built_in, challenger, elsewhere, *topic

        self.findings.sort(key=rank)

    def to_json(self) -> str:
        """One row a line, so that two runs can be compared with diff."""

        dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode

        def lines(rows: Rows) -> str:
            return "[\n" + ",\n".join(dump(_with_nulls(row)) for row in rows) + "\n]"

        tables = ",\n".join(f"{dump(name)}: {lines(rows)}" for name, rows in self.tables.items())
        about = {"format": FORMAT, "verdict": self.verdict, "headline": self.headline, "provenance": self.provenance}
        head = ",\n".join(f"{dump(key)}: {dump(value)}" for key, value in about.items())
        return f'{{\n{head},\n"findings": {lines(self.findings)},\n"tables": {{\n{tables}\n}}\n}}\n'

    @classmethod
    def from_json(cls, content: bytes | str, name: str) -> "Results":
        try:
            stored = json.loads(content)
            if stored["format"] > FORMAT:
                raise RefusedError(
                    f"{name} has format {stored['format']}, from a later reportgen. Upgrade reportgen to read it."
                )
            tables = {table: Rows(map(dict, rows)) for table, rows in stored["tables"].items()}
            findings = Rows(map(dict, stored["findings"]))
            return cls(
                verdict=stored["verdict"],
                headline=stored.get("headline"),  # format 1 names none
                provenance=dict(stored["provenance"]),
                findings=findings,
                tables=tables,
            )
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise RefusedError(
                f"{name} is not a results file of reportgen ({type(error).__name__}: {error})."
            ) from None

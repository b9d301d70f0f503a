"""A finding's sentences. For a rule called NAME, its section's template has these blocks:

NAME__title        a few words
NAME__found        what was found, from the finding's `model`, `sample`, `subject`, `value` and facts
NAME__advice       optional: what follows, unless the finding is a pass
NAME__concerns     optional: what it is about, for when its numbers are withheld
NAME__plain_title  for a warning or a failure: the title in the brief
NAME__plain        and its meaning there
NAME__source       for a threshold: where it comes from
NAME__also         optional: a further condition for a breach

`named(subject)` gives a column or a term as the place needs it: by its label on a page, by its name in results.json.
"""

from collections.abc import Callable
from typing import Any

from reportgen.document import words
from reportgen.formats import Formats
from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS
from reportgen.results.rules import Rule


def about_rule(rule: Rule, part: str, /, **values: Any) -> str:
    """One of a rule's blocks, or nothing where it has none."""
    block = f"{rule.name}__{part}"
    if not words.has(rule.section, block):
        return ""
    return words.render(rule.section, block, **values)


def context(finding: Finding, formats: Formats, named: Callable[[str], str] = str) -> dict[str, Any]:
    """What a rule's blocks can use."""
    key = {"model": finding.model, "sample": finding.sample, "subject": finding.subject}
    return {"finding": finding, "formats": formats, "named": named, **key, **finding.facts}


def _statement(finding: Finding, values: dict[str, Any]) -> str:
    if not finding.lacks_details:
        return about_rule(finding.definition, "found", **values)
    concerns = about_rule(finding.definition, "concerns", **values)
    return words.render(words.COMMON, "details_withheld", **values, concerns=concerns)


def _advice(finding: Finding, values: dict[str, Any]) -> str:
    if finding.status == "pass":
        return ""
    if finding.settled_by is None:
        return about_rule(finding.definition, "advice", **values)
    is_quoted = finding.settled_by == finding.definition.criteria[0]
    return words.render(words.COMMON, "criterion_met", is_quoted=is_quoted, title=METRICS[finding.settled_by].title)


def message(finding: Finding, formats: Formats, named: Callable[[str], str] = str) -> str:
    values = context(finding, formats, named)
    return f"{_statement(finding, values)} {_advice(finding, values)}".strip()

"""Every built-in check, passes included."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Cell
from reportgen.document.findings import about_rule
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import Formats
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.tables.performance import ALL_GRADES, UNGRADED
from reportgen.section import Section
from reportgen.study.options import PRIMARY


def _name(view: View, finding: Finding) -> str:
    parts = [about_rule(finding.definition, "title")]
    if finding.model and finding.model != PRIMARY:
        parts.append(view.model(finding.model))
    if finding.subject == ALL_GRADES:
        parts.append(view.say("all_grades"))
    elif finding.subject == UNGRADED:
        parts.append(view.say("ungraded"))
    elif finding.subject:
        parts.append(view.subject(finding.subject))
    return ": ".join(parts)


def _value(finding: Finding, formats: Formats) -> Cell:
    """With more digits where it would seem to equal its threshold."""
    style = finding.definition.value_style
    if finding.value != finding.threshold and formats(finding.value, style) == formats(finding.threshold, style):
        style = "s4"
    return Cell("" if finding.value is None else finding.value, style)


def present(view: View) -> Iterator[Block]:
    table = TableBuilder(view.results.findings.where(Finding.rule != ACCEPTANCE.name))
    table.add(view.say("check"), lambda finding: _name(view, finding))
    table.add(view.say("sample"), lambda finding: view.sample(finding.sample) if finding.sample else "")
    table.add(view.say("value"), lambda finding: _value(finding, view.results.formats))
    table.add(view.say("raised_when"), view.threshold)
    table.add(view.say("result"), Finding.status, style="status")
    yield table.build(view.say("caption"), note=view.say("only_inform"))


SECTION = Section(name="checks", part="appendices", present=present)

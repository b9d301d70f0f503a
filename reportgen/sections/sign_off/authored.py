"""The author's own limitations, findings and opinion, and the lines to sign on."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Cell, Table, Text
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.section import Section

_GRAVEST_FIRST = ("high", "medium", "low")


def _findings(view: View) -> Iterator[Block]:
    findings = sorted(view.document.findings, key=lambda finding: _GRAVEST_FIRST.index(finding.severity))
    table = TableBuilder(findings)
    table.add(view.say("finding"), lambda finding: finding.title)
    table.add(view.say("severity"), lambda finding: view.say("severity_word", severity=finding.severity))
    table.add(view.say("owner"), lambda finding: finding.owner)
    table.add(view.say("due"), lambda finding: finding.due.isoformat() if finding.due else None)
    yield table.build(view.say("caption"))
    for finding in findings:
        if finding.text:
            yield Text(finding.title, "heading")
            yield view.prose(finding.text)


def _signatures(view: View) -> Iterator[Block]:
    headers = [view.say("role"), view.say("name"), view.say("date"), view.say("signature")]
    rows = [[Cell(person.role), Cell(person.name or ""), Cell(""), Cell("")] for person in view.document.sign_off]
    yield Table("", headers, rows, roomy=True)


LIMITATIONS = Section(name="limitations", part="sign_off", present=lambda view: view.passage(view.document.limitations))
FINDINGS = Section(name="own_findings", part="sign_off", present=_findings)
OPINION = Section(name="opinion", part="sign_off", present=lambda view: view.passage(view.document.opinion))
SIGNATURES = Section(name="sign_off", part="sign_off", present=_signatures)

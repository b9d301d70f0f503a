"""The author's own words: purpose, findings, opinion and sign-off."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Cell, Table, TableColumn, Text, table
from reportgen.document.view import View
from reportgen.section import PartName, Section


def _prose(name: str, part: PartName) -> Section:
    def present(view: View) -> Iterator[Block]:
        if text := getattr(view.document, name):
            yield view.prose(text)

    return Section(name=name, part=part, present=present)


def _findings(view: View) -> Iterator[Block]:
    ranked = sorted(view.document.findings, key=lambda own: ["high", "medium", "low"].index(own.severity))
    yield table(
        "Findings raised by the author.",
        [own.model_dump(mode="json") for own in ranked],
        TableColumn("Finding", "title"),
        TableColumn("Severity", lambda row: row["severity"].title()),
        TableColumn("Owner", "owner"),
        TableColumn("Due", "due"),
    )
    for own in (own for own in ranked if own.text):
        yield Text(own.title, "heading")
        yield view.prose(str(own.text))


def _signatures(view: View) -> Iterator[Block]:
    rows = [[Cell(person.role), Cell(person.name or ""), Cell(""), Cell("")] for person in view.document.sign_off]
    yield Table("", ["Role", "Name", "Date", "Signature"], rows, roomy=True)


OPENING = tuple(_prose(name, "Introduction") for name in ("purpose", "scope", "assumptions"))
CLOSING = (
    _prose("limitations", "Sign-off"),
    Section(name="own_findings", part="Sign-off", present=_findings),
    _prose("opinion", "Sign-off"),
    Section(name="sign_off", part="Sign-off", present=_signatures),
)

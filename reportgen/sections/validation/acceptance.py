"""Every result of every acceptance criterion, where the summary cannot show them all."""

from collections.abc import Iterator

from reportgen.document import criteria_tables
from reportgen.document.blocks import Block
from reportgen.document.view import View
from reportgen.results.tables.conclusions import Acceptance
from reportgen.section import Section


def present(view: View) -> Iterator[Block]:
    rows = view[Acceptance]
    n_in_summary = min(len(rows.by(Acceptance.criterion)), criteria_tables.MOST_IN_SUMMARY)
    if len(rows) > n_in_summary or len(rows.having(Acceptance.reason)) > 1:
        yield view.lead(results=len(rows), passed=len(rows.where(Acceptance.status == "pass")))
        yield criteria_tables.full_table(view, view.say("caption"))


SECTION = Section(name="acceptance", part="validation", present=present)

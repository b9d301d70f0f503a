"""Every check, the sections left out, the spec and the provenance."""

from collections.abc import Iterator

from reportgen.document.blocks import Block, Cell, TableColumn, Text, facts, table
from reportgen.document.findings import about_rule
from reportgen.document.view import View
from reportgen.results.acceptance import NOT_ONE_GRADE
from reportgen.results.shared_rules import ACCEPTANCE, SECTION_FAILED
from reportgen.results.untyped import OldRow
from reportgen.section import Section


def _checks(view: View) -> Iterator[Block]:
    rows = [row for row in view.results.findings if row.definition is not ACCEPTANCE]

    def name(row: OldRow) -> str:
        subject = NOT_ONE_GRADE.get(row["subject"], row["subject"])
        details = [view.of_model(row) if row["model"] not in (None, "primary") else None, subject]
        return about_rule(row["definition"], "title") + "".join(
            f": {view.subject(detail)}" for detail in details if detail
        )

    def value(row: OldRow) -> Cell:
        style, show = row["definition"].value_style, view.results.formats
        near = row["value"] != row["threshold"] and show(row["value"], style) == show(row["threshold"], style)
        return Cell("" if row["value"] is None else row["value"], "s4" if near else style)

    yield table(
        "Every built-in check, worst first.",
        rows,
        TableColumn("Check", name),
        TableColumn("Sample", lambda row: view.of_sample(row) if row["sample"] else ""),
        TableColumn("Value", value),
        TableColumn("Raised when", lambda row: view.threshold(row)),
        TableColumn("Result", "status", "status"),
        note="These rules inform the reader. Only acceptance criteria and an unusable fit decide the verdict.",
    )


def _left_out(view: View) -> Iterator[Block]:
    yield facts((row["title"], row["reason"]) for row in view["sections"].having("reason"))


def _spec(view: View) -> Iterator[Block]:
    yield Text(view.results.provenance["spec"], "code")


def _provenance(view: View) -> Iterator[Block]:
    about = view.results.provenance
    yield facts(
        [
            *((f"SHA-256 of the data ({row['sample']})", row["sha256"]) for row in view["sources"]),
            *((f"SHA-256 of the saved model ({name})", digest) for name, digest in about["models"].items()),
            ("SHA-256 of the spec", about["spec_sha256"]),
            ("Seed", str(about["seed"])),
            ("Software", ", ".join(f"{name} {version}" for name, version in about["versions"].items())),
        ]
    )


CHECKS = Section(name="checks", part="Appendices", present=_checks)
CLOSING = (
    Section(name="left_out", part="Appendices", present=_left_out, rules=[SECTION_FAILED]),
    Section(name="spec", part="Appendices", present=_spec),
    Section(name="provenance", part="Appendices", present=_provenance),
)

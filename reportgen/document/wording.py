"""The sentences that results.json holds. They are made last, from what is left after withholding."""

from reportgen.document import findings, words
from reportgen.results.results import Results
from reportgen.results.tables.conclusions import SectionStatus


def word(results: Results) -> None:
    for section in results[SectionStatus]:
        section.title = words.render(section.name, "title")
        if section.cause and " " in section.cause:
            section.reason = section.cause
        elif section.cause:
            block = f"left_out__{section.cause}"
            section.reason = words.render(section.name, block, formats=results.formats, **section.facts)
    for finding in results.findings:
        finding.message = findings.message(finding, results.formats)

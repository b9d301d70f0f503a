"""The sentences that results.json holds. They are made last, from what is left after withholding."""

from collections import Counter

from reportgen.document import criteria, findings, words
from reportgen.results.results import Results
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.tables.conclusions import Acceptance, SectionStatus
from reportgen.results.tables.data import OutcomeDefinition


def _word_sections(results: Results) -> None:
    for section in results[SectionStatus]:
        section.title = words.render(section.name, "title")
        if section.cause:
            block = f"left_out__{section.cause}"
            section.reason = words.render(section.name, block, formats=results.formats, **section.facts)


def _word_criteria(results: Results) -> None:
    """Criteria on the same number are counted, so that each finding has a subject of its own."""
    finding_of = {finding.rests_on[0]: finding for finding in results.raised(ACCEPTANCE)}
    seen: Counter[tuple[str, str, str]] = Counter()
    for row in results[Acceptance]:
        row.subject = criteria.subject(row.metric, row.about, results)
        if row.cause:
            row.reason = criteria.reason(row.cause)
        name = f"{row.metric} {row.subject}" if row.subject else row.metric
        seen[name, row.model, row.sample] += 1
        place = seen[name, row.model, row.sample]
        finding_of[row].subject = name if place == 1 else f"{name} ({place})"


def default_title(results: Results) -> str:
    return words.render(words.COMMON, "default_title", outcome=results[OutcomeDefinition][0].label)


def word(results: Results) -> None:
    _word_sections(results)
    _word_criteria(results)
    for finding in results.findings:
        finding.message = findings.message(finding, results.formats)

"""The answer on one page."""

from collections.abc import Iterator, Sequence

from reportgen.document import criteria_tables
from reportgen.document.blocks import Block, Findings, ShownFinding, Text
from reportgen.document.view import View
from reportgen.results.rows import Rows
from reportgen.results.tables.conclusions import Acceptance
from reportgen.results.tables.models import EvaluationCounts, MetricValue
from reportgen.results.tables.validation import Optimism
from reportgen.section import Section
from reportgen.sections.summary import about, conclusion, measures

# The findings get what is left of the page. Heights are in lines of a finding.
_ROOM_UNDER_THE_FIGURE = {"a4": 21, "letter": 18}
_USUAL_OPENING = 5  # lines of text, which that room allows for
_TEXT_LINE = 1.3
_TABLE_ROW = 1.5
_TABLE_HEAD = 2
_CARDS = 5
_CARDS_AND_FIGURE = 20
_SHORTEST_FINDING = 1.4
_CHARACTERS_IN_A_LINE = 92


def _on_performance(view: View) -> str:
    sentences = []
    departing = conclusion.miscalibrated_samples(view)
    if performance := conclusion.performance(view):
        sentences.append(
            view.say(
                "performance",
                performance=performance,
                on_challengers=conclusion.judges_challengers(view),
                follows_criteria=bool(view[Acceptance]),
            )
        )
        if departing and performance.calibration != "off":
            sentences.append(view.say("departs_elsewhere", samples=departing))
    elif len(view.under_review) > 1 and not view.results.unusable_fit:
        samples = view.under_review.column(EvaluationCounts.sample)
        aucs = view.own(MetricValue).where(MetricValue.metric == "auc", MetricValue.sample.among(samples))
        aucs = aucs.having(MetricValue.value).ordered(MetricValue.value)
        if len(aucs) > 1:
            sentences.append(view.say("range_of_auc", lowest=aucs[0], highest=aucs[-1]))
        if departing:
            sentences.append(view.say("departs", samples=departing))
    return " ".join(sentences)


def _side_by_side(view: View) -> Rows[EvaluationCounts]:
    """The judged samples, where no one sample under review has measures to show."""
    if view.headline:
        return Rows()
    judged = [row for row in view.in_order(view.own(EvaluationCounts)) if view.results.judges(row.sample)]
    return Rows(judged[: about.MOST_SAMPLES])


def _room_for_findings(view: View, opening: str, n_side_by_side: int) -> float:
    extra_lines = max(len(opening) // _CHARACTERS_IN_A_LINE - _USUAL_OPENING, 0)
    room = _ROOM_UNDER_THE_FIGURE[view.document.paper] - extra_lines * _TEXT_LINE
    if n_criteria := len(view[Acceptance].by(Acceptance.criterion)):
        room -= min(n_criteria, criteria_tables.MOST_IN_SUMMARY + 1) * _TABLE_ROW + _TABLE_HEAD
    if n_side_by_side:
        room += _CARDS - (n_side_by_side + 1) * _TABLE_ROW
    elif not view.headline:
        room += _CARDS_AND_FIGURE
    elif view.headline.role == "fitted" and view[Optimism]:
        room -= 1  # for the corrected values' intervals on the cards
    return room


def _height(finding: ShownFinding) -> float:
    return _SHORTEST_FINDING + len(finding.title + finding.message + finding.rule) // _CHARACTERS_IN_A_LINE


def _fitting(findings: Sequence[ShownFinding], room: float) -> list[ShownFinding]:
    """As many as there is room for, from the first. One warning is shown even where there is none."""
    if sum(_height(finding) for finding in findings if finding.status != "note") > room:
        room -= 1  # for the titles of the warnings that are left out
    shown: list[ShownFinding] = []
    for finding in findings:
        room -= _height(finding)
        if room < 0 and (shown or finding.status == "note"):
            break
        shown.append(finding)
    return shown


def _open_findings(view: View, room: float) -> Iterator[Block]:
    """Worst first, so no note is shown while a warning is left out."""
    own = [
        ShownFinding("warn", view.say("authors_finding"), finding.title, section="own_findings")
        for finding in view.document.findings
        if finding.severity == "high"
    ]
    built_in = [view.finding(finding, linked=True) for finding in conclusion.open_findings(view)]
    findings = sorted([*own, *built_in], key=lambda finding: finding.status != "fail")
    shown = _fitting(findings, room)
    left_out = findings[len(shown) :]
    yield Text(view.say("findings"), "heading")
    yield Findings(shown)
    yield Text(
        view.say(
            "rest",
            has_warned=any(finding.status != "note" for finding in built_in),
            warnings=[view.say("quoted", title=finding.title) for finding in left_out if finding.status != "note"],
            n_notes=sum(finding.status == "note" for finding in left_out),
            n_own=len(view.document.findings),
        )
    )


def present(view: View) -> Iterator[Block]:
    side_by_side = _side_by_side(view)
    verdict = conclusion.verdict(view, _on_performance(view), plain=False)
    paragraph = about.paragraph(view, shows_several=bool(side_by_side))
    yield verdict
    yield Text(paragraph)
    yield from criteria_tables.short_table(view, plain=False)
    if view.headline:
        yield from measures.of_one_sample(view, view.headline)
    elif side_by_side:
        yield from measures.of_several_samples(view, side_by_side)
    yield from _open_findings(view, _room_for_findings(view, verdict.text + paragraph, len(side_by_side)))


SECTION = Section(name="summary", part="summary", present=present)

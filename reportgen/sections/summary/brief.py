"""The summary retold for a reader who is no statistician. It is a document of its own, not a section."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.document import criteria_tables
from reportgen.document.blocks import Block, Figure, Findings, ShownFinding, Text
from reportgen.document.findings import about_rule, context
from reportgen.document.view import View
from reportgen.results.findings import Finding
from reportgen.results.rules import SEVERITY
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.models import EvaluationCounts
from reportgen.results.tables.performance import CalibrationGroup
from reportgen.sections.summary import about, conclusion, measures
from reportgen.study.options import MAIN, OPTIMISM_CORRECTED

_MOST_FINDINGS = 10
_MOST_SAMPLES = 4
_LEAST_RATE_OUT_OF = {100: 0.05, 1_000: 0.005, 10_000: 0.0005}  # so that a frequency is at least 5
_LARGEST_BASE = 100_000


@dataclass(frozen=True)
class Pooled:
    """Several groups of risk, taken as one."""

    share: float
    predicted: float
    observed: float


def _pooled(groups: Sequence[CalibrationGroup]) -> Pooled | None:
    if not groups or any(group.withheld for group in groups):
        return None
    share = sum(group.share for group in groups)
    predicted = sum(group.predicted * group.share for group in groups) / share
    observed = sum(group.observed * group.share for group in groups) / share
    return Pooled(share, predicted, observed)


def _base(rate: float, safest: Pooled | None) -> int:
    """The round number of cases that the frequencies are stated out of. A rate of 0 suits any."""
    lowest = rate or 1
    if safest and safest.predicted:
        lowest = min(lowest, abs(safest.predicted))
    return next((base for base, least in _LEAST_RATE_OUT_OF.items() if lowest >= least), _LARGEST_BASE)


def _frequencies(view: View, evaluation: EvaluationCounts) -> Text:
    sample = evaluation.sample
    groups = view.own(CalibrationGroup).of(sample=sample)
    top_tenth = max(len(groups) // 10, 1)
    riskiest = _pooled(groups[-top_tenth:]) if len(groups) > 1 else None
    safest = _pooled(groups[: len(groups) // 2])  # single groups at the safe end hold too few events to quote
    rate = view[SampleCounts].of(sample=sample)[0].population_rate
    return Text(
        view.say(
            "frequencies",
            role=evaluation.role,
            named_sample=sample if evaluation.role == "new" and sample != MAIN else None,
            is_weighted=view.is_weighted(sample),
            base=_base(rate, safest),
            rate=rate,
            riskiest=riskiest,
            safest=safest,
            auc=view.metric("auc", sample).value,
            ratio=view.metric("observed_expected", sample).value,
        )
    )


def _where_seen(view: View, samples: Sequence[str]) -> str:
    if not samples or len(view[SampleCounts]) == 1:
        return ""
    distinct = dict.fromkeys(MAIN if sample == OPTIMISM_CORRECTED else sample for sample in samples)
    return view.say("seen", names=[view.say("seen_in", sample=sample) for sample in distinct])


def _plain_findings(view: View) -> Iterator[ShownFinding]:
    """One for each meaning, whichever tests and samples it comes from."""
    samples_by_meaning: dict[tuple[str, str, str], list[str]] = {}
    for finding in conclusion.open_findings(view).where(Finding.status != "note"):
        values = context(finding, view.results.formats, view.subject) | {"view": view}
        title = about_rule(finding.definition, "plain_title", **values)
        message = about_rule(finding.definition, "plain", **values)
        samples = samples_by_meaning.setdefault((finding.status, title, message), [])
        if finding.sample:
            samples.append(finding.sample)
    for (status, title, message), samples in samples_by_meaning.items():
        yield ShownFinding(status, title, f"{message} {_where_seen(view, samples)}".strip())


def _open_findings(view: View) -> Iterator[Block]:
    findings = []
    for own in view.document.findings:
        status = "warn" if own.severity == "high" else "note"
        findings.append(ShownFinding(status, view.say("authors_finding", severity=own.severity), own.title))
    findings.extend(_plain_findings(view))
    findings.sort(key=lambda finding: SEVERITY.index(finding.status))
    yield Text(view.say("findings"), "heading")
    yield Findings(findings[:_MOST_FINDINGS])
    yield Text(view.say("rest", n_findings=len(findings), most=_MOST_FINDINGS))


def _on_performance(view: View) -> str:
    performance = conclusion.performance(view)
    if performance is None or (performance.ranking == "stated" and performance.calibration is None):
        return ""
    return view.say("performance", performance=performance, on_challengers=conclusion.judges_challengers(view))


def present(view: View) -> Iterator[Block]:
    is_usable = not view.results.unusable_fit
    yield conclusion.verdict(view, _on_performance(view), plain=True)
    yield from criteria_tables.short_table(view, plain=True)
    yield Text(view.say("meaning"), "heading")
    yield Text(
        view.say(
            "about",
            event=about.named_event(view),
            is_usable=is_usable,
            counts=view[SampleCounts].of(sample=view.results.headline).first(),
            n_samples=len(view.under_review),
            most=_MOST_SAMPLES,
        )
    )
    if is_usable:
        for evaluation in view.under_review[:_MOST_SAMPLES]:
            yield _frequencies(view, evaluation)
    if is_usable and view.headline:
        caption = view.say("caption", has_roc=view.headline.both_outcomes)
        yield Figure(caption, measures.panels(view, view.headline.sample), height=measures.FIGURE_HEIGHT)
    yield from _open_findings(view)

"""Which samples are judged, and which one is under review."""

from collections.abc import Mapping, Sequence

from reportgen.formats import is_absent
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.shared_rules import FEW_EVENTS
from reportgen.results.untyped import OldRows
from reportgen.study.options import CROSS_VALIDATED, MAIN, OPTIMISM_CORRECTED

TOO_FEW_EVENTS = 20  # under this, a sample cannot earn a pass
_INDEPENDENT_FIRST = ("new", "out_of_fold", "fitted")
_DESCRIBING_SECTIONS = ("data", "models", "stability")


def _judged_by_default(evaluations: OldRows, reference: str | None) -> list[str]:
    """The most independent samples first. The fitted rows are judged only where there are no others."""
    ranked = sorted(evaluations, key=lambda row: _INDEPENDENT_FIRST.index(row["role"]))
    unseen = [row["sample"] for row in ranked if row["role"] != "fitted" and row["sample"] != reference]
    return unseen or [MAIN]


def _under_review(stated: str | None, named_by_criteria: Sequence[str], judged: list[str]) -> list[str]:
    if stated:
        return [stated]
    if len(named_by_criteria) == 1:
        return list(named_by_criteria)
    return [name for name in judged if name not in (MAIN, CROSS_VALIDATED)] or judged[:1]


def settle(
    results: Results,
    stated: str | None,
    reference: str | None,
    criteria: Sequence[str | None],
    clustered: Mapping[str, tuple[float, float]],
) -> None:
    """Set the headline, and add the table `review`, whose order is that in which sections speak of the samples.

    `criteria` holds each criterion's sample. `reference` is the named sample that stability is measured against.
    `clustered` holds the distinct events and non-events of each sample that has clusters.
    """
    evaluations = own_link(results, "evaluations")
    named_by_criteria = [name for name in dict.fromkeys(criteria) if name and name != OPTIMISM_CORRECTED]
    counted = {MAIN if name == OPTIMISM_CORRECTED else name for name in criteria}
    judged = _judged_by_default(evaluations, reference)
    under_review = _under_review(stated, named_by_criteria, judged)
    others = [*evaluations.column("sample"), *results["samples"].column("sample")]
    for name in dict.fromkeys([*under_review, *judged, *others]):
        results.add(
            "review",
            sample=name,
            under_review=name in under_review,
            judged=name in under_review or name in judged,
            reference=name == reference,
            too_few=False,
        )
        if results.judges(name) or name in counted:
            _count_events(name, clustered.get(name), results)


def _count_events(sample: str, distinct: tuple[float, float] | None, results: Results) -> None:
    counts = own_link(results, "evaluations").first(sample=sample)
    if counts is None or is_absent(counts["events"]):
        return
    by_row = counts["events"], counts["rows"] - counts["events"]
    events, others = distinct or by_row
    rarer = min(events, others)
    row = results["review"].where(sample=sample)[0]
    row["too_few"] = rarer < TOO_FEW_EVENTS
    counted = results.formats.counted(rarer, "event" if rarer == events else "non-event")
    if rarer < min(by_row):
        row["distinct"] = round(rarer)
        counted += ", if a cluster whose rows share one outcome counts once"
    results.check(FEW_EVENTS, rarer, sample=sample, counted=counted, rests_on=[counts, row])


def only_describe_the_reference(results: Results) -> None:
    """Take out what the built-in rules say against the model in a sample that is there only for comparison."""
    described = results["review"].where(reference=True, judged=False).column("sample")
    results.findings = OldRows(
        finding
        for finding in results.findings
        if finding["sample"] not in described or finding.definition.section in _DESCRIBING_SECTIONS
    )

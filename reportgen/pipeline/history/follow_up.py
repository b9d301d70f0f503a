"""Follow warnings and failures from run to run. One is closed only by a run that assessed the same thing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.pipeline.history.reassessed import has_enough_events, looked_into
from reportgen.pipeline.history.topics import Run, Topic
from reportgen.results.findings import Finding
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rules import Status
from reportgen.results.tables.history import NOT_REASSESSED, Development, FindingChange
from reportgen.results.tables.models import EvaluationCounts
from reportgen.study.options import CROSS_VALIDATED, MAIN

_OPEN: tuple[Status, ...] = ("warn", "fail")


@dataclass(frozen=True)
class _Raised:
    """An open finding, with the last run that assessed it."""

    finding: Finding
    run: Run

    def row(self, change: Development) -> FindingChange:
        return FindingChange(
            change=change,
            rule=self.finding.rule,
            model=self.finding.model,
            sample=self.finding.sample,
            subject=self.finding.subject,
            message=self.finding.message,
            status=self.finding.shown_status,
            period=self.run.results.provenance["period"],
        )


def _raised_in(run: Run) -> list[_Raised]:
    """The worst finding for each thing that can be followed."""
    worst: dict[tuple[Topic, str | None], _Raised] = {}
    for finding in run.results.findings.where(Finding.status.among(_OPEN)):
        topic = run.topic(finding, any_group=run.recuts_groups)
        worst.setdefault((topic, finding.sample), _Raised(finding, run))
    return list(worst.values())


def _samples(raised: _Raised, now: Results) -> Iterator[str | None]:
    """The finding's own sample, and then a new one that has taken its place under review."""
    sample = raised.finding.sample
    then = raised.run.results
    yield sample
    known = (None, sample, MAIN, CROSS_VALIDATED, *own_link(then, EvaluationCounts).column(EvaluationCounts.sample))
    if sample is not None and sample == then.headline and now.headline not in known:
        yield now.headline


def _has_no_value(finding: Finding) -> bool:
    return finding.shown_status == "not_assessed"


def _revisit(raised: _Raised, now: Run) -> tuple[Development | None, list[Finding]]:
    """What became of a finding, or None if it stands as it was; and the findings of `now` that continue it."""
    finding = raised.finding
    any_group = raised.run.recuts_groups or now.recuts_groups
    topic = raised.run.topic(finding, any_group=any_group)
    without_value: list[Finding] = []
    for sample in _samples(raised, now.results):
        in_sample = now.results.findings.of(sample=sample)
        twins = in_sample.where(lambda each: now.topic(each, any_group=any_group) == topic)
        if twins and all(map(_has_no_value, twins)) and not _has_no_value(finding):
            without_value += twins
            continue
        if still_open := twins.where(Finding.status.among(_OPEN)):
            stands = still_open[0].shown_status == finding.shown_status
            return (None if stands else "changed"), still_open
        was_assessed = twins or looked_into(finding, sample, now.results, any_group=any_group)
        if was_assessed and has_enough_events(finding.rule, sample, now.results):
            return "closed", []
    return NOT_REASSESSED, without_value


def _step(earlier: Sequence[_Raised], now: Run) -> tuple[list[FindingChange], list[_Raised]]:
    """The changes that a run brings, and what is open after it."""
    continued: dict[Finding, Development | None] = {}
    closed = []
    waiting = []
    for raised in earlier:
        change, successors = _revisit(raised, now)
        continued |= dict.fromkeys(successors, change)
        if change == "closed":
            closed.append(raised)
        elif change == NOT_REASSESSED:
            waiting.append(raised)

    changes = []
    current = []
    for raised in _raised_in(now):
        change = continued.get(raised.finding, "opened")
        if change == NOT_REASSESSED:
            continue  # it has no value, so the earlier finding stays in its place
        current.append(raised)
        if change:
            changes.append(raised.row(change))
    changes += [raised.row("closed") for raised in closed]
    changes += [raised.row(NOT_REASSESSED) for raised in waiting]
    return changes, [*current, *waiting]


def finding_changes(runs: Sequence[Results]) -> list[FindingChange]:
    """What the last run opened, changed, closed or did not reassess. The runs come oldest first."""
    changes: list[FindingChange] = []
    still_open: list[_Raised] = []
    for results in runs:
        changes, still_open = _step(still_open, Run(results))
    return changes

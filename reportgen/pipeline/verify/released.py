"""Say which differences in a report of version 0.1.0 come from a corrected convention."""

from dataclasses import replace
from typing import Any

from reportgen.errors import RefusedError
from reportgen.formats import Formats, join
from reportgen.pipeline.report import Report
from reportgen.pipeline.verify import conventions, numbers
from reportgen.pipeline.verify.change import Change
from reportgen.pipeline.verify.released_spec import VERSION, event_by_position
from reportgen.pipeline.verify.subject import Subject, Verification, other_verdict
from reportgen.results.tables.data import FlowStep, OutcomeDefinition, SampleCounts
from reportgen.results.tables.models import FitSummary

_FROM_READING = (SampleCounts, FlowStep, FitSummary)
_MISREAD = (
    f"The rows or the fit differ. Version {VERSION} misread some files, and differed from R in round(), ifelse() and "
    "%in%. The changelog lists these under 'Check these models'. If one applies, make the report again."
)


def account_for(changes: list[Change], subject: Subject, found: Verification) -> None:
    """What a corrected convention accounts for is a note, unless it changes the verdict."""
    report = subject.report
    if min_cell := subject.as_written.spec.document.min_cell:
        changes = [change for change in changes if not numbers.is_withheld(change, min_cell)]
    runs = conventions.Runs(subject.stored, report.results, subject.loaded.spec, report.study)
    reasons = conventions.explain(runs, changes)
    if runs.stored.verdict != runs.fresh.verdict:
        decisive = conventions.verdict_reasons(runs, changes, reasons)
        found.differences.append(other_verdict(runs.stored, runs.fresh, decisive))
    for model, why in conventions.other_models(runs).items():
        found.differences.append(
            f"model {model}: it would now have other terms, so its numbers could not be confirmed. That is because of "
            f"a convention corrected since version {VERSION}: {why}. Make the report again."
        )
    explained: dict[str, list[Change]] = {}
    for change, reason in zip(changes, reasons, strict=True):
        if reason:
            explained.setdefault(reason, []).append(change)
        else:
            found.differences.append(str(change))
    unexplained = [change for change, reason in zip(changes, reasons, strict=True) if reason is None]
    if any(change.concerns(*_FROM_READING) for change in unexplained):
        found.notes.append(_MISREAD)
    for reason, own in explained.items():
        tables = join(dict.fromkeys(change.table for change in own))
        found.explained.append(
            f"A convention was corrected since version {VERSION}: {reason}. That is why "
            f"{Formats().counted(len(own), 'value')} in {tables} could not be confirmed, such as {own[0]}."
        )


def check_event(subject: Subject, frame: Any, found: Verification) -> None:
    """The numbers were checked for the event that the report modelled. Today the spec may mean the other one."""
    label = event_by_position(subject.as_written.spec, subject.stored)
    if label is None:
        return
    spec = subject.loaded.spec.model_copy(update={"outcome": subject.as_written.spec.outcome})
    reason = f"an event of 1 or true is now read by its meaning, and the report modelled '{label}'"
    try:
        today = Report(replace(subject.loaded, spec=spec), frame).results
    except RefusedError as refusal:
        found.notes.append(f"Version {VERSION} accepted what would now be refused: {refusal}")
        return
    if today[OutcomeDefinition][0].event != label:
        found.explained.append(f"A convention was corrected since version {VERSION}: {reason}. Make the report again.")
        if today.verdict != subject.stored.verdict:
            found.differences.append(other_verdict(subject.stored, today, [reason]))

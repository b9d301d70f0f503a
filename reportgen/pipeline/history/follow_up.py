"""Follow warnings and failures from run to run. One is closed only by a run that assessed the same thing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reportgen.pipeline.history.reassessed import has_enough_events, looked_into
from reportgen.results.acceptance import current_subject
from reportgen.results.findings import FINDING_KEY
from reportgen.results.metrics import own_link
from reportgen.results.results import Results, shown_status
from reportgen.results.tables.history import NOT_REASSESSED
from reportgen.results.untyped import OldRow, OldRows
from reportgen.study.options import CROSS_VALIDATED, MAIN

_OPEN = ("warn", "fail")
_SOME_GROUP = "(some group)"
_Topic = tuple[str, str | None, str | None]


@dataclass(frozen=True)
class _Raised:
    """An open finding, with the last run that assessed it."""

    finding: OldRow
    run: Results

    def row(self, change: str) -> OldRow:
        return {
            "change": change,
            **{key: self.finding.get(key) for key in (*FINDING_KEY, "message")},
            "status": shown_status(self.finding),
            "period": self.run.provenance.get("period"),
        }


def _recuts_groups(run: Results) -> bool:
    """Whether its grades are its own deciles, which are not those of any other run."""
    return any(not row["scale"] and row.get("source") != "baseline" for row in run["rating_scale"])


def _topic(finding: OldRow, *, recut: bool) -> _Topic:
    """What a finding is about, apart from its sample."""
    rule, model, subject = finding["rule"], finding.get("model"), finding.get("subject")
    if rule == "psi_moderate":
        rule = "psi"
    if rule == "acceptance":
        subject = current_subject(str(subject))
        if graded := re.fullmatch(r"(p_\w+) (?:grade|group) (.*)", subject):
            subject = f"{graded[1]} {_SOME_GROUP if recut else graded[2]}"
    if rule == "grade_underestimated" and recut and subject != "(all)":
        subject = _SOME_GROUP
    return rule, model, subject


def _raised_in(run: Results) -> list[_Raised]:
    """The worst finding for each thing that can be followed."""
    recut = _recuts_groups(run)
    worst: dict[tuple[_Topic, str | None], _Raised] = {}
    for finding in run.findings:
        if finding["status"] in _OPEN:
            worst.setdefault((_topic(finding, recut=recut), finding.get("sample")), _Raised(finding, run))
    return list(worst.values())


def _samples(raised: _Raised, now: Results) -> Iterator[str | None]:
    """The finding's own sample, and then a new one that has taken its place under review."""
    sample = raised.finding.get("sample")
    yield sample
    known = (None, sample, MAIN, CROSS_VALIDATED, *own_link(raised.run, "evaluations").column("sample"))
    if sample is not None and sample == raised.run.headline and now.headline not in known:
        yield now.headline


def _has_no_value(finding: OldRow) -> bool:
    return shown_status(finding) == "not_assessed"


def _revisit(raised: _Raised, now: Results) -> tuple[str | None, OldRows]:
    """What became of a finding, or None if it stands as it was; and the findings of `now` that continue it."""
    finding = raised.finding
    recut = _recuts_groups(raised.run) or _recuts_groups(now)
    topic = _topic(finding, recut=recut)
    without_value = OldRows()
    for sample in _samples(raised, now):
        twins = OldRows(row for row in now.findings.where(sample=sample) if _topic(row, recut=recut) == topic)
        if twins and all(map(_has_no_value, twins)) and not _has_no_value(finding):
            without_value += twins
        elif still_open := OldRows(row for row in twins if row["status"] in _OPEN):
            same_status = shown_status(still_open[0]) == shown_status(finding)
            return None if same_status else "changed", still_open
        elif has_enough_events(finding["rule"], sample, now) and (
            twins or looked_into(finding | {"sample": sample}, now, any_group=recut)
        ):
            return "closed", OldRows()
    return NOT_REASSESSED, without_value


def _step(earlier: Sequence[_Raised], now: Results) -> tuple[list[OldRow], list[_Raised]]:
    """The changes that a run brings, and what is open after it."""
    outcomes = [(raised, *_revisit(raised, now)) for raised in earlier]
    continued = {id(row): change for _, change, rows in outcomes for row in rows}
    current = [(raised, continued.get(id(raised.finding), "opened")) for raised in _raised_in(now)]
    current = [(raised, change) for raised, change in current if change != NOT_REASSESSED]
    closed = [raised for raised, change, _ in outcomes if change == "closed"]
    waiting = [raised for raised, change, _ in outcomes if change == NOT_REASSESSED]
    changes = [
        *(raised.row(change) for raised, change in current if change),
        *(raised.row("closed") for raised in closed),
        *(raised.row(NOT_REASSESSED) for raised in waiting),
    ]
    return changes, [*(raised for raised, _ in current), *waiting]


def finding_changes(runs: Sequence[Results]) -> list[OldRow]:
    """What the last run opened, changed, closed or did not reassess. The runs come oldest first."""
    changes: list[OldRow] = []
    still_open: list[_Raised] = []
    for run in runs:
        changes, still_open = _step(still_open, run)
    return changes

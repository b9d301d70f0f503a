"""A sample's rows, with every dropped row counted under its reason."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, SpecKey, listed
from reportgen.frame import Frame
from reportgen.sampling.design import Sampling
from reportgen.study.outcomes import Outcome

Reason = Literal[
    "source",
    "empty",
    "filter",
    "condition",
    "sample",
    "no_weight",
    "no_sampling_weight",
    "defaulted",
    "missing",
    "unseen",
]
_IN_A_MESSAGE = {
    "empty": "No value in any column that is used",
    "filter": "Outside the condition {}",
    "condition": "Unknown whether {}",
    "sample": "Set aside as the sample ‘{}’",
    "no_weight": "No or zero frequency in {}",
    "no_sampling_weight": "No or zero sampling weight in {}",
    "defaulted": "Already in default, with a PD of 1",
    "missing": "Missing {}",
    "unseen": "Unknown to the model: {}",
}


@dataclass(frozen=True)
class FlowEntry:
    """Rows that are `unseen` by the outcome's quantile, and not by the model, have no `subject`."""

    reason: Reason
    subject: str
    records: int
    people: float
    with_outcome: float
    events: float
    levels: tuple[str, ...] = ()  # of the subject, which the model never saw

    @property
    def description(self) -> str:
        return f"{self.subject}: {listed(self.levels)}" if self.levels else self.subject

    @property
    def why(self) -> str:
        """The reason for dropping the rows, as a refusal or a check gives it."""
        if self.reason == "unseen" and not self.subject:
            return "In a stratum or level without a quantile"
        return _IN_A_MESSAGE[self.reason].format(self.description)


@dataclass(frozen=True)
class Sample:
    """`outcome` is None where no row has one yet. `eligible` holds the rows before those with gaps were dropped.

    In a sample `of_counts`, a row of the file can be here twice: once for its events, and once for its non-events.
    """

    name: str
    frame: Frame
    sampling: Sampling
    outcome: Outcome | None = None
    flow: tuple[FlowEntry, ...] = ()
    eligible: "Sample | None" = None
    of_counts: bool = False

    @property
    def y(self) -> Array | None:
        return None if self.outcome is None else self.outcome.y

    @property
    def people(self) -> Array:
        return self.sampling.people

    @property
    def n_people(self) -> float:
        return self.sampling.n_people

    @property
    def n_events(self) -> float:
        return np.nan if self.y is None else float(self.people @ self.y)

    @property
    def n_rarer_outcome(self) -> float:
        """The number of events or of non-events, whichever is smaller."""
        return min(self.n_events, self.n_people - self.n_events)

    def _n_records(self, people: Array) -> int:
        """Counts are taken as the same people one to a record."""
        return int(np.maximum(people, 1).sum()) if self.of_counts else len(people)

    @property
    def n_records(self) -> int:
        return self._n_records(self.people)

    @property
    def places(self) -> Array:
        """A number for each row that rises through the file."""
        numbers = self.frame.row_number(np.arange(self.frame.size))
        return numbers if self.y is None or not self.of_counts else 2 * numbers + (self.y == 0)

    def take(self, rows: Array) -> "Sample":
        if rows.dtype == bool and rows.all():
            return self
        outcome = None if self.outcome is None else self.outcome.take(rows)
        return replace(self, frame=self.frame.take(rows), sampling=self.sampling.take(rows), outcome=outcome)

    def with_people(self, people: Array) -> "Sample":
        """The rows that still have any."""
        return replace(self, sampling=self.sampling.with_people(people)).take(people > 0)

    def _step(self, reason: Reason, subject: str, people: Array, records: int) -> FlowEntry:
        if self.y is None:
            return FlowEntry(reason, subject, records, float(people.sum()), with_outcome=0, events=0)
        with_outcome = float(people[~np.isnan(self.y)].sum())
        return FlowEntry(reason, subject, records, float(people.sum()), with_outcome, float(people[self.y == 1].sum()))

    def start(self, name: str, subject: str) -> "Sample":
        return replace(self, name=name, flow=(self._step("source", subject, self.people, self.n_records),))

    def drop(self, rows: Array, reason: Reason, subject: str = "") -> "Sample":
        if not rows.any():
            return self
        step = self._step(reason, subject, self.people * rows, self._n_records(self.people[rows]))
        return replace(self, flow=(*self.flow, step)).take(~rows)

    def drop_each(self, rows_by_subject: dict[str, Array], reason: Reason) -> "Sample":
        """A row is counted under the first subject that applies."""
        sample = self
        is_left = np.ones(self.frame.size, dtype=bool)
        for subject, rows in rows_by_subject.items():
            sample = sample.drop(rows[is_left], reason, subject)
            is_left &= ~rows
        return sample

    def drop_unseen(self, unseen: Mapping[str, tuple[Array, tuple[str, ...]]]) -> "Sample":
        """For each variable, the rows with a level that a model never saw, and those levels."""
        left = self.drop_each({variable: rows for variable, (rows, _) in unseen.items()}, "unseen")
        steps = [replace(step, levels=unseen[step.subject][1]) for step in left.flow[len(self.flow) :]]
        return replace(left, flow=(*self.flow, *steps)) if steps else self

    def set_aside(self, people: Array, name: str) -> "Sample":
        """Without so many people of each row, who go to another sample."""
        step = self._step("sample", name, people, self._n_records(people[people > 0]))
        return replace(self, flow=(*self.flow, step)).with_people(self.people - people)

    def require_rows(self, key: SpecKey) -> "Sample":
        if self.frame.size:
            return self
        source, *steps = self.flow
        sentences = [f"No rows are left in the sample '{self.name}', of {source.records:,}."]
        sentences += [f"{step.why}: {step.records:,}." for step in steps]
        raise RefusedError(" ".join(sentences), key)

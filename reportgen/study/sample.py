"""A sample's rows, with every dropped row counted under its reason."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, SpecKey
from reportgen.frame import Frame

Reason = Literal["source", "empty", "filter", "condition", "sample", "no_weight", "defaulted", "missing", "unseen"]
REASONS = {
    "empty": "No value in any column that is used",
    "filter": "Outside the condition {}",
    "condition": "Unknown whether {}",
    "sample": "Set aside as the sample ‘{}’",
    "no_weight": "No or zero frequency in {}",
    "defaulted": "Already in default, with a PD of 1",
    "missing": "Missing {}",
    "unseen": "Unknown to the model: {}",
    "analysed": "Analysed",
}


@dataclass(frozen=True)
class Step:
    reason: Reason
    subject: str
    records: int
    rows: float  # records times their weights
    with_outcome: float
    events: float


@dataclass(frozen=True)
class Sample:
    """`y` is None where no row has an outcome yet. `eligible` holds the rows before those with gaps were dropped.

    In a sample `of_counts`, a row of the file can be here twice: once for its events, and once for its non-events.
    """

    name: str
    frame: Frame
    weights: Array
    y: Array | None = None
    inflation: float = 1
    flow: tuple[Step, ...] = ()
    eligible: "Sample | None" = None
    clusters: Array | None = field(default=None, repr=False)
    of_counts: bool = False

    def records(self, rows: Array | None = None) -> int:
        """The file's records among some rows, or all. Counts are taken as the same people one to a record."""
        weights = self.weights if rows is None else self.weights[rows]
        return int(np.maximum(weights, 1).sum()) if self.of_counts else len(weights)

    @property
    def places(self) -> Array:
        """A number for each row that rises through the file."""
        numbers = self.frame.row_number(np.arange(self.frame.size))
        return numbers if self.y is None or not self.of_counts else 2 * numbers + (self.y == 0)

    @property
    def total(self) -> float:
        return float(self.weights.sum())

    @property
    def rarer_outcome(self) -> float:
        """The number of events or of non-events, whichever is smaller."""
        assert self.y is not None
        events = float(self.weights @ self.y)
        return min(events, self.total - events)

    def take(self, rows: Array) -> "Sample":
        if rows.dtype == bool and rows.all():
            return self
        y, clusters = (None if values is None else values[rows] for values in (self.y, self.clusters))
        return replace(self, frame=self.frame.take(rows), weights=self.weights[rows], y=y, clusters=clusters)

    def counted(self, weights: Array, reason: Reason, subject: str) -> "Sample":
        y = np.full(len(weights), np.nan) if self.y is None else self.y
        sums = (float(weights.sum()), float(weights[~np.isnan(y)].sum()), float(weights[y == 1].sum()))
        step = Step(reason, subject, replace(self, weights=weights).records(weights > 0), *sums)
        return replace(self, flow=(*self.flow, step))

    def drop(self, rows: Array, reason: Reason, subject: str = "") -> "Sample":
        if not rows.any():
            return self
        counted = self.counted(self.weights * rows, reason, subject)
        flow = (*self.flow, replace(counted.flow[-1], records=self.records(rows)))
        return replace(self, flow=flow).take(~rows)

    def start(self, name: str, subject: str) -> "Sample":
        step = replace(self.counted(self.weights, "source", subject).flow[-1], records=self.records())
        return replace(self, name=name, flow=(step,))

    def require_rows(self, key: SpecKey) -> "Sample":
        if self.frame.size == 0:
            steps = "".join(
                f" {REASONS[step.reason].format(step.subject)}: {step.records:,}." for step in self.flow[1:]
            )
            raise RefusedError(
                f"No rows are left in the sample '{self.name}', of {self.flow[0].records:,}.{steps}", key
            )
        return self

"""What was observed of each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

from reportgen.arrays import Array
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.measures import MEASURES
from reportgen.evaluation.measures.auc import AUC
from reportgen.evaluation.measures.brier import BRIER
from reportgen.evaluation.measures.calibration_line import CALIBRATION_SLOPE
from reportgen.evaluation.scored import Scored
from reportgen.sampling.design import Sampling


class Outcome(Protocol):
    @property
    def y(self) -> Array:
        """1 where the event is known to have happened, 0 where it has not, and NaN where the row has no outcome.

        People are counted by it, and folds and holdouts are balanced on it.
        """

    @property
    def measures(self) -> Sequence[Measure]:
        """All that are reported of risks for such an outcome."""

    @property
    def headline_measures(self) -> Sequence[Measure]:
        """Those that the bootstrap corrects for optimism."""

    def take(self, rows: Array) -> Self: ...

    def score(self, risks: Array, sampling: Sampling) -> Scored:
        """Some risks against this outcome, in the form that its measures take."""


@dataclass(frozen=True)
class Binary:
    y: Array
    measures: ClassVar[Sequence[Measure]] = MEASURES
    headline_measures: ClassVar[Sequence[Measure]] = (AUC, CALIBRATION_SLOPE, BRIER)

    def take(self, rows: Array) -> Self:
        return type(self)(self.y[rows])

    def score(self, risks: Array, sampling: Sampling) -> Scored:
        return Scored.of(self.y, risks, sampling)

"""What the rest of the product asks of a model, whatever kind it is."""

from dataclasses import dataclass
from typing import Protocol

from reportgen.arrays import Array
from reportgen.frame import Frame
from reportgen.sampling.design import Sampling
from reportgen.stats.regression import Status


class Predictor(Protocol):
    """Turns rows into risks."""

    @property
    def inputs(self) -> list[str]:
        """The columns that it is known to depend on."""

    @property
    def gives_risks(self) -> bool:
        """Or else points, which only rank."""

    def risks(self, frame: Frame) -> Array:
        """One for each row, and NaN where there is none. Points are signed so that more is riskier."""


@dataclass(frozen=True)
class Refit:
    """What was learnt from a fold or a resample. `risks` are of the rows that were asked for."""

    risks: Array
    status: Status
    terms: frozenset[int] = frozenset()  # those that it chose to use
    is_made: bool = True  # or else there was nothing to learn from
    slope_is_one: bool = False  # on the rows that it learnt from, by its equations


class Learner(Protocol):
    """Learns from some of its rows and gives risks for others, as often as folds and resamples ask."""

    @property
    def y(self) -> Array: ...

    @property
    def sampling(self) -> Sampling: ...

    @property
    def n_distinct_rows(self) -> int:
        """What one refit costs."""

    def refit(self, people: Array, stream: tuple[int, ...], rows: Array | None, *, is_resample: bool) -> Refit:
        """Learn from so many people of each row, and score some `rows`, or all. `stream` seeds any random choice."""

    def unseen(self, training: Array, scored: Array) -> float:
        """How many of the scored people have a level that none of the training people has."""

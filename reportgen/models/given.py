"""Models that are known only by a column of their risks or points."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.frame import Column, Frame


def _numbers(frame: Frame, name: str) -> Column:
    """A source without the column has no value in any row."""
    if name not in frame:
        return Column(np.full(frame.size, np.nan))
    column = frame[name]
    if column.kind == "category":
        raise RefusedError(f"Column '{name}' must hold numbers, and holds text such as '{column.levels[0]}'.")
    return column


def _require(is_valid: Array, name: str, column: Column, frame: Frame) -> None:
    if (bad := np.flatnonzero(~is_valid & ~column.blank)).size:
        raise RefusedError(_unusable(name, column.values[bad[0]], frame.row_number(bad)[0]))


def _unusable(name: str, value: float, row: int) -> str:
    if np.isnan(value):
        return (
            f"Column '{name}' is undefined in data row {row}, as 0/0 or the log of a negative number is. Correct the "
            "calculation, or leave such rows out with data.filter."
        )
    if np.isinf(value):
        return (
            f"Column '{name}' is infinite in data row {row}, and a risk lies between 0 and 1. If it holds log odds or "
            "weights of evidence, give it as model.score."
        )
    return (
        f"Column '{name}' is {value:g} in data row {row}, which is no risk between 0 and 1. Derive a column that "
        "divides percentages by 100, or give points as model.score."
    )


@dataclass(frozen=True)
class GivenRisks:
    column: str
    gives_risks: ClassVar[bool] = True

    @property
    def inputs(self) -> list[str]:
        return []

    def risks(self, frame: Frame) -> Array:
        column = _numbers(frame, self.column)
        _require((column.values >= 0) & (column.values <= 1), self.column, column, frame)
        return column.values


@dataclass(frozen=True)
class GivenScore:
    column: str
    higher_is_safer: bool
    gives_risks: ClassVar[bool] = False

    @property
    def inputs(self) -> list[str]:
        return []

    def risks(self, frame: Frame) -> Array:
        column = _numbers(frame, self.column)
        _require(~column.missing, self.column, column, frame)
        return -column.values if self.higher_is_safer else column.values

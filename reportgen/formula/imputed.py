"""Columns that remember which of their values were imputed, so that is.na() can still tell."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import Column

MISSING_LEVEL = "(missing)"


@dataclass(frozen=True)
class ImputedColumn(Column):
    """In a category the imputed rows are those of the level for gaps. Among numbers, `imputed` marks them."""

    imputed: Array | None = None

    def __post_init__(self) -> None:
        if self.imputed is not None and len(self.imputed) != len(self.values):
            object.__setattr__(self, "imputed", None)  # other rows, such as a typical one, whose values are known

    def take(self, rows: Array) -> Column:
        taken = super().take(rows)
        assert isinstance(taken, ImputedColumn)
        return replace(taken, imputed=None if self.imputed is None else self.imputed[rows])


def remembering(filled: Column, gaps: Array) -> Column:
    return ImputedColumn(**{**vars(filled), "imputed": gaps})


def before_imputing(column: Column) -> Column:
    if not isinstance(column, ImputedColumn):
        return column
    if column.kind == "category":
        return column.with_levels([level for level in column.levels if level != MISSING_LEVEL])
    if column.imputed is None:
        return column
    return replace(column, values=np.where(column.imputed, np.nan, column.values))

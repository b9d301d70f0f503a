"""What a table's rows look like, so that one can be told from a title, a total or a line of a note."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

TextRow = Sequence[str]

_FIGURE = re.compile(r"\S*\d\S*( \S*\d\S*)*")  # a number, a date or a numbered code
_FEW_VALUES = 12
_MOSTLY = 0.6


@dataclass(frozen=True)
class _Usual:
    """The cells that are usual in one column."""

    counts: Counter[str]
    has_few_values: bool
    has_figures: bool

    @classmethod
    def of(cls, cells: Sequence[str]) -> "_Usual":
        counts = Counter(cells)
        filled = [cell for cell in cells if cell]
        figures = sum(map(is_figure, filled))
        covered = sum(count for cell, count in counts.items() if cell and count > 1)
        return cls(
            counts,
            has_few_values=len(counts) <= _FEW_VALUES and covered > _MOSTLY * len(filled),
            has_figures=figures > _MOSTLY * len(filled),
        )

    def admits(self, cell: str) -> bool | None:
        """None for free text, where any cell is usual. A new figure is usual too, since the rows may be sorted."""
        if self.counts[cell] > 1 and (self.has_few_values or self.has_figures):
            return True
        if self.has_figures:
            return is_figure(cell)
        return False if self.has_few_values else None


def is_figure(cell: str) -> bool:
    return _FIGURE.fullmatch(cell) is not None


class RowShape:
    """Learnt from the first rows of a table."""

    def __init__(self, rows: Sequence[TextRow], width: int) -> None:
        self.width = width
        whole = [row for row in rows if len(row) == width and any(row)]
        self._columns = [_Usual.of([row[i] for row in whole]) for i in range(width)]

    def agreement(self, row: TextRow) -> list[bool | None]:
        """For each cell, whether it is usual in its column."""
        return [column.admits(cell) for column, cell in zip(self._columns, row, strict=False)]

    def resembles(self, row: TextRow, *, ignoring: Collection[int] = ()) -> bool:
        if len(row) != self.width:
            return False
        votes = [vote for i, vote in enumerate(self.agreement(row)) if vote is not None and i not in ignoring]
        return not votes or sum(votes) > len(votes) / 2

    def is_word_among_figures(self, column: int, cell: str) -> bool:
        return column < self.width and self._columns[column].has_figures and not is_figure(cell)

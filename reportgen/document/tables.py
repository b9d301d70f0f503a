"""A table of the document, built column by column from rows of any type."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from reportgen.document import words
from reportgen.document.blocks import Cell, Table
from reportgen.formats import is_absent

R = TypeVar("R")


def _parts(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def _size(value: Any) -> float:
    return max((abs(part) for part in _parts(value) if not is_absent(part)), default=0)


def _with_suitable_decimals(values: Sequence[Any]) -> list[Cell]:
    """The lower quartile of the sizes keeps three digits. A value too small for those decimals keeps two."""
    sizes = sorted(size for size in map(_size, values) if size)
    typical = sizes[len(sizes) // 4] if sizes else 1
    decimals = min(max(2 - math.floor(math.log10(typical)), 0), 4)
    return [Cell(value, "s2" if 0 < _size(value) < 10 ** (1 - decimals) else f"f{decimals}") for value in values]


def _is_empty(cells: Sequence[Cell]) -> bool:
    return all(is_absent(part) for cell in cells for part in _parts(cell.value))


def _lacks_a_number(cell: Cell) -> bool:
    return any(isinstance(part, float) and is_absent(part) for part in _parts(cell.value))


class TableBuilder(Generic[R]):
    """Only the first `most` rows are shown. A row whose `withheld` is true explains its gaps in the note."""

    def __init__(self, rows: Iterable[R], *, most: int | None = None) -> None:
        self._all_rows = list(rows)
        self.rows = self._all_rows[:most]
        self._columns: list[tuple[str, list[Cell]]] = []

    def add(self, header: str, *values: Callable[[R], Any], style: str = "text") -> None:
        """Two `values` are an interval, and three an estimate with its interval. A value may be a whole Cell.

        The style `auto` suits the decimals to the column.
        """
        if len(values) == 1:
            found = [values[0](row) for row in self.rows]
        else:
            found = [tuple(value(row) for value in values) for row in self.rows]
        if style == "auto":
            cells = _with_suitable_decimals(found)
        else:
            cells = [value if isinstance(value, Cell) else Cell(value, style) for value in found]
        self._columns.append((header, cells))

    def _shows_withheld_values(self) -> bool:
        """What was withheld from a row may be in none of the table's columns."""
        withheld = [place for place, row in enumerate(self.rows) if getattr(row, "withheld", False)]
        return any(_lacks_a_number(cells[place]) for _, cells in self._columns for place in withheld)

    def _whole_note(self, own: str) -> str:
        sentences = [own]
        if len(self.rows) < len(self._all_rows):
            sentences.insert(0, words.render(words.COMMON, "first_rows", shown=len(self.rows), of=len(self._all_rows)))
        if self._shows_withheld_values():
            sentences.append(words.render(words.COMMON, "values_withheld"))
        return " ".join(filter(None, sentences))

    def build(
        self, caption: str, *, group: Callable[[R], str] | None = None, note: str = "", bulk: bool = False
    ) -> Table:
        """A column without any value is left out, and so is the heading of an only group."""
        columns = [(header, cells) for header, cells in self._columns if not _is_empty(cells)]
        headings = [group(row) if group else "" for row in self.rows]
        has_groups = len(set(headings)) > 1
        body: list[Sequence[Cell] | str] = []
        if len(columns) > 1:
            for place, heading in enumerate(headings):
                if has_groups and (place == 0 or heading != headings[place - 1]):
                    body.append(heading)
                body.append([cells[place] for _, cells in columns])
        return Table(caption, [header for header, _ in columns], body, self._whole_note(note), bulk)

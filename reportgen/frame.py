"""Typed columns: what readers produce and formulas consume."""

import datetime
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, suggest

Kind = Literal["number", "logical", "date", "category"]
EPOCH = datetime.date(1970, 1, 1)


def number_text(value: float, scipen: int = 0) -> str:
    """A number as R writes it in a level or a term. `scipen` is R's penalty on scientific notation."""
    if value == 0:
        return "0"
    plain = np.format_float_positional(value, precision=15, fractional=False, trim="-")
    scientific = np.format_float_scientific(value, precision=14, trim="-", exp_digits=2)
    return plain if len(plain) <= len(scientific) + scipen else scientific


def fold(text: str) -> str:
    """The form in which names and levels are matched when they do not match exactly."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())


def alphabetical(text: str) -> tuple[str, str]:
    """A sort key that ignores case and accents, whatever the locale."""
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(c for c in letters if not unicodedata.combining(c)), text.swapcase()


def match(wanted: Iterable[str], available: Sequence[str]) -> Array:
    """Each wanted text's position: the exact one, else the only one of the same folded form or number, else -1."""
    exact = {text: i for i, text in enumerate(available)}
    loose: dict[str | float, int] = {}
    for i, text in enumerate(available):
        loose[_loosely(text)] = -1 if _loosely(text) in loose else i
    return np.array([exact.get(text, loose.get(_loosely(text), -1)) for text in wanted], dtype=np.int32)


def _loosely(text: str) -> str | float:
    try:
        return float(text) if text[-1:].isdigit() and "_" not in text else fold(text)
    except ValueError:
        return fold(text)


@dataclass(frozen=True)
class Column:
    """Floats with NaN for missing (dates count days from 1970), or positions in `levels` with -1 for missing."""

    values: Array
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    codes: tuple[float, ...] | None = None  # the number behind each level, where the file has one
    label: str | None = None
    undefined: Array | None = None  # missing because a calculation failed, and not because a cell was empty
    value_labels: Mapping[float, str] = field(default_factory=dict)
    order_in_doubt: bool = False  # the levels may be in the author's order, or only in that of their first rows

    @property
    def missing(self) -> Array:
        gaps: Array = self.values < 0 if self.kind == "category" else np.isnan(self.values)
        return gaps

    @property
    def blank(self) -> Array:
        return self.missing if self.undefined is None else self.missing & ~self.undefined

    def take(self, rows: Array) -> "Column":
        undefined = None if self.undefined is None else self.undefined[rows]
        return replace(self, values=self.values[rows], undefined=undefined)

    def text(self, value: float) -> str:
        if self.kind == "category":
            return self.levels[int(value)]
        if self.kind == "date":
            return str(np.datetime64(int(np.floor(value)), "D"))
        if self.kind == "logical":
            return "TRUE" if value else "FALSE"
        return str(int(value)) if abs(value) < 2**63 and value == int(value) else number_text(value)

    def as_category(self) -> "Column":
        if self.kind == "category":
            return self
        present = ~self.missing
        values = self.values[present]
        values = np.floor(values) if self.kind == "date" else values
        distinct = np.unique(values)
        indices = np.full(len(self.values), -1, dtype=np.int32)
        indices[present] = np.searchsorted(distinct, values)
        codes = tuple(distinct.tolist())
        levels = tuple(self.value_labels.get(code) or self.text(code) for code in codes)
        return replace(self, values=indices, kind="category", levels=levels, codes=codes, value_labels={})

    def with_levels(self, levels: Sequence[str]) -> "Column":
        """The same category over other levels. Rows whose level is not among them become missing."""
        positions = match(self.levels, levels)
        codes = None
        if self.codes is not None:
            own = dict(zip(positions.tolist(), self.codes, strict=True))
            codes = tuple(own.get(i, np.nan) for i in range(len(levels)))
        values = np.append(positions, np.int32(-1))[self.values]
        return replace(self, values=values, levels=tuple(levels), codes=codes)

    def counts(self, weights: Array | None = None) -> Array:
        """Rows in each level of a category."""
        return np.bincount(self.values + 1, weights, len(self.levels) + 1)[1:]

    def used_levels(self, weights: Array | None = None) -> tuple[str, ...]:
        return tuple(level for level, count in zip(self.levels, self.counts(weights), strict=True) if count)


class Frame(Mapping[str, Column]):
    """Columns of equal length. A subset shares its parent's memory and gathers a column when it is asked for."""

    def __init__(
        self, columns: Mapping[str, Column], size: int, rows: Array | None = None, origin: Array | None = None
    ) -> None:
        self._columns = columns
        self._rows = rows
        self.size = size
        self._origin = origin  # where the columns' rows stand in the file, if they are not all of it

    def __getitem__(self, name: str) -> Column:
        if name not in self._columns:
            raise RefusedError(f"There is no column '{name}'. {suggest(name, self._columns)}")
        column = self._columns[name]
        return column if self._rows is None else column.take(self._rows)

    def __contains__(self, name: object) -> bool:
        return name in self._columns

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def take(self, rows: Array) -> "Frame":
        if rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)
        return Frame(self._columns, len(rows), rows if self._rows is None else self._rows[rows], self._origin)

    def with_columns(self, columns: Mapping[str, Column]) -> "Frame":
        if not columns:
            return self
        origin = self._origin if self._rows is None else self.row_number(np.arange(self.size)) - 1
        return Frame({name: columns.get(name) or self[name] for name in [*self, *columns]}, self.size, None, origin)

    def only(self, names: Iterable[str]) -> "Frame":
        return Frame({name: self._columns[name] for name in names if name in self}, self.size, self._rows, self._origin)

    def row_number(self, rows: Array) -> Array:
        """Where rows stand among the file's data rows, from 1."""
        rows = rows if self._rows is None else self._rows[rows]
        return (rows if self._origin is None else self._origin[rows]) + 1

"""The rows of one table, and the ways in which they are picked, grouped and ordered."""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from reportgen.formats import is_absent

R = TypeVar("R")
T = TypeVar("T")
H = TypeVar("H", bound=Hashable)
_ANY: Any = object()


class Rows(list[R]):
    """Where a method takes a function of a row, a column such as `Grade.too_low` serves, as does `Grade.rows == 0`."""

    def where(self, *conditions: Callable[[R], object]) -> "Rows[R]":
        return Rows(row for row in self if all(condition(row) for condition in conditions))

    def without(self, condition: Callable[[R], object]) -> "Rows[R]":
        return Rows(row for row in self if not condition(row))

    def of(self, *, model: str | None = _ANY, sample: str | None = _ANY) -> "Rows[R]":
        """Short for the two conditions that most tables share."""
        rows = self
        if model is not _ANY:
            rows = Rows(row for row in rows if row.model == model)  # type: ignore[attr-defined]
        if sample is not _ANY:
            rows = Rows(row for row in rows if row.sample == sample)  # type: ignore[attr-defined]
        return rows

    def having(self, column: Callable[[R], object]) -> "Rows[R]":
        """The rows whose value is neither undefined nor withheld."""
        return Rows(row for row in self if not is_absent(column(row)))

    def first(self, *conditions: Callable[[R], object]) -> R | None:
        return next(iter(self.where(*conditions)), None)

    def column(self, column: Callable[[R], T]) -> list[T]:
        return [column(row) for row in self]

    def distinct(self, column: Callable[[R], H]) -> list[H]:
        return list(dict.fromkeys(self.column(column)))

    def by(self, column: Callable[[R], H]) -> dict[H, "Rows[R]"]:
        groups: dict[H, Rows[R]] = {}
        for row in self:
            groups.setdefault(column(row), Rows()).append(row)
        return groups

    def capped(self, column: Callable[[R], Hashable], most: int) -> tuple["Rows[R]", "Rows[R]"]:
        """The first few rows of each value of a column, and the rest."""
        seen: Counter[Hashable] = Counter()
        first_few: Rows[R] = Rows()
        rest: Rows[R] = Rows()
        for row in self:
            seen[column(row)] += 1
            if seen[column(row)] <= most:
                first_few.append(row)
            else:
                rest.append(row)
        return first_few, rest

    def ordered(self, column: Callable[[R], Any], *, descending: bool = False) -> "Rows[R]":
        """Rows without a value come last."""
        known = sorted(self.having(column), key=column, reverse=descending)
        return Rows([*known, *(row for row in self if is_absent(column(row)))])

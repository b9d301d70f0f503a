"""Rows that are read by the names of their columns, for the code that has no typed tables yet."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from reportgen.results.rows import Rows

OldRow = dict[str, Any]

if TYPE_CHECKING:
    OldRows = Any
else:
    OldRows = Rows


def from_columns(**columns: Iterable[Any]) -> list[OldRow]:
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

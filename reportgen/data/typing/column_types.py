"""Give each column that was read its type."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from reportgen.data.notes import Note
from reportgen.data.options import ColumnRules, Source
from reportgen.data.reading import Cells, Reading
from reportgen.data.typing.times import FIRST_DAY, LAST_DAY
from reportgen.errors import RefusedError
from reportgen.frame import Column


def _with_finite_dates(name: str, column: Column, notes: list[Note]) -> Column:
    """An open end becomes the date that stands for one in other files, so that it has a year and can be shown."""
    if column.kind != "date":
        return column
    n_infinite = int(np.isinf(column.values).sum())
    if not n_infinite:
        return column
    notes.append(Note(name, "infinite_dates", cells=n_infinite))
    return replace(column, values=np.nan_to_num(column.values, nan=np.nan, posinf=LAST_DAY, neginf=FIRST_DAY))


def typed_columns(
    reading: Reading, source: Source, rules: ColumnRules, codes: Collection[str]
) -> dict[str, Column | RefusedError]:
    """Every column, or the reason that it cannot be read. `codes` are columns that only name things."""
    from_text: dict[str, Column | RefusedError] = {}
    if any(isinstance(column, Cells) for column in reading.columns.values()):
        from reportgen.data.typing.text_columns import typed_texts  # it imports Arrow

        from_text = typed_texts(reading, source, rules, codes)
    typed: dict[str, Column | RefusedError] = {}
    for name, column in reading.columns.items():
        if isinstance(column, Column):
            typed[name] = _with_finite_dates(name, column, reading.notes)
        elif isinstance(column, RefusedError):
            typed[name] = column
        else:
            typed[name] = from_text[name]
    return typed

"""Take numbers out of a row. Its words and its yes-or-no conclusions stay."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from reportgen.arrays import Array
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Public, ResultColumn, Row, plain
from reportgen.results.tables.shapes import Drawn, OfEvaluation, Tally

R = TypeVar("R", bound=Row)
D = TypeVar("D", bound=Drawn)
E = TypeVar("E", bound=OfEvaluation)

# Documents tell it from an undefined number by its identity.
WITHHELD = float("nan")


def hide(row: R, *columns: ResultColumn[R, Any]) -> None:
    """An optional column that the row was not given stays out of it."""
    for column in columns:
        if column.is_given(row):
            column.put(row, WITHHELD)
    row.withheld = True


def _is_number(value: object) -> bool:
    value = plain(value)
    return isinstance(value, int | float) and not isinstance(value, bool)


def hide_all(row: Row) -> None:
    """Every number, but for those that say which row is meant or tell nothing of the people."""
    of_people = [column for column in row.table_columns.values() if column.mark not in (Key, Public)]
    hide(row, *(column for column in of_people if _is_number(column(row))))


def remove(table: Rows[R], condition: Callable[[R], object]) -> None:
    """Take rows out of a whole table. They are blanked too, because a finding or a criterion may point to them."""
    gone = table.where(condition)
    table[:] = table.without(condition)
    for row in gone:
        hide_all(row)


def rows_of(results: Results, table: type[E], evaluation: OfEvaluation) -> Rows[E]:
    """A table's rows on the same model in the same sample."""
    return results[table].of(model=evaluation.model, sample=evaluation.sample)


def tables_of(results: Results, kind: type[R]) -> Iterator[Rows[R]]:
    """The tables whose rows are of a kind, wherever they are declared."""
    return (rows for rows in results.tables.values() if rows and isinstance(rows[0], kind))


def _series_of(mark: Row) -> Hashable:
    """A key that is a number, as a threshold is, gives the mark's place within its series."""
    return tuple(key(mark) for key in mark.marked(Key) if not key.holds_floats)


def series(marks: Rows[D]) -> list[Rows[D]]:
    """The marks of each curve, histogram or scatter plot in a table."""
    return list(marks.by(_series_of).values())


def thin(chart: Rows[D]) -> None:
    """Drop a table's withheld marks. The others of their series say that it is `thinned`."""
    if not chart.where(Row.withheld):
        return
    for marks in series(chart):
        if marks.where(Row.withheld):
            for mark in marks:
                mark.thinned = True
    remove(chart, Row.withheld)


def outcome_counts(tallies: Sequence[Tally]) -> Array:
    """The people, the events and the non-events of each row."""
    counts = [[tally.rows, tally.events, tally.rows - tally.events] for tally in tallies]
    return np.array(counts, dtype=float).T.round()

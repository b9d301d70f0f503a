"""Take numbers out of a row. Its words and its yes-or-no conclusions stay."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.results.results import Results
from reportgen.results.rows import Row, Rows

# Numbers that say which row is meant, or come from the model alone.
_KEPT = {"g", "group", "threshold", "predicted", "lowest", "highest", "treat_all"}


def hide(row: Row, *keys: str) -> None:
    row.update(dict.fromkeys(row.keys() & keys, math.nan), withheld=True)


def hide_all(row: Row) -> None:
    numbers = [key for key, value in row.items() if isinstance(value, int | float) and not isinstance(value, bool)]
    hide(row, *(key for key in numbers if key not in _KEPT))


def remove(results: Results, table: str, **key: Any) -> None:
    """The rows are blanked too, because a finding or a criterion may still point to them."""
    if gone := results[table].where(**key):
        results.tables[table] = Rows(row for row in results[table] if not key.items() <= row.items())
    for row in gone:
        hide_all(row)


def outcome_counts(rows: Sequence[Row]) -> Array:
    """The people, the events and the non-events of each row."""
    return np.array([[row["rows"], row["events"], row["rows"] - row["events"]] for row in rows], dtype=float).T.round()

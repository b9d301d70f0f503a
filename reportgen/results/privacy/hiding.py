"""Take numbers out of a row. Its words and its yes-or-no conclusions stay."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows

# Numbers that say which row is meant, or come from the model alone.
_KEPT = {"g", "group", "threshold", "predicted", "lowest", "highest", "treat_all"}
_SERIES = ("model", "sample", "variable", "link", "against")
# Documents tell it from an undefined number by its identity.
WITHHELD = float("nan")


def hide(row: OldRow, *keys: str) -> None:
    row.update(dict.fromkeys(row.keys() & keys, WITHHELD), withheld=True)


def hide_all(row: OldRow) -> None:
    numbers = [key for key, value in row.items() if isinstance(value, int | float) and not isinstance(value, bool)]
    hide(row, *(key for key in numbers if key not in _KEPT))


def remove(results: Results, table: str, **key: Any) -> None:
    """The rows are blanked too, because a finding or a criterion may still point to them."""
    if gone := results[table].where(**key):
        results.tables[table] = OldRows(row for row in results[table] if not key.items() <= row.items())
    for row in gone:
        hide_all(row)


def series(rows: OldRows) -> list[OldRows]:
    """The rows of each curve, histogram or scatter plot in a table."""
    found: dict[tuple[Any, ...], OldRows] = {}
    for row in rows:
        found.setdefault(tuple(map(row.get, _SERIES)), OldRows()).append(row)
    return list(found.values())


def thin(results: Results, table: str) -> None:
    """Drop a chart's withheld marks. The others of their series say that it is `thinned`."""
    for rows in series(results[table]):
        if rows.where(withheld=True):
            for row in rows:
                row["thinned"] = True
    remove(results, table, withheld=True)


def outcome_counts(rows: Sequence[OldRow]) -> Array:
    """The people, the events and the non-events of each row."""
    return np.array([[row["rows"], row["events"], row["rows"] - row["events"]] for row in rows], dtype=float).T.round()

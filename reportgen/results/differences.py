"""What differs between two sets of results. Rows are matched by their tables' keys."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.formats import is_absent
from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.table import TABLES, Key, Row
from reportgen.results.tables.models import MetricValue

StoredRow = dict[str, Any]
ABSENT = "(absent)"
PRESENT = "present"
VERDICT = "verdict"  # in place of a table
WHOLE_ROW = "row"  # in place of a column, where only one side has the row
_PRINTED_FIRST = [column.stored_name for column in (MetricValue.model, MetricValue.link, MetricValue.sample)]


@dataclass(frozen=True)
class Difference:
    table: str
    row: str
    column: str
    before: Any
    after: Any

    @property
    def place(self) -> str:
        return " ".join(filter(None, [self.table, self.row, self.column]))


def keys_of(table: str) -> list[str]:
    """A table that this version does not know has none, so its rows are matched in order."""
    keys = [column.stored_name for column in TABLES.get(table, Row).marked(Key)]
    first = [key for key in _PRINTED_FIRST if key in keys]
    return first + [key for key in keys if key not in first]


def stored_tables(results: Results) -> dict[str, list[StoredRow]]:
    """With the findings as the first."""
    tables = {Finding.table: results.findings, **results.tables}
    return {name: [row.stored() for row in rows] for name, rows in tables.items()}


def _by_name(rows: Sequence[StoredRow], keys: Sequence[str]) -> dict[str, StoredRow]:
    """Each under a name such as `model=primary sample=main`, with a number where the keys do not tell it apart."""
    named = {}
    uses: Counter[str] = Counter()
    for row in rows:
        name = " ".join(f"{key}={row[key]}" for key in keys if row.get(key) is not None)
        uses[name] += 1
        if uses[name] > 1 or not name:
            name = f"{name} #{uses[name]}".lstrip()
        named[name] = row
    return named


def same(a: Any, b: Any, tolerance: float) -> bool:
    if is_absent(a) or is_absent(b):
        return is_absent(a) and is_absent(b)
    if isinstance(a, int | float) and isinstance(b, int | float):
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 100)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key], tolerance) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(same(x, y, tolerance) for x, y in zip(a, b, strict=True))
    return bool(a == b)


def table_differences(
    table: str, rows_before: Sequence[StoredRow], rows_after: Sequence[StoredRow], tolerance: float
) -> Iterator[Difference]:
    keys = keys_of(table)
    old = _by_name(rows_before, keys)
    new = _by_name(rows_after, keys)
    for name in old | new:
        if name not in old:
            yield Difference(table, name, WHOLE_ROW, ABSENT, PRESENT)
        elif name not in new:
            yield Difference(table, name, WHOLE_ROW, PRESENT, ABSENT)
        else:
            for column in old[name] | new[name]:
                before = old[name].get(column, ABSENT)
                after = new[name].get(column, ABSENT)
                if not same(before, after, tolerance):
                    yield Difference(table, name, column, before, after)


def differences(before: Results, after: Results, tolerance: float = 1e-9) -> Iterator[Difference]:
    if before.verdict != after.verdict:
        yield Difference(VERDICT, "", "", before.verdict, after.verdict)
    old = stored_tables(before)
    new = stored_tables(after)
    for table in old | new:
        yield from table_differences(table, old.get(table, []), new.get(table, []), tolerance)

"""What differs between two sets of results."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reportgen.formats import is_absent
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows

_KEYS = "model link sample against name term step g metric test row variable level grade threshold rule subject".split()
_ABSENT = "(absent)"


@dataclass(frozen=True)
class Difference:
    table: str
    row: str
    column: str
    before: Any
    after: Any


def _keyed(rows: OldRows) -> dict[str, OldRow]:
    keyed: dict[str, OldRow] = {}
    seen: dict[str, int] = {}
    for row in rows:
        row = row.published() if hasattr(row, "published") else row
        key = " ".join(f"{name}={row[name]}" for name in _KEYS if not is_absent(row.get(name)))
        seen[key] = seen.get(key, 0) + 1
        keyed[key + f" #{seen[key]}" * (seen[key] > 1 or not key)] = row
    return keyed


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


def differences(before: Results, after: Results, tolerance: float = 1e-9) -> Iterator[Difference]:
    if before.verdict != after.verdict:
        yield Difference("verdict", "", "", before.verdict, after.verdict)
    old, new = ({"findings": results.findings, **results.tables} for results in (before, after))
    for table in old | new:
        rows_before, rows_after = _keyed(old.get(table, OldRows())), _keyed(new.get(table, OldRows()))
        for key in rows_before | rows_after:
            a, b = rows_before.get(key), rows_after.get(key)
            if a is None or b is None:
                yield Difference(table, key, "row", *(_ABSENT if row is None else "present" for row in (a, b)))
                continue
            for column in a | b:
                if not same(a.get(column, _ABSENT), b.get(column, _ABSENT), tolerance):
                    yield Difference(table, key, column, a.get(column, _ABSENT), b.get(column, _ABSENT))

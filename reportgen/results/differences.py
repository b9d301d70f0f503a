"""What differs between two sets of results."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from reportgen.formats import is_absent
from reportgen.results.results import FINDING_KEY, Results, shown_status
from reportgen.results.rows import Row, Rows

_KEYS = "model link sample against name term step g metric test row variable level grade threshold rule subject".split()
_ABSENT = "(absent)"


@dataclass(frozen=True)
class Difference:
    table: str
    row: str
    column: str
    before: Any
    after: Any


def _keyed(rows: Rows) -> dict[str, Row]:
    keyed: dict[str, Row] = {}
    seen: dict[str, int] = {}
    for row in rows:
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
        rows_before, rows_after = _keyed(old.get(table, Rows())), _keyed(new.get(table, Rows()))
        for key in rows_before | rows_after:
            a, b = rows_before.get(key), rows_after.get(key)
            if a is None or b is None:
                yield Difference(table, key, "row", *(_ABSENT if row is None else "present" for row in (a, b)))
                continue
            for column in a | b:
                if not same(a.get(column, _ABSENT), b.get(column, _ABSENT), tolerance):
                    yield Difference(table, key, column, a.get(column, _ABSENT), b.get(column, _ABSENT))


def _recuts_groups(results: Results) -> bool:
    """Whether its grades are its own deciles, which are not those of any other run."""
    return any(not row["scale"] and row.get("source") != "baseline" for row in results["rating_scale"])


def _open_findings(results: Results, *, same_groups: bool, same_role: bool) -> dict[tuple[Any, ...], Row]:
    """The worst finding for each thing that can be followed from one run to another."""
    found: dict[tuple[Any, ...], Row] = {}
    for row in results.findings:
        rule, model, sample, subject = (row.get(key) for key in FINDING_KEY)
        of_one_group = rule == "grade_underestimated" and subject != "(all)"
        if rule == "acceptance" and re.fullmatch(r"p_\w+ (grade|group) .*", str(subject)):
            rule, of_one_group = str(subject).split()[0], True
        if of_one_group and not same_groups:
            subject = "(some group)"
        if same_role and sample == results.headline:
            sample = "(under review)"
        if row.get("status") in ("warn", "fail"):
            found.setdefault((rule, model, sample, subject), row)
    return found


def finding_changes(before: Results, after: Results) -> list[Row]:
    """Warnings and failures that were opened, closed or changed in status."""
    same_groups = not (_recuts_groups(before) or _recuts_groups(after))
    same_role = bool(before.headline and after.headline)
    old, new = (_open_findings(run, same_groups=same_groups, same_role=same_role) for run in (before, after))
    changes = [
        ("opened" if key not in old else "changed", row)
        for key, row in new.items()
        if key not in old or shown_status(old[key]) != shown_status(row)
    ]
    changes += [("closed", row) for key, row in old.items() if key not in new]
    return [
        {"change": change, **{key: row.get(key) for key in (*FINDING_KEY, "message")}, "status": shown_status(row)}
        for change, row in changes
    ]

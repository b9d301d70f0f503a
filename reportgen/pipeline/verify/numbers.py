"""Compare the results that a PDF carries with those that its spec and data give now."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.formats import is_absent
from reportgen.results.differences import Difference, differences, same
from reportgen.results.results import Results
from reportgen.results.untyped import OldRow, OldRows
from reportgen.spec import tree
from reportgen.study.options import MAIN, PRIMARY

TOLERANCE = 1e-7
ABSENT = "(absent)"
_WORDING = ("message", "title", "reason", "detail", "style", "written")
_RENAMED_BINS = {"Other": "(new)", "Missing": "(missing)"}
_SCOPE = (
    "model",
    "sample",
    "against",
    "variable",
    "metric",
    "rule",
    "subject",
    "name",
    "term",
    "grade",
    "previous",
    "kind",
    "g",
)


@dataclass(frozen=True)
class Change:
    """A difference, with those keys of its row that say what it is about."""

    difference: Difference
    about: OldRow
    stored_rows: Sequence[OldRow] = ()  # all that have those keys
    fresh_rows: Sequence[OldRow] = ()

    @property
    def table(self) -> str:
        return self.difference.table

    @property
    def column(self) -> str:
        return self.difference.column

    @property
    def topic(self) -> str:
        """The table, or for a finding its rule."""
        return str(self.about.get("rule", self.table))

    @property
    def model(self) -> str:
        return str(self.about.get("model", PRIMARY))

    @property
    def sample(self) -> str:
        return str(self.about.get("sample", MAIN))

    @property
    def is_dropped(self) -> bool:
        """Whether the report has a row that is no longer made."""
        return self.column == "row" and self.difference.after == ABSENT

    def __str__(self) -> str:
        each = self.difference
        place = " ".join(filter(None, [each.table, each.row, each.column]))
        return f"{place}: the report has {each.before}, recomputed {each.after}"


def count_values(results: Results) -> int:
    rows = [row for name, table in results.tables.items() if not name.startswith("history") for row in table]
    return sum(isinstance(value, int | float) for row in rows for value in row.values())


def adopt_what_cannot_be_recomputed(stored: Results, fresh: Results) -> None:
    """A file may have been renamed, and the history is not at hand."""
    for mine, theirs in zip(fresh["sources"], stored["sources"], strict=False):
        mine.update(name=theirs.get("name"), read_as=theirs.get("read_as"))
    for mine, theirs in zip(fresh["flow"].where(reason="source"), stored["flow"].where(reason="source"), strict=False):
        mine.update(subject=theirs.get("subject"))
    for name in stored.tables:
        if name.startswith("history"):
            for row in stored[name]:
                undefined = {key: math.nan for key in ("value", "low", "high") if row.get(key, 0) is None}
                fresh.add(name, **row | undefined)


def _by_scope(rows: OldRows) -> dict[tuple[Any, ...], OldRows]:
    groups: dict[tuple[Any, ...], OldRows] = defaultdict(OldRows)
    for row in rows:
        groups[tuple((key, row[key]) for key in _SCOPE if isinstance(row.get(key), str | int))].append(row)
    return groups


def _table_changes(table: str, before: OldRows, after: OldRows) -> Iterator[Change]:
    old, new = _by_scope(before), _by_scope(after)
    for scope in old | new:
        pair = (Results(tables={table: groups[scope]}) for groups in (old, new))
        for each in differences(next(pair), next(pair), TOLERANCE):
            yield Change(each, dict(scope), old[scope], new[scope])


def _with_bins_renamed(rows: OldRows) -> OldRows:
    """On both sides, because a level of the data can be called Other too."""
    return OldRows(row | {"level": _RENAMED_BINS.get(str(row.get("level")), row.get("level"))} for row in rows)


def is_withheld(change: Change, min_cell: int) -> bool:
    """Whether a value differs only because the report withheld it and the recomputation did not."""
    before, after = change.difference.before, change.difference.after
    if change.table == "model.json" and change.column.endswith(".counts") and isinstance(after, list):
        return same(before, [min_cell / 2 if 0 < count < min_cell else count for count in after], TOLERANCE)
    return is_absent(before) or change.column in ("withheld", "too_small") or change.topic == "sample_withheld"


def changes(stored: Results, fresh: Results, *, same_version: bool) -> Iterator[Change]:
    """Another version may word things differently and report more. The verdict is left to the caller."""
    old, new = ({"findings": results.findings, **results.tables} for results in (stored, fresh))
    for table in old | new:
        before, after = old.get(table, OldRows()), new.get(table, OldRows())
        if same_version:
            yield from _table_changes(table, before, after)
            continue
        columns = {column for row in before for column in row}
        after = OldRows({column: value for column, value in row.items() if column in columns} for row in after)
        if table == "stability_bins":
            before, after = _with_bins_renamed(before), _with_bins_renamed(after)
        for change in _table_changes(table, before, after):
            is_wording = change.column in _WORDING and table != "flow"
            if change.difference.before != ABSENT and not is_wording:
                yield change


def model_changes(attached: bytes, fresh: bytes, *, same_version: bool) -> Iterator[Change]:
    old, new = (dict(tree.leaves(json.loads(content))) for content in (attached, fresh))
    for key in old | new:
        added = key not in old and not key.startswith("coefficients")
        if not same_version and (added or key == "format"):
            continue
        before, after = old.get(key, ABSENT), new.get(key, ABSENT)
        if not same(before, after, TOLERANCE):
            yield Change(Difference("model.json", "", key, before, after), {})

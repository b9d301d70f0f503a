"""Compare the results that a PDF carries with those that its spec and data give now."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from reportgen.formats import is_absent
from reportgen.pipeline.verify.change import MODEL_FILE, Change
from reportgen.results.differences import (
    ABSENT,
    Difference,
    StoredRow,
    keys_of,
    same,
    stored_tables,
    table_differences,
)
from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.shared_rules import SAMPLE_WITHHELD
from reportgen.results.table import Row
from reportgen.results.tables.conclusions import Acceptance, SectionStatus
from reportgen.results.tables.data import DataSource, FlowStep, ReadingNote
from reportgen.results.tables.history import HISTORY_TABLES
from reportgen.results.tables.models import ModelDefinition
from reportgen.results.tables.performance import Subgroup
from reportgen.results.tables.validation import ShiftBin
from reportgen.spec import tree

TOLERANCE = 1e-7
_WORDING = (
    Finding.message,
    SectionStatus.title,
    SectionStatus.reason,
    ReadingNote.detail,
    Acceptance.style,
    ModelDefinition.written,
)
_RENAMED_BINS = {"Other": "(new)", "Missing": "(missing)"}
_Keys = tuple[tuple[str, Any], ...]


def count_values(results: Results) -> int:
    of_the_history = {table.table for table in HISTORY_TABLES}
    rows = [row for name, table in results.tables.items() if name not in of_the_history for row in table]
    return sum(isinstance(value, int | float) for row in rows for value in row.stored().values())


def adopt_what_cannot_be_recomputed(stored: Results, fresh: Results) -> None:
    """A file may have been renamed, and the history is not at hand."""
    for source, then in zip(fresh[DataSource], stored[DataSource], strict=False):
        source.name = then.name
        source.read_as = then.read_as
    is_a_source = FlowStep.reason == "source"
    for step, step_then in zip(fresh[FlowStep].where(is_a_source), stored[FlowStep].where(is_a_source), strict=False):
        step.subject = step_then.subject
    for table in HISTORY_TABLES:
        fresh.extend(stored[table])


def _by_keys(table: str, rows: Sequence[StoredRow]) -> dict[_Keys, list[StoredRow]]:
    keys = keys_of(table)
    groups = defaultdict(list)
    for row in rows:
        groups[tuple((key, row[key]) for key in keys if isinstance(row.get(key), str | int))].append(row)
    return groups


def _table_changes(table: str, before: Sequence[StoredRow], after: Sequence[StoredRow]) -> Iterator[Change]:
    old = _by_keys(table, before)
    new = _by_keys(table, after)
    for keys in old | new:
        for difference in table_differences(table, old[keys], new[keys], TOLERANCE):
            yield Change(difference, dict(keys), old[keys], new[keys])


def _with_bins_renamed(rows: Sequence[StoredRow]) -> list[StoredRow]:
    """On both sides, because a level of the data can be called Other too."""
    level = ShiftBin.level.stored_name
    return [row | {level: _RENAMED_BINS.get(str(row.get(level)), row.get(level))} for row in rows]


def _changes_since(table: str, before: Sequence[StoredRow], after: Sequence[StoredRow]) -> Iterator[Change]:
    """Another version may word things differently and report more."""
    columns = {column for row in before for column in row}
    after = [{column: value for column, value in row.items() if column in columns} for row in after]
    if table == ShiftBin.table:
        before = _with_bins_renamed(before)
        after = _with_bins_renamed(after)
    for change in _table_changes(table, before, after):
        if change.before != ABSENT and not change.is_in(*_WORDING):
            yield change


def changes(stored: Results, fresh: Results, *, same_version: bool) -> Iterator[Change]:
    """The verdict is left to the caller."""
    compare = _table_changes if same_version else _changes_since
    old = stored_tables(stored)
    new = stored_tables(fresh)
    for table in old | new:
        yield from compare(table, old.get(table, []), new.get(table, []))


def model_changes(attached: bytes, fresh: bytes, *, same_version: bool) -> Iterator[Change]:
    old = dict(tree.leaves(json.loads(attached)))
    new = dict(tree.leaves(json.loads(fresh)))
    for key in old | new:
        added = key not in old and not key.startswith("coefficients")
        if not same_version and (added or key == "format"):
            continue
        before = old.get(key, ABSENT)
        after = new.get(key, ABSENT)
        if not same(before, after, TOLERANCE):
            yield Change(Difference(MODEL_FILE, "", key, before, after), {})


def is_withheld(change: Change, min_cell: int) -> bool:
    """Whether a value differs only because the report withheld it and the recomputation did not."""
    if change.table == MODEL_FILE and change.column.endswith(".counts") and isinstance(change.after, list):
        blurred = [min_cell / 2 if 0 < count < min_cell else count for count in change.after]
        return same(change.before, blurred, TOLERANCE)
    says_so = change.is_in(Row.withheld, Subgroup.too_small) or change.concerns(SAMPLE_WITHHELD)
    return is_absent(change.before) or says_so

"""One value or row that a report has otherwise than its recomputation, and what that is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from reportgen.results.differences import ABSENT, WHOLE_ROW, Difference, StoredRow
from reportgen.results.findings import Finding
from reportgen.results.rules import Rule
from reportgen.results.table import ResultColumn, Row
from reportgen.results.tables.shapes import OfEvaluation
from reportgen.study.options import MAIN, PRIMARY

T = TypeVar("T")
MODEL_FILE = "model.json"  # in place of a table. The column is then a key's path, such as baseline.auc


def value_in(row: StoredRow, column: ResultColumn[Any, T]) -> T | None:
    return row.get(column.stored_name)


@dataclass(frozen=True)
class Change:
    difference: Difference
    keys: StoredRow
    stored_rows: Sequence[StoredRow] = ()  # all that have those keys
    fresh_rows: Sequence[StoredRow] = ()

    @property
    def table(self) -> str:
        return self.difference.table

    @property
    def column(self) -> str:
        return self.difference.column

    @property
    def before(self) -> Any:
        return self.difference.before

    @property
    def after(self) -> Any:
        return self.difference.after

    def key(self, column: ResultColumn[Any, T]) -> T | None:
        return value_in(self.keys, column)

    @property
    def model(self) -> str:
        return self.key(OfEvaluation.model) or PRIMARY

    @property
    def sample(self) -> str:
        return self.key(OfEvaluation.sample) or MAIN

    @property
    def rule(self) -> str | None:
        """Where the change is in a finding."""
        return self.key(Finding.rule) if self.table == Finding.table else None

    def concerns(self, *topics: type[Row] | Rule) -> bool:
        """Whether it is in one of these tables, or in a finding of one of these rules."""
        return any(
            self.rule == topic.name if isinstance(topic, Rule) else self.table == topic.table for topic in topics
        )

    def is_in(self, *columns: ResultColumn[Any, Any]) -> bool:
        """By the columns' names, in whichever table."""
        return any(self.column == column.stored_name for column in columns)

    def turns(self, before: str, after: str) -> bool:
        """Whether it is from one status to another."""
        return self.is_in(Finding.status) and (self.before, self.after) == (before, after)

    @property
    def is_whole_row(self) -> bool:
        return self.column == WHOLE_ROW

    @property
    def is_dropped(self) -> bool:
        """Whether the report has a row that is no longer made."""
        return self.is_whole_row and self.after == ABSENT

    def __str__(self) -> str:
        return f"{self.difference.place}: the report has {self.before}, recomputed {self.after}"

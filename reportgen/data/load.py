"""From a source to typed columns, whatever the format."""

import hashlib
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.data.options import ColumnRules, Source
from reportgen.data.origin import read_source
from reportgen.data.reading import Reading, Wanted
from reportgen.data.sources import fetch
from reportgen.data.typing import spec_dates
from reportgen.data.typing.column_rules import apply_rules
from reportgen.data.typing.column_types import typed_columns
from reportgen.errors import RefusedError, at
from reportgen.formula.evaluate import evaluate
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import parse
from reportgen.frame import Column, Frame


@dataclass
class Dataset:
    frame: Frame
    name: str
    sha256: str
    header: list[str]
    how: dict[str, str]
    notes: list[Note]
    unreadable: dict[str, RefusedError] = field(default_factory=dict)
    file: Path | None = None


def _digest(columns: Mapping[str, Column]) -> str:
    """For data that is no file: a checksum of the columns in use."""
    digest = hashlib.sha256()
    for name, column in columns.items():
        digest.update(repr((name, column.kind, column.levels)).encode())
        digest.update(np.where(column.missing, np.nan, column.values).astype("<f8").data)
    return digest.hexdigest()


def _require_rows(reading: Reading) -> None:
    if reading.n_rows:
        return
    for column in reading.columns.values():
        if isinstance(column, RefusedError):
            raise column
    raise RefusedError("The data has column names but no rows.")


def _free_memory(reading: Reading) -> None:
    """The cells as they were read can take more room than the whole analysis."""
    reading.columns.clear()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()


def load(
    source: Source,
    rules: ColumnRules,
    wanted: Wanted,
    folder: Path,
    *,
    frame: Any = None,
    codes: Collection[str] = (),
    strict: Collection[str] = (),
    private: Collection[str] = (),
) -> Dataset:
    """Read the wanted columns. `frame` stands in for the source.

    `codes` are columns that only name things, and `strict` those that must hold the levels that the rules list.
    No note quotes a value of a `private` column.
    """
    reading, origin = read_source(source, wanted, folder, frame)
    spec_dates.place_instants(reading, source, wanted)
    _require_rows(reading)
    typed = typed_columns(reading, source, rules, codes)
    _free_memory(reading)
    columns = {name: column for name, column in typed.items() if isinstance(column, Column)}
    sha256 = origin.sha256 or _digest(columns)
    fetch.check_digest(sha256, source)
    for name, column in columns.items():
        if name not in rules.derive:
            columns[name] = apply_rules(
                name, column, rules, reading.notes, strict=name in strict, quote=name not in private
            )
    columns |= spec_dates.from_numbers(columns, reading, wanted.dates)
    return Dataset(
        frame=Frame(columns, reading.n_rows),
        name=origin.name,
        sha256=sha256,
        header=reading.header,
        how=reading.how,
        notes=reading.notes,
        unreadable={name: column for name, column in typed.items() if isinstance(column, RefusedError)},
        file=origin.file,
    )


def _before_deriving(table: Dataset, name: str, rules: ColumnRules) -> Frame:
    """Where a derived column replaces one of the source, the spec's missing values belong to the one that was read."""
    if name not in table.frame:
        return table.frame
    only_missing = ColumnRules(missing_values=rules.missing_values)
    column = apply_rules(name, table.frame[name], only_missing, table.notes, strict=False)
    return table.frame.with_columns({name: column})


def derive(
    table: Dataset,
    rules: ColumnRules,
    names: Collection[str],
    states: dict[str, State],
    strict: Collection[str],
    *,
    main: bool,
    weights: Array | None = None,
) -> None:
    """Add the derived columns among `names`. What each learns from the main data stays in `states` for other files."""
    if weights is None:
        weights = np.ones(table.frame.size)
    for name, text in rules.derive.items():
        if name not in names:
            continue
        with at("data", "derive", name):
            frame = _before_deriving(table, name, rules)
            scope = Scope(frame, states.setdefault(name, {}), weights if main else None)
            column = apply_rules(name, evaluate(parse(text), scope), rules, table.notes, strict=name in strict)
        table.frame = frame.with_columns({name: column})
        if main:
            table.notes += [Note(name, "unmatched", {"comparison": comparison}) for comparison in scope.unmatched]

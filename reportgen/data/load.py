"""From a source to typed columns, whatever the format."""

import hashlib
import sys
import tempfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.data.options import ColumnRules, Source
from reportgen.data.reading import Read, Reading, Wanted
from reportgen.data.sources import examples, fetch
from reportgen.data.sources.urls import file_name
from reportgen.data.typing import spec_dates
from reportgen.data.typing.column_types import settle, typed_columns
from reportgen.errors import RefusedError, at
from reportgen.formula.evaluate import evaluate
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import parse
from reportgen.frame import Column, Frame

_FORMATS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "workbook"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".feather", ".arrow", ".arrows", ".ipc"), "feather"),
    **dict.fromkeys((".sav", ".zsav"), "spss"),
    **dict.fromkeys((".rds", ".rda", ".rdata"), "r"),
    ".dta": "stata",
    ".por": "por",
    ".sas7bdat": "sas",
    ".xpt": "xpt",
}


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


def _read_file(path: Path, source: Source, wanted: Wanted) -> Reading:
    # Each reader's library is imported only for a file of its kind.
    kind = "parquet" if path.is_dir() else source.format or _FORMATS.get(path.suffix.lower(), "text")
    if source.columns and kind not in ("text", "workbook"):
        raise RefusedError("This file names its own columns. data.columns is for text files and workbooks.")
    match kind:
        case "text":
            from reportgen.data.readers.text import text_table

            return text_table.read(path, source, wanted)
        case "workbook":
            from reportgen.data.readers import workbook

            return workbook.read(path, source, wanted)
        case "r":
            from reportgen.data.readers.r import r_data

            return r_data.read(path, source, wanted)
        case "parquet":
            from reportgen.data.readers import parquet_table

            return parquet_table.read(path, wanted)
        case "feather":
            from reportgen.data.readers import columnar

            return columnar.read_arrow(path, wanted)
    from reportgen.data.readers import statistical

    return statistical.read(path, source, wanted, kind)


def _digest(columns: Mapping[str, Column]) -> str:
    """For data that is no file: a checksum of the columns in use."""
    digest = hashlib.sha256()
    for name, column in columns.items():
        digest.update(repr((name, column.kind, column.levels)).encode())
        digest.update(np.where(column.missing, np.nan, column.values).astype("<f8").data)
    return digest.hexdigest()


def _read(source: Source, wanted: Wanted, folder: Path, frame: Any) -> tuple[Reading, str, str | None, Path | None]:
    if frame is not None:
        from reportgen.data.readers import columnar

        return columnar.read_frame(frame, wanted), "a table passed from Python", None, None
    if source.sql:
        from reportgen.data.readers import database

        reading, digest = database.read(source, wanted, folder)
        return reading, "a database", digest, None
    if source.example in ("portfolio", "patients"):
        made = examples.portfolio() if source.example == "portfolio" else examples.patients()
        columns: dict[str, Read] = {name: list(made.values())[i] for name, i in wanted.positions(list(made)).items()}
        rows = len(next(iter(made.values())).values)
        return (
            Reading(columns, rows, list(made), {"format": "built-in data"}),
            examples.NAMES[source.example],
            None,
            None,
        )
    if not source.has_source:
        raise RefusedError("Say where the data is, with data.path.")
    if source.catalog:
        source = source.model_copy(update={"catalog": str(folder / source.catalog)})
    with tempfile.TemporaryDirectory() as scratch:
        path = examples.randhie() if source.example else fetch.local_file(source, folder, Path(scratch))
        try:
            fetch.check_digest(digest := fetch.sha256_of(path), source)
        except PermissionError as error:
            raise RefusedError(f"There is no permission to read {error.filename or path}.") from None
        name = examples.NAMES[source.example] if source.example else file_name(str(source.path))
        return _read_file(fetch.uncompressed(path, Path(scratch)), source, wanted), name, digest, path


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
    reading, name, digest, file = _read(source, wanted, folder, frame)
    spec_dates.place_instants(reading, source, wanted)
    if reading.rows == 0:
        refusals = [column for column in reading.columns.values() if isinstance(column, RefusedError)]
        raise refusals[0] if refusals else RefusedError("The data has column names but no rows.")
    typed = typed_columns(reading, source, rules, codes)
    reading.columns.clear()
    if arrow := sys.modules.get("pyarrow"):
        arrow.default_memory_pool().release_unused()
    columns = {key: column for key, column in typed.items() if isinstance(column, Column)}
    fetch.check_digest(digest := digest or _digest(columns), source)
    for key, column in columns.items():
        if key not in rules.derive:
            columns[key] = settle(key, column, rules, reading.notes, strict=key in strict, quote=key not in private)
    columns |= spec_dates.from_numbers(columns, reading, wanted.dates)
    unreadable = {key: column for key, column in typed.items() if isinstance(column, RefusedError)}
    return Dataset(
        Frame(columns, reading.rows), name, digest, reading.header, reading.how, reading.notes, unreadable, file
    )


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
        if name in names:
            with at("data", "derive", name):
                frame = table.frame
                if name in frame:  # the spec's missing values belong to the column as it was read
                    missing = ColumnRules(missing_values=rules.missing_values)
                    frame = frame.with_columns({name: settle(name, frame[name], missing, table.notes, strict=False)})
                scope = Scope(frame, states.setdefault(name, {}), weights if main else None)
                column = settle(name, evaluate(parse(text), scope), rules, table.notes, strict=name in strict)
            table.frame = frame.with_columns({name: column})
            table.notes += [Note(name, "unmatched", {"comparison": text}) for text in scope.unmatched if main]

"""A Parquet file, or a folder of them, as one table."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from reportgen.data.notes import Note
from reportgen.data.readers import parquet_folder
from reportgen.data.readers.columnar import column_names, to_column
from reportgen.data.reading import Cells, Read, Reading, Wanted, tidy
from reportgen.data.typing.dictionaries import Levels, declared_levels
from reportgen.data.typing.times import Instants
from reportgen.data.typing.values import decoded, epoch_seconds
from reportgen.errors import RefusedError, listed
from reportgen.frame import fold


@contextmanager
def _opened(path: Path, title: str, metadata: Any = None) -> Iterator[Any]:
    try:
        # In nanoseconds, which are the default, Spark's timestamps overflow outside the years 1678 to 2261.
        with parquet.ParquetFile(path, metadata=metadata, coerce_int96_timestamp_unit="ms") as file:
            yield file
    except (pa.ArrowException, OSError) as error:
        raise RefusedError(f"The {title} cannot be read as Parquet: {error}") from None


@dataclass
class _Part:
    """One file of the table."""

    path: Path
    title: str
    partition: dict[str, str | None]

    def __post_init__(self) -> None:
        with _opened(self.path, self.title) as file:
            self.metadata = file.metadata
            self.schema = file.schema_arrow
        self.n_rows: int = self.metadata.num_rows
        self.header = column_names(self.schema)

    def stored_name(self, name: str) -> str | None:
        """Files of one table can differ in the case of a name, which Spark and Hive ignore."""
        return _matching(name, self.header)

    def read(self, name: str) -> Any:
        with _opened(self.path, self.title, self.metadata) as file:
            return file.read([self.stored_name(name)]).column(0)

    def _leaf(self, name: str) -> int | None:
        """The column's position in Parquet's own schema, unless it is nested."""
        stored = self.stored_name(name)
        leaves = range(self.metadata.num_columns)
        return next((i for i in leaves if self.metadata.schema.column(i).path == stored), None)

    def levels(self, name: str) -> Levels:
        by_r = "nanoparquet" in (self.metadata.created_by or "")
        levels = declared_levels(self.schema, self.schema.names.index(self.stored_name(name)), by_r=by_r)
        if levels == Levels.NONE or not self.n_rows:
            return levels
        # Where the writer stored no dictionary, Arrow makes one up from the rows.
        encodings = self.metadata.row_group(0).column(self._leaf(name)).encodings
        return levels if any("DICTIONARY" in encoding for encoding in encodings) else Levels.NONE

    def holds_instants(self, name: str) -> bool:
        """Parquet itself knows no zones. Only a writer that also stores Arrow's schema can name one."""
        kind = self.schema.field(self.stored_name(name)).type
        if not pa.types.is_timestamp(kind):
            return False
        if kind.tz is None:
            return bool(self.metadata.schema.column(self._leaf(name)).physical_type == "INT96")
        return b"ARROW:schema" not in (self.metadata.metadata or {})


def _matching(name: str, names: list[str]) -> str | None:
    if name in names:
        return name
    return next((other for other in names if fold(tidy(other)) == fold(tidy(name))), None)


def _parts(path: Path) -> list[_Part]:
    if not path.is_dir():
        return [_Part(path, "file", {})]
    names = parquet_folder.parts(path)
    parts = [_Part(path / name, f"file '{name}'", parquet_folder.partition_values(name)) for name in names]
    return [part for part in parts if part.n_rows] or parts


def _header(parts: list[_Part]) -> list[str]:
    """The columns of any file, and then those of the folders."""
    header: list[str] = []
    stored = [tuple(part.header) for part in parts]
    keys = [tuple(part.partition) for part in parts]
    for names in dict.fromkeys(stored + keys):
        header += [name for name in names if _matching(name, header) is None]
    return header


def _repeated(text: str | None, n_rows: int) -> Any:
    """Built from buffers, because Arrow's conversion of a Python value would import pandas."""
    if not text:
        return pa.nulls(n_rows, pa.large_string())
    content = text.encode()
    offsets = np.arange(n_rows + 1, dtype=np.int64) * len(content)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content * n_rows)]
    return pa.Array.from_buffers(pa.large_string(), n_rows, buffers)


def _from_paths(name: str, parts: list[_Part]) -> Cells | RefusedError:
    """A path has no types, so its values are typed as those of a text file are."""
    chunks = []
    for part in parts:
        key = _matching(name, list(part.partition))
        if key is None:
            return RefusedError(
                f"The folders give the column '{name}', but the {part.title} lies in none that does. "
                "Move it into its partition, or out of the folder."
            )
        chunks.append(_repeated(part.partition[key], part.n_rows))
    return Cells(pa.chunked_array(chunks))


def _ready_to_widen(array: Any) -> Any:
    """A single-precision 25.3 is widened by way of its text, so that it equals the 25.3 of the other files."""
    if pa.types.is_float32(array.type):
        return array.cast(pa.string()).cast(pa.float64())
    return decoded(array)


def _in_one_type(name: str, arrays: list[Any], parts: list[_Part]) -> list[Any]:
    """Types are widened where nothing is lost, as from whole numbers to decimals."""
    if len({array.type for array in arrays}) == 1:
        return arrays
    if all(pa.types.is_dictionary(array.type) for array in arrays):
        kind = pa.dictionary(pa.int32(), pa.large_string())
        return [array.cast(kind) for array in arrays]
    tables = [pa.Table.from_arrays([_ready_to_widen(array)], [name]) for array in arrays]
    try:
        kind = pa.unify_schemas([table.schema for table in tables], promote_options="permissive").field(0).type
        return [table.column(0).cast(kind) for table in tables]
    except pa.ArrowException:
        examples = {str(array.type): part.title for array, part in zip(arrays, parts, strict=True)}
        types = listed((f"{kind} in the {title}" for kind, title in examples.items()), 4)
        raise RefusedError(f"Column '{name}' has types that do not go together: {types}.") from None


def _from_files(name: str, parts: list[_Part]) -> Read:
    read = {i: part.read(name) for i, part in enumerate(parts) if part.stored_name(name)}
    # A column that is empty in one file has there whatever type its writer guessed.
    filled = {i: array for i, array in read.items() if array.null_count < len(array)} or read
    holders = [parts[i] for i in filled]
    try:
        arrays = dict(zip(filled, _in_one_type(name, list(filled.values()), holders), strict=True))
    except RefusedError as refusal:
        return refusal
    kind = next(iter(arrays.values())).type
    chunks: list[Any] = []
    for i, part in enumerate(parts):
        chunks += arrays[i].chunks if i in arrays else [pa.nulls(part.n_rows, kind)]
    whole = pa.chunked_array(chunks, kind)
    if any(part.holds_instants(name) for part in holders):
        return Instants(epoch_seconds(whole), default_zone="UTC")
    return to_column(name, whole, min(part.levels(name) for part in holders))


def _require_one_table(parts: list[_Part], names: list[str]) -> None:
    stored = [name for name in names if any(part.stored_name(name) for part in parts)]
    for part in parts:
        if stored and not any(map(part.stored_name, stored)):
            raise RefusedError(
                f"The {part.title} has none of the columns {listed(stored)}, so it seems to be another table. "
                "Move it out of the folder."
            )


def read(path: Path, wanted: Wanted) -> Reading:
    parts = _parts(path)
    header = _header(parts)
    names = {name: header[i] for name, i in wanted.positions(header).items()}
    _require_one_table(parts, list(names.values()))
    columns: dict[str, Read] = {}
    reading = Reading(columns, sum(part.n_rows for part in parts), header, {"format": "Parquet"})
    if path.is_dir():
        reading.how["files"] = f"{len(parts):,}"
    for name, stored in names.items():
        lacking = [part for part in parts if not part.stored_name(stored)]
        if any(_matching(stored, list(part.partition)) for part in lacking):
            columns[name] = _from_paths(stored, parts)
            continue
        columns[name] = _from_files(stored, parts)
        if lacking:
            facts = {"n_lacking": len(lacking), "n_files": len(parts)}
            reading.notes.append(Note(name, "absent_from_files", facts, cells=sum(part.n_rows for part in lacking)))
    return reading

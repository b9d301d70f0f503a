"""Read the wanted columns from wherever the spec says that they are."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reportgen.data.options import Source
from reportgen.data.readers import by_format
from reportgen.data.reading import Read, Reading, Wanted
from reportgen.data.sources import examples, fetch
from reportgen.data.sources.unpack import uncompressed
from reportgen.data.sources.urls import file_name
from reportgen.errors import RefusedError
from reportgen.frame import Column


@dataclass(frozen=True)
class Origin:
    """Data that was only ever in memory has no checksum yet."""

    name: str
    sha256: str | None = None
    file: Path | None = None


def _from_columns(made: Mapping[str, Column], wanted: Wanted) -> Reading:
    header = list(made)
    columns: dict[str, Read] = {name: made[header[i]] for name, i in wanted.positions(header).items()}
    n_rows = len(made[header[0]].values)
    return Reading(columns, n_rows, header, {"format": "built-in data"})


def _from_file(source: Source, wanted: Wanted, folder: Path) -> tuple[Reading, Origin]:
    if source.catalog:
        source = source.model_copy(update={"catalog": str(folder / source.catalog)})
    with tempfile.TemporaryDirectory() as scratch:
        if source.example:
            path = examples.randhie()
            name = examples.NAMES[source.example]
        else:
            path = fetch.local_file(source, folder, Path(scratch))
            name = file_name(str(source.path))
        try:
            sha256 = fetch.sha256_of(path)
        except PermissionError as error:
            raise RefusedError(f"There is no permission to read {error.filename or path}.") from None
        fetch.check_digest(sha256, source)
        reading = by_format.read(uncompressed(path, Path(scratch)), source, wanted)
    return reading, Origin(name, sha256, path)


def read_source(source: Source, wanted: Wanted, folder: Path, frame: Any) -> tuple[Reading, Origin]:
    """A pandas or Polars `frame` stands in for the source."""
    if frame is not None:
        from reportgen.data.readers import columnar

        return columnar.read_frame(frame, wanted), Origin("a table passed from Python")
    if source.sql:
        from reportgen.data.readers import database

        reading, sha256 = database.read(source, wanted, folder)
        return reading, Origin("a database", sha256)
    if source.example == "portfolio":
        return _from_columns(examples.portfolio(), wanted), Origin(examples.NAMES[source.example])
    if source.example == "patients":
        return _from_columns(examples.patients(), wanted), Origin(examples.NAMES[source.example])
    if not source.has_source:
        raise RefusedError("Say where the data is, with data.path.")
    return _from_file(source, wanted, folder)

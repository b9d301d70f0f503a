"""Which files of a folder make up its table, and what their paths say about their rows."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from reportgen.errors import RefusedError

# Tables whose log says which files are current, by a path that gives each away.
LOGGED_TABLES = {
    "a Delta": "_delta_log/*",
    "an Iceberg": "metadata/*.metadata.json*",
    "a Hudi": ".hoodie/*",
}
_NO_DATA = re.compile(r"(?i)(readme|licen[cs]e)(\.txt)?|manifest|thumbs\.db|.*\.(crc|md|ini|ya?ml)|.*_\$folder\$")
_NULL = "__HIVE_DEFAULT_PARTITION__"


def _is_hidden(name: str) -> bool:
    """Writers keep their bookkeeping and their unfinished work under such names."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name)


def is_part(name: PurePosixPath) -> bool:
    return not any(map(_is_hidden, name.parts)) and not _NO_DATA.fullmatch(name.name)


def require_no_log(names: Iterable[PurePosixPath]) -> None:
    for name in names:
        for table, pattern in LOGGED_TABLES.items():
            if name.match(pattern):
                raise RefusedError(
                    f"The folder belongs to {table} table, whose files include rows that were since changed or "
                    "deleted. Export the table as plain Parquet, or query it with data.sql."
                )


def require_parquet(folder: Path, name: PurePosixPath) -> None:
    """The content decides, because Hive and Trino give their files no extension."""
    if (folder / name).is_file():
        with (folder / name).open("rb") as file:
            if file.read(4) == b"PAR1":
                return
    raise RefusedError(
        f"The folder holds '{name}', which is not a Parquet file, and only a folder of Parquet files is read as one "
        "table. Name a single file, or move this one out of the folder."
    )


def _logs_in(folder: Path) -> list[PurePosixPath]:
    return [PurePosixPath(path) for pattern in LOGGED_TABLES.values() for path in folder.glob(pattern)]


def table_root(folder: PurePosixPath) -> PurePosixPath:
    """Where the log would be, if the folder were a partition of a table or Iceberg's `data`."""
    while "=" in folder.name:
        folder = folder.parent
    return folder.parent if folder.name == "data" else folder


def _natural_order(name: PurePosixPath) -> tuple[list[list[str | int]], str]:
    """part-2 comes before part-10."""
    pieces = [re.split(r"([0-9]+)", part) for part in name.parts]
    return [[int(text) if i % 2 else text for i, text in enumerate(texts)] for texts in pieces], str(name)


def _fail(error: OSError) -> None:
    raise error


def parts(folder: Path) -> list[PurePosixPath]:
    """The table's files, relative to the folder, in an order that is the same on any machine."""
    require_no_log(_logs_in(Path(table_root(PurePosixPath(folder.resolve())))))
    names = []
    for parent, folders, files in os.walk(folder, onerror=_fail, followlinks=True):
        require_no_log(_logs_in(Path(parent)))
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for file in sorted(files):
            name = PurePosixPath(Path(parent, file).relative_to(folder).as_posix())
            if is_part(name):
                require_parquet(folder, name)
                names.append(name)
    if not names:
        raise RefusedError("The folder holds no Parquet files.")
    return sorted(names, key=_natural_order)


def partition_values(name: PurePosixPath) -> dict[str, str | None]:
    """The columns that a path such as year=2025/region=North%20East/part-0.parquet gives to the file's rows."""
    pairs = [part.split("=", 1) for part in name.parent.parts if "=" in part]
    return {unquote(key): None if value == _NULL else unquote(value) for key, value in pairs}

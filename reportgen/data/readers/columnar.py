"""Arrow files and streams, and pandas or Polars frames."""

import warnings
from pathlib import Path
from typing import Any

import pyarrow as pa

from reportgen.data.reading import Cells, Read, Reading, Wanted
from reportgen.data.typing import dictionaries
from reportgen.data.typing.dictionaries import Levels
from reportgen.data.typing.values import from_arrow, from_objects
from reportgen.errors import RefusedError
from reportgen.frame import Column


def column_names(schema: Any) -> list[str]:
    """pandas stores a frame's row labels as one more column."""
    return ["" if name.startswith("__index_level_") else name for name in schema.names]


def to_column(name: str, array: Any, levels: Levels) -> Column | Cells | RefusedError:
    try:
        return dictionaries.as_category(name, array, levels) or from_arrow(name, array)
    except RefusedError as refusal:
        return refusal


def _read_ipc(file: Any, open_reader: Any, wanted: Wanted) -> tuple[Any, Any]:
    """The whole schema, and a table of the wanted columns."""
    schema = open_reader(file).schema
    positions = wanted.positions(column_names(schema))
    file.seek(0)
    options = pa.ipc.IpcReadOptions(included_fields=sorted(set(positions.values())))
    return schema, open_reader(file, options=options).read_all()


def _read_first_feather(file: Any) -> tuple[Any, Any]:
    from pyarrow import feather

    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        table = feather.read_table(file)
    return table.schema, table


def read_arrow(path: Path, wanted: Wanted) -> Reading:
    try:
        with pa.OSFile(bytes(path)) as file:
            signature = file.read(4)
            file.seek(0)
            if signature == b"FEA1":
                title = "Feather"
                schema, table = _read_first_feather(file)
            elif signature == b"ARRO":
                title = "Feather"
                schema, table = _read_ipc(file, pa.ipc.open_file, wanted)
            else:
                title = "an Arrow stream"
                schema, table = _read_ipc(file, pa.ipc.open_stream, wanted)
    except (pa.ArrowException, OSError) as error:
        raise RefusedError(f"The file cannot be read as Feather or as an Arrow stream: {error}") from None
    header = column_names(schema)
    columns: dict[str, Read] = {}
    for name, i in wanted.positions(header).items():
        levels = dictionaries.declared_levels(schema, i, by_r=signature == b"FEA1")  # R's format, with no metadata
        columns[name] = to_column(name, table[header[i]], levels)
    return Reading(columns, table.num_rows, header, {"format": title})


def _from_series(name: str, series: Any) -> Column | Cells | RefusedError:
    dtype = type(series.dtype).__name__
    if hasattr(series, "to_arrow"):  # Polars, whose Categorical, unlike its Enum, has no order of its own
        levels = Levels.ORDERED if dtype == "Enum" else Levels.NONE
        return to_column(name, pa.chunked_array([series.to_arrow()]), levels)
    if series.dtype == object:
        return from_objects(series.where(series.notna(), None).tolist(), declared=True)
    array = pa.array(series, from_pandas=True)
    if not isinstance(array, pa.ChunkedArray):
        array = pa.chunked_array([array])
    if getattr(array.type, "ordered", False):
        return to_column(name, array, Levels.ORDERED)
    return to_column(name, array, Levels.LISTED if dtype == "CategoricalDtype" else Levels.NONE)


def read_frame(frame: Any, wanted: Wanted) -> Reading:
    if not hasattr(frame, "columns") or not hasattr(frame, "dtypes"):
        raise RefusedError(f"data must be a pandas or Polars DataFrame, not {type(frame).__name__}.")
    header = list(frame.columns)
    positions = wanted.positions(header)
    columns: dict[str, Read] = {name: _from_series(name, frame[header[i]]) for name, i in positions.items()}
    return Reading(columns, len(frame), list(map(str, header)), {"format": "a data frame"})

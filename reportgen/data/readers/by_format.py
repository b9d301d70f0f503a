"""Which reader a file goes to. Each reader's library is imported only for a file of its kind."""

from pathlib import Path

from reportgen.data.options import Source
from reportgen.data.reading import Reading, Wanted
from reportgen.errors import RefusedError

_FORMAT_BY_SUFFIX = {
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


def _format_of(path: Path, source: Source) -> str:
    if path.is_dir():
        return "parquet"
    return source.format or _FORMAT_BY_SUFFIX.get(path.suffix.lower(), "text")


def read(path: Path, source: Source, wanted: Wanted) -> Reading:
    file_format = _format_of(path, source)
    if source.columns and file_format not in ("text", "workbook"):
        raise RefusedError("This file names its own columns. data.columns is for text files and workbooks.")
    match file_format:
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
        case _:
            from reportgen.data.readers import statistical

            return statistical.read(path, source, wanted, file_format)

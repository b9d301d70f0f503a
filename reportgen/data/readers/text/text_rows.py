"""The rows of a text table, as Arrow parses them."""

import csv
import io
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from reportgen.data.readers.text.text_file import TextFile
from reportgen.data.readers.text.text_layout import Layout
from reportgen.errors import RefusedError


def _without_padding(stream: Any, layout: Layout, scratch: Path) -> Any:
    """Arrow sees a quote only straight after the separator, and takes each space for a separator of its own."""
    path = scratch / "unpadded.txt"
    with io.TextIOWrapper(stream, "utf-8", newline="") as text, path.open("w", encoding="utf-8", newline="") as copy:
        csv.writer(copy, delimiter=layout.separator).writerows(layout.rows(text))
    return pa.OSFile(bytes(path))


def _parse(stream: Any, layout: Layout, width: int, used: Sequence[int]) -> tuple[Any, list[Any]]:
    """The used columns, named by their positions, and the rows that have another number of values."""
    names = [str(i) for i in range(width)]
    ragged = []

    def on_ragged(row: Any) -> str:
        if row.text.replace(layout.separator, "").replace('""', "").strip():
            ragged.append(row)
        return "skip"

    with stream:
        table = arrow_csv.read_csv(
            stream,
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                quote_char='"' if layout.has_quotes or layout.is_padded else False,
                newlines_in_values=True,
                invalid_row_handler=on_ragged,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=[names[i] for i in used]
            ),
        )
    return table, ragged


def _ragged(rows: Sequence[Any], file: TextFile, start: int) -> RefusedError:
    row = min(rows, key=lambda row: row.text)  # the same one, whichever thread met it first
    number = file.find_line(row.text, after=start)
    line = f"Line {number}" if number else "A line"
    values = "1 value" if row.actual_columns == 1 else f"{row.actual_columns} values"
    remedy = "Correct or remove it, and quote any value that holds the separator."
    if "\n" in row.text or "\r" in row.text:
        remedy = "A quote there runs on into the next line. Close it, or set data.quoted to false."
    return RefusedError(f"{line} has {values} where the table has {row.expected_columns}: {row.text[:60]!r}. {remedy}")


def _refuse_unnamed(table: Any, positions: Sequence[int]) -> None:
    for position in positions:
        if stray := [cell for cell in table[str(position)].unique().to_pylist() if cell.strip()]:
            raise RefusedError(
                f"Column {position + 1} has no name but holds '{stray[0]}', so the columns may have shifted."
            )


def read_rows(
    file: TextFile, span: range, layout: Layout, names: Sequence[str], used: Collection[int], scratch: Path
) -> Any:
    """The `used` columns of the bytes in `span`, each named by its position. Those past the last name must be empty."""
    last_named = max(i for i, name in enumerate(names) if name)
    unnamed = range(last_named + 1, len(names))
    with pa.OSFile(bytes(file.path)) as whole:
        stream = whole.get_stream(span.start, len(span))
        if layout.is_padded:
            stream = _without_padding(stream, layout, scratch)
        table, ragged = _parse(stream, layout, len(names), sorted({*used, *unnamed}))
    if ragged:
        raise _ragged(ragged, file, span.start)
    _refuse_unnamed(table, unnamed)
    return table

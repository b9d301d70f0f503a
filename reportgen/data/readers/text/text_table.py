"""Delimited text."""

import csv
import tempfile
from pathlib import Path

import pyarrow as pa

from reportgen.data.options import Source
from reportgen.data.readers import margins, totals
from reportgen.data.readers.row_shape import RowShape
from reportgen.data.readers.text.quotes import refuse_runaway_quotes
from reportgen.data.readers.text.text_file import TextFile, TextLine, detect_encoding
from reportgen.data.readers.text.text_header import Top, all_names, find_top
from reportgen.data.readers.text.text_layout import SEPARATORS, Layout, usual_width
from reportgen.data.readers.text.text_rows import read_rows
from reportgen.data.reading import HEADER_SEARCH, Cells, Read, Reading, Wanted
from reportgen.errors import RefusedError


def _last_lines(file: TextFile, start: int, layout: Layout) -> list[TextLine]:
    lines = file.last_lines(margins.FOOTER_SEARCH, after=start)
    while lines and not lines[-1].text.strip():
        lines.pop()
    unpaired = [i for i, line in enumerate(lines) if line.text.count('"') % 2]
    if layout.has_quotes and unpaired:  # the end of a quoted note is no footer
        return lines[unpaired[-1] + 1 :]
    return lines


def _how(top: Top, names: list[str]) -> dict[str, str]:
    how = {"separator": SEPARATORS.get(top.layout.separator, top.layout.separator)}
    how["header"] = "none" if top.header_line is None else f"line {top.header_line + 1}"
    if names[: len(top.header)] != top.header:
        how["row names"] = "left out"
    return how


def _read(file: TextFile, source: Source, wanted: Wanted, scratch: Path) -> Reading:
    lines = file.first_lines((source.header_row or 0) + 2 * HEADER_SEARCH)
    texts = [line.text for line in lines]
    if not "".join(texts).strip():
        raise RefusedError("The file is empty: it has no rows.")
    top = find_top(texts, source, wanted)
    layout = top.layout
    offsets = [*(line.offset for line in lines), file.end]
    start = offsets[top.first_row]
    rows = [row for row in layout.sample(texts[top.first_row :]) if any(row)]
    shape = RowShape(rows, max(usual_width(rows), len(top.header)))

    last_lines = _last_lines(file, start, layout)
    last_rows = [layout.cells(line.text) for line in last_lines]
    footer_start = len(last_rows) - margins.footer_length(last_rows, shape)
    end = last_lines[footer_start].offset if footer_start < len(last_lines) else file.end
    header_start = start if top.header_line is None else offsets[top.header_line]
    refuse_runaway_quotes(file, header_start, end, layout, shape)
    body = [line for line in lines[top.first_row :] if line.offset < end and line.text.strip()]
    if not body:
        wanted.positions(top.header)  # a missing column is the likelier fault, so its refusal comes first
        raise RefusedError("The file has column names but no rows.")

    names = all_names(top, layout.sample(line.text for line in body), body[0].text, source)
    positions = wanted.positions(names)
    table = read_rows(file, range(start, end), layout, names, positions.values(), scratch)
    sample = layout.sample(line.text for line in body if last_lines and line.offset < last_lines[0].offset)
    n_totals = totals.total_rows(sample, last_rows[:footer_start], lambda: list(map(totals.as_numbers, table.columns)))
    table = table[: table.num_rows - n_totals]

    columns: dict[str, Read] = {name: Cells(table[str(i)]) for name, i in positions.items()}
    header = [name for name in names if name]
    reading = Reading(columns, table.num_rows, header, _how(top, names), separator=layout.separator)
    margins.account_for_footer(reading, last_rows[footer_start - n_totals :])
    return reading


def read(path: Path, source: Source, wanted: Wanted) -> Reading:
    encoding = source.encoding or detect_encoding(path)
    try:
        with tempfile.TemporaryDirectory() as scratch:
            reading = _read(TextFile.open(path, encoding, Path(scratch)), source, wanted, Path(scratch))
    except (UnicodeError, csv.Error, pa.ArrowInvalid) as error:
        raise RefusedError(
            f"The file is not a text table in {encoding} ({str(error)[:150]}). Set data.encoding or data.format."
        ) from None
    reading.how = {"format": "text", "encoding": encoding} | reading.how
    return reading

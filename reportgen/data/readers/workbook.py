"""Excel and OpenDocument workbooks."""

import datetime
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from reportgen.arrays import Array
from reportgen.data.notes import Note
from reportgen.data.options import Source
from reportgen.data.readers import margins, totals
from reportgen.data.readers.row_shape import RowShape
from reportgen.data.readers.workbook_xml import Place, cell_name, facts_of
from reportgen.data.reading import HEADER_SEARCH, OpenChoiceError, Reading, Wanted, tidy
from reportgen.data.typing import serial_dates
from reportgen.data.typing.values import from_objects
from reportgen.errors import RefusedError, suggest


@dataclass(frozen=True)
class _Sheet:
    name: str
    rows: list[list[Any]]
    header_row: int | None  # from 0
    held: int = 0  # how many of the spec's columns the header has


def _texts(row: list[Any]) -> list[str]:
    return [tidy(int(cell) if isinstance(cell, float) and cell.is_integer() else cell) for cell in row]


def _rows(book: CalamineWorkbook, name: str) -> list[list[Any]]:
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


def _possible_headers(n_rows: int, source: Source) -> range:
    if source.header_row:
        return range(source.header_row - 1, min(source.header_row, n_rows))
    return range(min(n_rows, HEADER_SEARCH))


def _with_header(book: CalamineWorkbook, names: Sequence[str], source: Source, wanted: Wanted) -> _Sheet:
    """The first sheet and row that hold the spec's columns, or else the nearest thing to them."""
    best = _Sheet("", rows=[], header_row=None)
    best_merit = (-1, 0)
    for name in names:
        rows = _rows(book, name)
        for number in _possible_headers(len(rows), source):
            width = sum(isinstance(cell, str) and cell != "" for cell in rows[number])
            held = wanted.held_by(_texts(rows[number])) if width > 1 else 0
            if (held, width) > best_merit:
                best = _Sheet(name, rows, number, held)
                best_merit = (held, width)
            if best.held == len(wanted.required):
                return best
    return best


def _with_named_columns(book: CalamineWorkbook, names: Sequence[str], source: Source, width: int) -> _Sheet:
    """The first sheet that is wide enough for the columns that the spec names."""
    header_row = source.header_row - 1 if source.header_row else None
    for name in names:
        rows = _rows(book, name)
        if rows and len(rows[0]) >= width:
            return _Sheet(name, rows, header_row)
    raise RefusedError(f"data.columns names {width} columns, but no sheet has so many.")


def _choose(book: CalamineWorkbook, source: Source, wanted: Wanted) -> _Sheet:
    if source.sheet is not None and source.sheet not in book.sheet_names:
        raise RefusedError(f"There is no sheet '{source.sheet}'. {suggest(source.sheet, book.sheet_names)}")
    tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in tables if sheet.visible == SheetVisibleEnum.Visible]
    names = [source.sheet] if source.sheet else visible
    if source.columns:
        return _with_named_columns(book, names, source, len(source.columns))
    sheet = _with_header(book, names, source, wanted)
    if sheet.held < len(wanted.required) and not source.sheet:
        hidden = _with_header(book, [table.name for table in tables if table.name not in visible], source, wanted)
        if hidden.held == len(wanted.required):
            raise OpenChoiceError(
                f"Only the hidden sheet '{hidden.name}' has all of the spec's columns. Name it in data.sheet to read "
                "it, or check the names on the visible sheets.",
                option="sheet",
                plain_choice=hidden.name,
            )
    return sheet


def _shape(rows: Sequence[list[Any]], width: int) -> RowShape:
    return RowShape([_texts(row) for row in rows[: 2 * HEADER_SEARCH]], width)


def _placed(columns: Sequence[str], rows: Sequence[list[Any]]) -> list[str]:
    """The spec's names over a sheet's columns, of which the first may be an empty margin."""
    filled = [i for i in range(len(rows[0])) if any(row[i] != "" for row in rows)] if rows else [0]
    margin = max(filled[-1] + 1 - len(columns), 0)
    if margin > filled[0]:
        raise RefusedError(
            f"data.columns names {len(columns)} columns, but the rows have {filled[-1] - filled[0] + 1} values."
        )
    return [""] * margin + list(columns)


def _first_row(sheet: _Sheet, source: Source) -> int:
    if sheet.header_row is None:
        first_rows = [_texts(row) for row in sheet.rows[:HEADER_SEARCH]]
        return margins.title_length(first_rows, _shape(sheet.rows, len(sheet.rows[0])), source.columns or [])
    below = sheet.header_row + 1
    if below < len(sheet.rows) and margins.is_rule(_texts(sheet.rows[below])):
        return below + 1
    return below


def _footer_length(rows: Sequence[list[Any]], last_rows: Sequence[list[str]]) -> int:
    """`last_rows` are the last of the rows, as text."""
    if not rows:
        return 0
    length = margins.footer_length(last_rows, _shape(rows, len(rows[0])))

    def numbers() -> list[Array]:
        columns = zip(*rows[: len(rows) - length], strict=True)
        return [np.array([cell if type(cell) in (int, float) else np.nan for cell in cells]) for cells in columns]

    sample = [_texts(row) for row in rows[: -len(last_rows)][: 2 * HEADER_SEARCH]]
    return length + totals.total_rows(sample, last_rows[: len(last_rows) - length], numbers)


def _refuse_uncalculated(places: Sequence[Place], positions: dict[str, int], rows: range) -> None:
    names = {position: name for name, position in positions.items()}
    for place in places:
        row, column = place
        if row in rows and column in names:
            raise RefusedError(
                f"Column '{names[column]}' has formulas that were never calculated, from cell {cell_name(place)}. "
                "Open the workbook in a spreadsheet program, recalculate it and save it."
            )


def _with_dates_restored(cells: list[Any], origin: datetime.date) -> list[Any]:
    """Among dates, a number is one that has lost its format."""
    kinds = set(map(type, cells))
    if kinds & {datetime.date, datetime.datetime} and kinds & {int, float}:
        return [serial_dates.restored(cell, origin) for cell in cells]
    return cells


def read(path: Path, source: Source, wanted: Wanted) -> Reading:
    try:
        with path.open("rb") as file:
            sheet = _choose(CalamineWorkbook.from_filelike(file), source, wanted)
    except CalamineError as error:
        raise RefusedError(f"The file is not a workbook that can be read: {error}.") from None
    if not sheet.rows:
        raise RefusedError("The workbook has no rows.")
    first_row = _first_row(sheet, source)
    rows = sheet.rows[first_row:]
    last_rows = [_texts(row) for row in rows[-margins.FOOTER_SEARCH :]]
    footer_length = _footer_length(rows, last_rows)
    body = rows[: len(rows) - footer_length]
    header = _placed(source.columns, body) if source.columns else _texts(sheet.rows[sheet.header_row or 0])
    positions = wanted.positions(header)

    facts = facts_of(path, sheet.name)
    # Rows of nothing but such formulas look empty, so those past the last value count too.
    end = first_row + len(body) if footer_length else sys.maxsize
    _refuse_uncalculated(facts.uncalculated, positions, range(first_row, end))
    origin = serial_dates.ORIGIN_1904 if facts.counts_from_1904 else serial_dates.ORIGIN_1900
    how = {"format": "a workbook", "sheet": sheet.name}
    how["header"] = "none" if sheet.header_row is None else f"row {sheet.header_row + 1}"
    reading = Reading({}, len(body), header, how, serial_origin=origin)
    for name, i in positions.items():
        # calamine gives an error cell, such as #DIV/0!, as an empty one.
        cells = [None if row[i] == "" else row[i] for row in body]
        reading.columns[name] = from_objects(_with_dates_restored(cells, origin), declared=False)
        if empty := cells.count(None):
            reading.notes.append(Note(name, "empty_cells", cells=empty))
    margins.account_for_footer(reading, last_rows[len(last_rows) - footer_length :])
    return reading

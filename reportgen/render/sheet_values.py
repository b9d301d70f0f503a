"""A table for a spreadsheet: one raw value a cell, so that numbers stay numbers."""

from typing import Any

from reportgen.document.blocks import WORD_STYLES, Cell, Document, Table
from reportgen.formats import is_absent
from reportgen.render.layout_words import say

_INTERVAL = 2  # values in a cell: one more is an estimate with its interval


def _parts(cell: Cell) -> tuple[Any, ...]:
    return cell.value if isinstance(cell.value, tuple) else (cell.value,)


def _is_small_count(cell: Cell, min_cell: int) -> bool:
    return cell.style == "count" and isinstance(cell.value, int | float) and 0 < cell.value < min_cell


def _raw(cell: Cell, document: Document, width: int) -> list[Any]:
    """`width` values, with None for an empty one."""
    is_words = cell.style in WORD_STYLES and not is_absent(cell.value)
    stays_text = is_words or _is_small_count(cell, document.formats.min_cell)
    parts = (document.text(cell),) if stays_text else _parts(cell)
    values = [None if is_absent(part) or part == "" else part for part in parts]
    return values + [None] * (width - len(values))


def _headers(header: str, width: int) -> list[str]:
    if width == 1:
        return [header]
    limits = [say("lower_limit", header=header), say("upper_limit", header=header)]
    return limits if width == _INTERVAL else [header, *limits]


def split_columns(table: Table, document: Document) -> tuple[list[str], list[list[Any]]]:
    """An interval's limits get a column each, and a group's heading becomes the first column."""
    body = [row for row in table.rows if not isinstance(row, str)]
    widths = [max(len(_parts(cell)) for cell in column) for column in zip(*body, strict=True)]
    has_groups = len(body) < len(table.rows)

    headers = [say("group")] if has_groups else []
    interval_mark = say("with_interval", header="")
    for header, width in zip(table.headers or [say("item"), say("value")], widths, strict=True):
        headers += _headers(header.replace(f" {interval_mark}", ""), width)

    rows = []
    group = ""
    for row in table.rows:
        if isinstance(row, str):
            group = row
            continue
        values: list[Any] = [group] if has_groups else []
        for cell, width in zip(row, widths, strict=True):
            values += _raw(cell, document, width)
        rows.append(values)
    return headers, rows

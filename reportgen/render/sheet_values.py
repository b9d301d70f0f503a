"""A table for a spreadsheet: one raw value a cell, so that numbers stay numbers."""

from typing import Any

from reportgen.document.blocks import WORD_STYLES, Cell, Document, Table
from reportgen.formats import is_absent


def _raw(cell: Cell, document: Document, width: int) -> list[Any]:
    hidden = (
        cell.style == "count" and isinstance(cell.value, int | float) and 0 < cell.value < document.formats.min_cell
    )
    if hidden or (cell.style in WORD_STYLES and not is_absent(cell.value)):
        values: tuple[Any, ...] = (document.text(cell),)
    else:
        values = cell.value if isinstance(cell.value, tuple) else (cell.value,)
    return [None if is_absent(value) or value == "" else value for value in (*values, None, None)[:width]]


def split_columns(table: Table, document: Document) -> tuple[list[str], list[list[Any]]]:
    """An interval's limits get a column each, and a group's heading becomes the first column."""
    body = [row for row in table.rows if not isinstance(row, str)]
    widths = [
        max(len(c.value) if isinstance(c.value, tuple) else 1 for c in column) for column in zip(*body, strict=True)
    ]
    grouped, group, rows = len(body) < len(table.rows), "", []
    headers = ["Group"] * grouped
    for header, width in zip(table.headers or ["Item", "Value"], widths, strict=True):
        name = header.replace(" (95% CI)", "")
        headers += [name] * (width != 2) + [f"{name}, low", f"{name}, high"] * (width > 1)
    for row in table.rows:
        if isinstance(row, str):
            group = row
        else:
            rows.append(
                [group] * grouped
                + [v for cell, width in zip(row, widths, strict=True) for v in _raw(cell, document, width)]
            )
    return headers, rows

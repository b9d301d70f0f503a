"""The names of a text table's columns, and the line on which its rows begin."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.data.options import Source
from reportgen.data.readers import margins
from reportgen.data.readers.row_shape import RowShape, TextRow
from reportgen.data.readers.text.text_layout import Layout, find_header, find_without_header, usual_width, with_padding
from reportgen.data.reading import Wanted, tidy
from reportgen.data.typing.identifiers import names_a_key
from reportgen.errors import RefusedError


@dataclass(frozen=True)
class Top:
    """The top of a table. Its places are indices among the file's first lines."""

    layout: Layout
    header: list[str]
    header_line: int | None
    first_row: int
    has_unnamed_end: bool = False  # the header ends in a separator


def _under_header(lines: Sequence[str], source: Source, wanted: Wanted) -> Top:
    layout, number = find_header(lines, source, wanted)
    layout = with_padding(layout, lines[number:])
    waiting = iter(lines[number:])
    header = [tidy(cell) for cell in next(layout.rows(waiting), [])]
    has_unnamed_end = header[-1:] == [""]
    while header and not header[-1]:
        header.pop()
    first_row = len(lines) - len(list(waiting))
    if first_row < len(lines) and margins.is_rule(layout.cells(lines[first_row])):
        first_row += 1
    return Top(layout, source.columns or header, number, first_row, has_unnamed_end)


def _without_header(lines: Sequence[str], source: Source, columns: list[str]) -> Top:
    layout = with_padding(find_without_header(lines, source, len(columns)), lines)
    rows = [layout.cells(line) for line in lines]
    first_row = margins.title_length(rows, RowShape(rows, usual_width(rows)), columns)
    return Top(layout, columns, None, first_row)


def find_top(lines: Sequence[str], source: Source, wanted: Wanted) -> Top:
    if source.header_row and source.header_row > len(lines):
        raise RefusedError(f"data.header_row is {source.header_row}, but the file ends at line {len(lines)}.")
    if source.columns and not source.header_row:
        return _without_header(lines, source, source.columns)
    return _under_header(lines, source, wanted)


def _has_row_names(top: Top, rows: Sequence[TextRow], first_line: str) -> bool:
    """R leaves the column of row names out of the header. A header that lacks its last name looks much the same."""
    names = [row[0] for row in rows]
    if top.has_unnamed_end or len(set(names)) < len(names):
        return False
    is_spaced = top.layout.separator in " \t"  # or else the extra value may come from a decimal comma
    if first_line.startswith('"') and first_line.count('"') < 2 * len(rows[0]):
        return is_spaced or all(name.isdecimal() for name in names)  # R quotes them, but no other number
    if names_a_key(top.header[0]):
        return False
    if is_spaced:
        return sum(map(_is_fraction, names)) < len(names) / 2  # resampled rows are named like 4.1
    return names == [str(number) for number in range(1, len(names) + 1)]


def _is_fraction(cell: str) -> bool:
    return re.fullmatch(r"-?\d*[.,]\d+", cell) is not None


def all_names(top: Top, rows: Sequence[TextRow], first_line: str, source: Source) -> list[str]:
    """A name for each value in a row, which is empty where the header has none."""
    width = usual_width(rows)
    whole = [row for row in rows if len(row) == width]
    surplus = width - len(top.header)
    if source.columns and (surplus < 0 or any(any(row[len(top.header) :]) for row in whole)):
        raise RefusedError(f"data.columns names {len(top.header)} columns, but the rows have {width} values.")
    if surplus == 1 and top.header and any(row[-1] for row in whole):
        if _has_row_names(top, whole, first_line):
            return ["", *top.header]
        if all(row[-1] for row in whole):
            raise RefusedError(
                f"The header names {len(top.header)} columns, but the rows have {width} values. Name every column in "
                "the header, also one of row names, or quote the values that hold the separator."
            )
    return top.header + [""] * surplus

"""Find a quote that runs on past its line and swallows the rows after it."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.readers.row_shape import RowShape
from reportgen.data.readers.text.text_file import TextFile
from reportgen.data.readers.text.text_layout import Layout
from reportgen.errors import RefusedError

_REMEDY = (
    'Close the quote, or write it twice inside quotes, as in "12"" pipe". '
    "If no value in the file is quoted, set data.quoted to false."
)


def _before_a_value(layout: Layout) -> bytes:
    """The characters after which a quote opens a value. Anywhere else it is an ordinary character."""
    padding = b" " if layout.is_padded else b""
    return re.escape(layout.separator.encode() + padding) + rb"\r\n"


def _may_run_on(text: memoryview, layout: Layout) -> bool:
    """A quick first look, which rules out most files."""
    offsets = pa.py_buffer(np.array([0, len(text)], dtype=np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(text)])
    open_at_line_end = rb'(?:^|[%b])"(?:[^"\r\n]|"")*(?:[\r\n]|$)' % _before_a_value(layout)
    return bool(pc.match_substring_regex(whole, open_at_line_end)[0].as_py())


def _doubtful_values(text: memoryview, layout: Layout, width: int) -> Iterator[re.Match[bytes]]:
    """Quoted values that pass the end of a line, and are badly closed or hold the separators of a whole row.

    One pattern steps over all other quotes, because a loop over them would be slow.
    """
    separator = re.escape(layout.separator.encode())
    closing = rb'"(?= *(?:%b|[\r\n]|\Z))' % separator
    ordinary = rb'(?<=[^%b])"' % _before_a_value(layout)
    on_one_line = rb'"[^"\r\n]*+(?:""[^"\r\n]*+)*+"'
    part = rb'[^"%b]*+(?:""[^"%b]*+)*+' % (separator, separator)
    short_of_a_row = rb'"%b(?:%b%b){0,%d}+%b' % (part, separator, part, max(width - 2, 0), closing)
    passed_over = rb'(?:[^"]*+(?:%b|%b|%b))*+[^"]*+' % (ordinary, on_one_line, short_of_a_row)
    doubtful = rb'(?P<value>"[^"]*+(?:""[^"]*+)*+)(?P<closed>%b)?' % closing
    return (found for found in re.finditer(rb"%b(?:%b)?" % (passed_over, doubtful), text) if found["value"])


def _holds_rows(lines: list[str], layout: Layout, shape: RowShape) -> bool:
    """One line of a real note can pass for a row, with the row's other values beside it. Two do not."""
    rows = [replace(layout, quoted=False).cells(line) for line in lines]
    like_rows = [shape.resembles(row, ignoring=[i for i, cell in enumerate(row) if '"' in cell]) for row in rows]
    return sum(like_rows) >= 2


def refuse_runaway_quotes(file: TextFile, start: int, end: int, layout: Layout, shape: RowShape) -> None:
    """Look at the bytes from `start` to `end`."""
    text = file.content[start:end]
    if not (layout.has_quotes and file.has_quote() and _may_run_on(text, layout)):
        return
    for found in _doubtful_values(text, layout, shape.width):
        opens, closes = (start + offset for offset in found.span("value"))
        if not found["closed"]:
            problem = "is not closed, so it would swallow the lines after it"
            raise RefusedError(f"The quote on line {file.line_number(opens)} {problem}. {_REMEDY}")
        if not layout.trusts_quotes and _holds_rows(file.lines_over(opens, closes), layout, shape):
            raise RefusedError(
                f"The quote on line {file.line_number(opens)} runs on to line {file.line_number(closes)}, and would "
                f"swallow the rows between them. {_REMEDY} If those lines are one value, set it to true."
            )

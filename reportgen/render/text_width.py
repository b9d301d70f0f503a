"""The width of text in the report's typeface, so that labels and columns can be laid out before they are drawn."""

import unicodedata
from functools import cache
from pathlib import Path

from PIL import ImageFont

from reportgen.document.blocks import TEXT_WIDTH, Document, Table

POINTS = 72 / 25.4  # in a millimetre
_BOLD = 1.06
# In ems:
_PADDING = 1.2
_LONGEST_WHOLE_WORD = 12
_LONGEST_UNWRAPPED_TEXT = 9


@cache
def _font(path: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, 1000, layout_engine=ImageFont.Layout.BASIC)


@cache
def _advance(path: Path, character: str) -> float:
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else _font(path).getlength(character) / 1000


def width(text: str, font: Path, size: float, *, bold: bool = False) -> float:
    return sum(_advance(font, character) for character in text) * size * (_BOLD if bold else 1)


def _column_widths(table: Table, column: int, document: Document, font: Path) -> tuple[float, float]:
    """In ems, the least that a column needs, and what it needs for nothing to wrap."""
    cells = [row[column] for row in table.rows if not isinstance(row, str)]
    texts = {document.text(cell) for cell in cells}
    header = table.headers[column] if table.headers else ""
    is_numeric = table.numeric[column]
    is_bold = not (is_numeric or table.headers) or cells[0].style == "status"
    widest_text = max(width(text, font, 1, bold=is_bold) for text in texts)

    wrapping = [header] if is_numeric else [header, *texts]
    widest_word = max((width(word, font, 1, bold=True) for text in wrapping for word in text.split()), default=0)
    unwrapped = widest_text if is_numeric else min(widest_text, _LONGEST_UNWRAPPED_TEXT)
    padding = _PADDING
    if not is_numeric and column > 0 and table.numeric[column - 1]:
        padding += 1  # text would seem to run on from the numbers before it
    least = padding + max(min(widest_word, _LONGEST_WHOLE_WORD), unwrapped)
    wanted = padding + max(widest_text, width(header, font, 1, bold=True))
    return least, max(least, wanted)


def column_shares(table: Table, document: Document, font: Path, size: float) -> tuple[list[float], float]:
    """Each column's share of the page, and the type size at which every number fits on one line.

    Text wraps, so its columns give way first. The engine would cut off a table that is too wide, without a word.
    """
    n_columns = len(table.numeric)
    if table.roomy or not table.headers:
        shares = [0.25, 0.75] if n_columns == 2 else [1 / n_columns] * n_columns
        return shares, size
    room = TEXT_WIDTH * POINTS / size
    least, wanted = zip(*(_column_widths(table, i, document, font) for i in range(n_columns)), strict=True)
    if sum(least) > room:
        return [need / sum(least) for need in least], size * room / sum(least)
    if sum(wanted) > room:
        spare = (room - sum(least)) / (sum(wanted) - sum(least))
        return [(low + spare * (high - low)) / room for low, high in zip(least, wanted, strict=True)], size
    return [(need + (room - sum(wanted)) / len(wanted)) / room for need in wanted], size

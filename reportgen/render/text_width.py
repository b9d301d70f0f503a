"""The width of text in the report's typeface, so that labels and columns can be laid out before they are drawn."""

import unicodedata
from functools import cache
from pathlib import Path

from PIL import ImageFont

from reportgen.document.blocks import TEXT_WIDTH, Document, Table

POINTS = 72 / 25.4  # in a millimetre
_BOLD = 1.06


@cache
def _font(path: Path) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, 1000, layout_engine=ImageFont.Layout.BASIC)


@cache
def _advance(path: Path, character: str) -> float:
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else _font(path).getlength(character) / 1000


def width(text: str, font: Path, size: float, *, bold: bool = False) -> float:
    return sum(_advance(font, character) for character in text) * size * (_BOLD if bold else 1)


def column_shares(table: Table, document: Document, font: Path, size: float) -> tuple[list[float], float]:
    """Each column's share of the page, and the type size at which every number fits on one line.

    Text wraps, so its columns give way first. The engine would cut off a table that is too wide, without a word.
    """
    room, rows = TEXT_WIDTH * POINTS / size, [row for row in table.rows if not isinstance(row, str)]
    least, wanted = [], []
    for i, numeric in enumerate(table.numeric):
        header = table.headers[i] if table.headers else ""
        texts = {document.text(row[i]) for row in rows}
        whole = max(
            width(text, font, 1, bold=not (numeric or table.headers) or rows[0][i].style == "status") for text in texts
        )
        words = [
            width(word, font, 1, bold=True) for text in [header, *(() if numeric else texts)] for word in text.split()
        ]
        padding = 1.2 + (i > 0 and table.numeric[i - 1] and not numeric)
        least.append(padding + max(min(max(words, default=0), 12), whole if numeric else min(whole, 9)))
        wanted.append(max(least[-1], padding + max(whole, width(header, font, 1, bold=True))))
    if table.roomy or not table.headers:
        return ([1 / len(least)] * len(least) if len(least) != 2 else [0.25, 0.75]), size
    if sum(least) > room:
        return [need / sum(least) for need in least], size * room / sum(least)
    if sum(wanted) > room:
        spare = (room - sum(least)) / (sum(wanted) - sum(least))
        return [(low + spare * (high - low)) / room for low, high in zip(least, wanted, strict=True)], size
    return [(need + (room - sum(wanted)) / len(wanted)) / room for need in wanted], size

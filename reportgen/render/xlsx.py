"""Every table on its own sheet. Numbers are numbers, and text is never a formula."""

import datetime
import io
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import xlsxwriter

from reportgen.document.blocks import Document, Table
from reportgen.document.words import status_words
from reportgen.formats import is_absent
from reportgen.render import printable
from reportgen.render.brand import Brand
from reportgen.render.sheet_values import split_columns
from reportgen.results.results import Results, shown_status

_LONGEST_NAME = 31  # Excel's limit
_DANGLING_WORDS = re.compile(r"( (and|at|by|for|in|is|of|on|the))+$")


def _sheet_name(title: str) -> str:
    plain = re.sub(r"[^\w -]", "", title)
    return _DANGLING_WORDS.sub("", textwrap.shorten(plain, _LONGEST_NAME, placeholder="", break_on_hyphens=False))


def _sheets(document: Document, results: Results) -> Iterator[tuple[str, str, list[str], list[list[Any]]]]:
    keys = ["status", "rule", "model", "sample", "subject", "value", "threshold", "message"]
    yield (
        "Findings",
        f"Findings. Verdict: {status_words()[results.standing]}.",
        [key.title() for key in keys],
        printable.throughout([[shown_status(row), *(row[key] for key in keys[1:])] for row in results.findings]),
    )
    for chapter in document.chapters.values():
        for table in (block for block in chapter.blocks if isinstance(block, Table)):
            if table.number:
                title = chapter.title if chapter.name != "details" else ""
                yield (
                    _sheet_name(f"Table {table.number} {title}"),
                    f"{table.caption} {table.note}".strip(),
                    *split_columns(table, document),
                )
        if chapter.name in ("summary", "provenance"):
            unnumbered = [block for block in chapter.blocks if isinstance(block, Table)]
            for place, table in enumerate(unnumbered, 1):
                name = chapter.title if place == 1 else f"{chapter.title} {place}"
                yield name, chapter.title, *split_columns(table, document)


def render(document: Document, results: Results, brand: Brand) -> bytes:
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"title": document.title, "created": datetime.datetime.fromisoformat(document.date)})
        bold, head = (
            book.add_format({"bold": True}),
            book.add_format({"bold": True, "font_color": "white", "bg_color": brand.colour}),
        )
        contents = book.add_worksheet("Contents")
        contents.write_string(0, 0, document.title, bold)
        contents.write_string(
            1, 0, " · ".join([*(value for _, value in document.cover), *["Draft"] * document.options.draft])
        )
        contents.set_column(0, 0, 34)
        for place, (name, caption, headers, rows) in enumerate(_sheets(document, results), 3):
            contents.write_url(place, 0, f"internal:'{name}'!A1", string=name)
            contents.write_string(place, 1, caption)
            sheet = book.add_worksheet(name)
            sheet.write_string(0, 0, caption, bold)
            for i, row in enumerate([headers, *rows], 2):
                for j, value in enumerate(row):
                    if not is_absent(value):
                        (sheet.write_string if isinstance(value, str) else sheet.write_number)(
                            i, j, value, head if i == 2 else None
                        )
            for j, column in enumerate(zip(headers, *rows, strict=True)):
                sheet.set_column(
                    j, j, min(max(12, *(len(value) + 2 for value in column if isinstance(value, str))), 70)
                )
            sheet.freeze_panes(3, 0)
    return output.getvalue()

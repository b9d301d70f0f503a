"""Every table on its own sheet. Numbers are numbers, and text is never a formula."""

import datetime
import io
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import xlsxwriter

from reportgen.document.blocks import Chapter, Document, Table
from reportgen.document.words import status_words
from reportgen.formats import is_absent
from reportgen.render import printable
from reportgen.render.brand import Brand
from reportgen.render.layout_words import say
from reportgen.render.sheet_values import split_columns
from reportgen.results.findings import Finding
from reportgen.results.results import Results

_LONGEST_NAME = 31  # Excel's limit
_HEADER_ROW = 2  # from 0, below the caption and an empty row
_NARROWEST = 12  # characters
_WIDEST = 70
_CHAPTERS_OF_FACTS = ("summary", "provenance")  # their tables get sheets although they have no numbers


@dataclass(frozen=True)
class _Worksheet:
    name: str
    caption: str
    headers: list[str]
    rows: list[list[Any]]


def _sheet_name(title: str) -> str:
    plain = re.sub(r"[^\w -]", "", title)
    name_words = textwrap.shorten(plain, _LONGEST_NAME, placeholder="", break_on_hyphens=False).split()
    while name_words[-1] in say("dangling_words").split():
        name_words.pop()
    return " ".join(name_words)


def _findings_sheet(results: Results) -> _Worksheet:
    columns: dict[str, Callable[[Finding], object]] = {
        say("status"): lambda finding: finding.shown_status,
        say("rule"): Finding.rule,
        say("model"): Finding.model,
        say("sample"): Finding.sample,
        say("subject"): Finding.subject,
        say("value"): Finding.value,
        say("threshold"): Finding.threshold,
        say("message"): Finding.message,
    }
    rows = [[column(finding) for column in columns.values()] for finding in results.findings]
    caption = say("findings_caption", verdict=status_words()[results.standing])
    return _Worksheet(say("findings"), caption, list(columns), printable.throughout(rows))


def _chapter_sheets(chapter: Chapter, document: Document) -> Iterator[_Worksheet]:
    tables = [block for block in chapter.blocks if isinstance(block, Table)]
    for table in tables:
        if table.number:
            name = say("table_number", number=table.number)
            if chapter.name != "details":
                name += f" {chapter.title}"
            caption = f"{table.caption} {table.note}".strip()
            yield _Worksheet(_sheet_name(name), caption, *split_columns(table, document))
    if chapter.name in _CHAPTERS_OF_FACTS:
        for place, table in enumerate(tables, 1):
            name = chapter.title if place == 1 else f"{chapter.title} {place}"
            yield _Worksheet(name, chapter.title, *split_columns(table, document))


def _write_contents(page: Any, document: Document, sheets: list[_Worksheet], bold: Any) -> None:
    details = [value for _, value in document.cover]
    if document.options.draft:
        details.append(say("draft"))
    page.write_string(0, 0, document.title, bold)
    page.write_string(1, 0, " · ".join(details))
    page.set_column(0, 0, _LONGEST_NAME + 3)
    for row, sheet in enumerate(sheets, 3):
        page.write_url(row, 0, f"internal:'{sheet.name}'!A1", string=sheet.name)
        page.write_string(row, 1, sheet.caption)


def _write_sheet(page: Any, sheet: _Worksheet, bold: Any, heading: Any) -> None:
    page.write_string(0, 0, sheet.caption, bold)
    for column, header in enumerate(sheet.headers):
        page.write_string(_HEADER_ROW, column, header, heading)
    for row, values in enumerate(sheet.rows, _HEADER_ROW + 1):
        for column, value in enumerate(values):
            if isinstance(value, str):
                page.write_string(row, column, value)
            elif not is_absent(value):
                page.write_number(row, column, value)
    for column, cells in enumerate(zip(sheet.headers, *sheet.rows, strict=True)):
        wanted = max(len(cell) + 2 for cell in cells if isinstance(cell, str))
        page.set_column(column, column, min(max(wanted, _NARROWEST), _WIDEST))
    page.freeze_panes(_HEADER_ROW + 1, 0)


def render(document: Document, results: Results, brand: Brand) -> bytes:
    sheets = [_findings_sheet(results)]
    for chapter in document.chapters.values():
        sheets += _chapter_sheets(chapter, document)
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"title": document.title, "created": datetime.datetime.fromisoformat(document.date)})
        bold = book.add_format({"bold": True})
        heading = book.add_format({"bold": True, "font_color": "white", "bg_color": brand.colour})
        _write_contents(book.add_worksheet(say("contents")), document, sheets, bold)
        for sheet in sheets:
            _write_sheet(book.add_worksheet(sheet.name), sheet, bold, heading)
    return output.getvalue()

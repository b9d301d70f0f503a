"""The report in Word, with real styles, captions and a contents field."""

import datetime
import itertools
from collections.abc import Sequence
from typing import Any

from docx.enum.text import WD_TAB_ALIGNMENT
from docx.shared import Mm, Pt, RGBColor

from reportgen.document.blocks import (
    TEXT_WIDTH,
    Block,
    Cards,
    Cell,
    Chapter,
    Document,
    Figure,
    Findings,
    Prose,
    Table,
    Text,
    Verdict,
)
from reportgen.document.words import status_words
from reportgen.render import text_width, word_parts, word_prose
from reportgen.render.brand import Brand
from reportgen.render.layout_words import say
from reportgen.render.word_file import INK, TABLE_SIZE, WordFile

_PAPER = {"a4": (210, 297), "letter": (215.9, 279.4)}
_STATUS_COLOURS = {"pass": "14683F", "warn": "8A5200", "not_assessed": "8A5200", "fail": "B3261E"}
_ROLES = {
    "lead": "Lead",
    "body": "Normal",
    "note": "Note",
    "pointer": "Note",
    "heading": "Heading 3",
    "formula": "Code",
    "code": "Code",
}
_LONGEST_PROPERTY = 255  # Word's limit


def _set_up_pages(file: WordFile, document: Document) -> None:
    section = file.docx.sections[0]
    width, height = _PAPER[document.options.paper]
    section.page_width = Mm(width)
    section.page_height = Mm(height)
    section.left_margin = section.right_margin = Mm((width - TEXT_WIDTH) / 2)
    section.top_margin = section.bottom_margin = Mm(22)
    for name in ("Header", "Footer"):
        stops = file.docx.styles[name].paragraph_format.tab_stops
        stops.clear_all()
        stops.add_tab_stop(Mm(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
    section.different_first_page_header_footer = not document.options.draft  # the cover keeps only a watermark

    header = section.header.paragraphs[0]
    header.text = f"{document.running_title}\t{document.options.classification or ''}"
    if document.options.draft:
        word_parts.watermark(header, say("draft").upper())
    footer = section.footer.paragraphs[0]
    footer.text = f"{document.footer}\t"
    page = word_parts.placeholder("PAGE", 1)
    pages = word_parts.placeholder("NUMPAGES", 1)
    word_parts.add_with_fields(footer, say("page_number", page=page, pages=pages))


def _set_properties(file: WordFile, document: Document) -> None:
    about = file.docx.core_properties
    about.title = document.title[:_LONGEST_PROPERTY]
    about.author = (document.options.author or "")[:_LONGEST_PROPERTY]
    about.comments = about.last_modified_by = ""
    about.created = about.modified = datetime.datetime.fromisoformat(document.date)


def _add_status(paragraph: Any, status: str, text: str) -> None:
    run = paragraph.add_run(text)
    run.bold = True
    run.font.color.rgb = RGBColor.from_string(_STATUS_COLOURS.get(status, INK))


def _numbered(number: str, title: str) -> str:
    return f"{number} {title}".strip()


class _Writer:
    def __init__(self, file: WordFile, document: Document, brand: Brand, images: Sequence[bytes]) -> None:
        self.file = file
        self.document = document
        self.brand = brand
        self._images = iter(images)
        self._bookmark_ids = itertools.count()

    def cover(self) -> None:
        if self.brand.logo:
            self.file.picture(self.brand.logo, say("logo"), height=Mm(16))
        kind = self.file.paragraph(say("kind_of_document", brief=False), "Lead")
        kind.paragraph_format.space_before = Pt(120)
        self.file.paragraph(self.document.title, "Title")
        for name, value in [(say("organisation"), self.document.options.organisation), *self.document.cover]:
            if value:
                self.file.paragraph(f"{name}: {value}")

    def contents(self) -> None:
        title = self.file.paragraph(style="Lead")
        title.add_run(say("contents")).bold = True
        title.paragraph_format.page_break_before = True
        entry = self.file.paragraph(style="toc 1")
        word_parts.open_field(entry, r'TOC \o "1-2" \h \z')
        word_parts.link(entry, self.document.summary.name, self.document.summary.title)
        for part in self.document.parts:
            entry = self.file.paragraph(style="toc 1")
            word_parts.link(entry, part.chapters[0].name, _numbered(part.number, part.title))
            for chapter in part.chapters:
                entry = self.file.paragraph(style="toc 2")
                word_parts.link(entry, chapter.name, _numbered(chapter.number, chapter.title))
        word_parts.field_mark(entry, "end")

    def heading(self, text: str, *, level: int, new_page: bool) -> Any:
        heading = self.file.paragraph(text, f"Heading {level}")
        heading.paragraph_format.page_break_before = new_page
        return heading

    def chapter(self, chapter: Chapter, *, level: int, new_page: bool) -> None:
        heading = self.heading(_numbered(chapter.number, chapter.title), level=level, new_page=new_page)
        word_parts.bookmark(heading, chapter.name, next(self._bookmark_ids))
        for block in chapter.blocks:
            self._block(block)

    def _block(self, block: Block) -> None:
        match block:
            case Text():
                self.file.paragraph(block.text, _ROLES[block.role])
            case Prose():
                if block.label:
                    self.file.paragraph(block.label, "Heading 3")
                word_prose.write(self.file, block.markdown, self._table)
            case Table():
                self._table(block)
            case Figure():
                self._figure(block)
            case Verdict():
                paragraph = self.file.paragraph(style="Lead")
                _add_status(paragraph, block.status, f"{status_words()[block.status]}. ")
                paragraph.add_run(block.text)
            case Cards():
                values = [Cell("\n".join([self.document.text(card.value), *card.details])) for card in block.cards]
                self._table(Table("", [card.title for card in block.cards], [values]))
            case Findings():
                self._findings(block)

    def _findings(self, block: Findings) -> None:
        for finding in block.findings:
            paragraph = self.file.paragraph(style="List Bullet")
            _add_status(paragraph, finding.status, f"{status_words()[finding.status]}: {finding.title}. ")
            paragraph.add_run(f"{finding.message} ({finding.rule})" if finding.rule else finding.message)

    def _caption(self, label: str, caption: str) -> Any:
        paragraph = self.file.paragraph(style="Caption")
        word_parts.add_with_fields(paragraph, label)
        paragraph.add_run(f". {caption}")
        return paragraph

    def _figure(self, figure: Figure) -> None:
        description = " ".join(filter(None, figure.descriptions))
        picture = self.file.picture(next(self._images), description, width=Mm(figure.width * figure.across))
        picture.paragraph_format.keep_with_next = True
        number = word_parts.placeholder(r"SEQ Figure \* ARABIC", figure.number)
        self._caption(say("figure_number", number=number), figure.caption)

    def _table(self, block: Table) -> None:
        if block.number:
            number = word_parts.placeholder(r"SEQ Table \* ARABIC", block.number)
            caption = self._caption(say("table_number", number=number), block.caption)
            caption.paragraph_format.keep_with_next = True
        shares, _ = text_width.column_shares(block, self.document, self.brand.font("regular"), TABLE_SIZE)
        table = self.file.docx.add_table(0, len(shares))
        table.style = self.file.table_style
        table.autofit = False
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Mm(TEXT_WIDTH * share)
        if block.headers:
            row = table.add_row()
            word_parts.keep_row(row, header=True)
            for cell, header, is_numeric in zip(row.cells, block.headers, block.numeric, strict=True):
                self._fill(cell, header, is_numeric=is_numeric, is_heading=True)
        for content in block.rows:
            self._table_row(table.add_row(), content, block)
        self.file.paragraph(block.note, "Note")

    def _table_row(self, row: Any, content: Sequence[Cell] | str, block: Table) -> None:
        word_parts.keep_row(row, header=False)
        cells = row.cells
        if isinstance(content, str):
            self._fill(cells[0].merge(cells[-1]), content, is_numeric=False, is_heading=True)
            return
        if block.roomy:
            row.height = Mm(12)
        for cell, value, is_numeric in zip(cells, content, block.numeric, strict=True):
            self._fill(cell, self.document.text(value), is_numeric=is_numeric, is_heading=False)

    def _fill(self, cell: Any, text: str, *, is_numeric: bool, is_heading: bool) -> None:
        paragraph = cell.paragraphs[0]
        self.file.set_style(paragraph, "Table Number" if is_numeric else "Table Text")
        run = paragraph.add_run(text)
        if is_heading:
            run.bold = True
            paragraph.paragraph_format.keep_with_next = True


def render(document: Document, brand: Brand, images: Sequence[bytes]) -> bytes:
    file = WordFile(brand)
    _set_up_pages(file, document)
    _set_properties(file, document)
    writer = _Writer(file, document, brand, images)
    writer.cover()
    writer.chapter(document.summary, level=1, new_page=True)
    writer.contents()
    for part in document.parts:
        is_appendices = not part.number
        writer.heading(_numbered(part.number, part.title), level=1, new_page=part is document.parts[0] or is_appendices)
        for chapter in part.chapters:
            writer.chapter(chapter, level=2, new_page=False)
    return file.content()

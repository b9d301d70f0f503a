"""The report in Word, with real styles, captions and a contents field."""

import datetime
import io
from collections.abc import Sequence
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.shared import Mm, Pt, RGBColor

from reportgen.document.blocks import (
    TEXT_WIDTH,
    Block,
    Cards,
    Cell,
    Document,
    Figure,
    Findings,
    Prose,
    Table,
    Text,
    Verdict,
)
from reportgen.document.words import status_words
from reportgen.render import prose, text_width, word_parts
from reportgen.render.brand import Brand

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
# name: size, bold, in the brand's colour, space before and after
_STYLES = {
    "Normal": (10, False, False, 0, 6),
    "Title": (26, True, True, 0, 18),
    "Heading 1": (16, True, True, 18, 6),
    "Heading 2": (12.5, True, True, 14, 4),
    "Heading 3": (10.5, True, False, 10, 3),
    "Caption": (9, False, False, 8, 4),
    "Lead": (10.5, False, False, 0, 6),
    "Note": (8.5, False, False, 4, 8),
    "Code": (8.5, False, False, 2, 6),
    "Table Text": (8.5, False, False, 2, 2),
    "Table Number": (8.5, False, False, 2, 2),
    "toc 1": (10, True, False, 6, 1),
    "toc 2": (10, False, False, 0, 1),
    "Header": (8, False, False, 0, 0),
    "Footer": (8, False, False, 0, 0),
}


class _Writer:
    def __init__(self, document: Document, brand: Brand, images: Sequence[bytes]) -> None:
        self.document, self.brand, self.images = document, brand, iter(images)
        self.file: Any = docx.Document()
        self.ids: dict[str, str] = {}
        styles = self.file.styles
        for name, (size, bold, coloured, before, after) in _STYLES.items():
            style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.element.get_or_add_rPr()._remove_rFonts()  # the theme's font would win over a named one
            # Word substitutes a font that the reader lacks, so the default is one that every reader has.
            style.font.name = "Consolas" if name == "Code" else brand.family if brand.regular else "Arial"
            style.font.size, style.font.bold = Pt(size), bold
            style.font.color.rgb = RGBColor.from_string(
                brand.colour[1:] if coloured else "505A66" if name == "Note" else "22272E"
            )
            style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
            style.paragraph_format.line_spacing, self.ids[name] = 1.05, style.style_id
        styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        word_parts.colour_rules(styles["Title"], brand.colour[1:])
        styles["toc 2"].paragraph_format.left_indent = Mm(6)
        self.table_style = styles.add_style("Report Table", WD_STYLE_TYPE.TABLE)
        word_parts.table_style(self.table_style)

    def paragraph(self, text: str = "", style: str = "Normal") -> Any:
        paragraph = self.file.add_paragraph(text)
        paragraph._p.style = self.ids.get(style) or self.file.styles[style].style_id
        return paragraph

    def page(self) -> None:
        document, section = self.document, self.file.sections[0]
        width, height = _PAPER[document.options.paper]
        section.page_width, section.page_height = Mm(width), Mm(height)
        section.left_margin = section.right_margin = Mm((width - TEXT_WIDTH) / 2)
        section.top_margin = section.bottom_margin = Mm(22)
        for name in ("Header", "Footer"):
            stops = self.file.styles[name].paragraph_format.tab_stops
            stops.clear_all()
            stops.add_tab_stop(Mm(TEXT_WIDTH), WD_TAB_ALIGNMENT.RIGHT)
        section.different_first_page_header_footer = not document.options.draft  # the cover keeps only a watermark
        header, footer = section.header.paragraphs[0], section.footer.paragraphs[0]
        header.text, footer.text = (
            f"{document.running_title}\t{document.options.classification or ''}",
            f"{document.footer}\tPage ",
        )
        word_parts.field(footer, "PAGE", "1")
        footer.add_run(" of ")
        word_parts.field(footer, "NUMPAGES", "1")
        if document.options.draft:
            word_parts.watermark(header)
        about = self.file.core_properties
        about.title, about.author, about.comments, about.last_modified_by = (
            document.title[:255],
            (document.options.author or "")[:255],
            "",
            "",
        )
        about.created = about.modified = datetime.datetime.fromisoformat(document.date)

    def picture(self, image: bytes, description: str, **size: Any) -> Any:
        paragraph = self.paragraph()
        paragraph.add_run().add_picture(io.BytesIO(image), **size)._inline.docPr.set("descr", description)
        return paragraph

    def cover(self) -> None:
        if self.brand.logo:
            self.picture(self.brand.logo, "Logo", height=Mm(16))
        self.paragraph("Model validation report", "Lead").paragraph_format.space_before = Pt(120)
        self.paragraph(self.document.title, "Title")
        for name, value in [("Organisation", self.document.options.organisation), *self.document.cover]:
            if value:
                self.paragraph(f"{name}: {value}")

    def contents(self) -> None:
        title = self.paragraph(style="Lead")
        title.add_run("Contents").bold = title.paragraph_format.page_break_before = True
        entries = [(1, self.document.summary.title, "summary")]
        for part in self.document.parts:
            entries += [(1, f"{part.number} {part.title}".strip(), part.chapters[0].name)]
            entries += [(2, f"{chapter.number} {chapter.title}", chapter.name) for chapter in part.chapters]
        for i, (level, text, name) in enumerate(entries):
            paragraph = self.paragraph(style=f"toc {level}")
            if i == 0:
                word_parts.open_field(paragraph, r'TOC \o "1-2" \h \z')
            word_parts.link(paragraph, name, text)
        word_parts.field_mark(paragraph, "end")

    def caption(self, kind: str, block: Table | Figure) -> Any:
        paragraph = self.paragraph(f"{kind} ", "Caption")
        word_parts.field(paragraph, f"SEQ {kind} \\* ARABIC", str(block.number))
        paragraph.add_run(f". {block.caption}")
        return paragraph

    def table(self, block: Table) -> None:
        if block.number:
            self.caption("Table", block).paragraph_format.keep_with_next = True
        numeric = block.numeric
        rows = [row if isinstance(row, str) else list(map(self.document.text, row)) for row in block.rows]
        rows[:0] = [list(block.headers)] * bool(block.headers)
        shares, _ = text_width.column_shares(block, self.document, self.brand.font("regular"), _STYLES["Table Text"][0])
        table = self.file.add_table(len(rows), len(numeric))
        table.style, table.autofit = self.table_style, False
        for column, share in zip(table.columns, shares, strict=True):
            column.width = Mm(TEXT_WIDTH * share)
        for i, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
            heading, cells = isinstance(texts, str) or (i == 0 and bool(block.headers)), row.cells
            word_parts.keep_row(row, header=i == 0 and bool(block.headers))
            row.height = Mm(12) if block.roomy and not heading else None
            for cell, share in zip(cells, shares, strict=True):
                cell.width = Mm(TEXT_WIDTH * share)
            pairs = (
                [(cells[0].merge(cells[-1]), texts, False)]
                if isinstance(texts, str)
                else zip(cells, texts, numeric, strict=True)
            )
            for cell, text, right in pairs:
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self.ids["Table Number" if right else "Table Text"]
                run = paragraph.add_run(text)
                if heading:
                    run.bold = paragraph.paragraph_format.keep_with_next = True
        self.paragraph(block.note, "Note")

    def prose(self, block: Prose) -> None:
        if block.label:
            self.paragraph(block.label, "Heading 3")
        lists: list[int | None] = []
        rows: list[list[Cell]] = []
        style, marker = "Normal", ""
        for token in prose.tokens(block.markdown):
            if token.type in ("bullet_list_open", "ordered_list_open"):
                lists.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            elif token.type.endswith("list_close"):
                lists.pop()
            elif token.type == "list_item_open":
                number = lists[-1]
                style = ("List Bullet" if number is None else "List") + f" {min(len(lists), 3)}" * (len(lists) > 1)
                marker, lists[-1] = ("", None) if number is None else (f"{number}.\t", number + 1)
            elif token.type == "heading_open":
                style = "Heading 3"
            elif token.type == "tr_open":
                rows.append([])
            elif token.type == "table_close":
                self.table(Table("", [cell.value for cell in rows[0]], rows[1:]) if rows[1:] else Table("", [], rows))
                rows = []
            elif token.type in ("fence", "code_block"):
                self.paragraph(token.content.rstrip(), "Code")
            elif token.type == "inline" and rows:
                rows[-1].append(Cell("".join(child.content for child in token.children)))
            elif token.type == "inline":
                _add_runs(self.paragraph(marker, style), token.children)
                style, marker = "Normal", ""

    def block(self, block: Block) -> None:
        if isinstance(block, Text):
            self.paragraph(block.text, _ROLES[block.role])
        elif isinstance(block, Prose):
            self.prose(block)
        elif isinstance(block, Table):
            self.table(block)
        elif isinstance(block, Figure):
            picture = self.picture(
                next(self.images), " ".join(filter(None, block.descriptions)), width=Mm(block.width * block.across)
            )
            picture.paragraph_format.keep_with_next = True
            self.caption("Figure", block)
        elif isinstance(block, Verdict):
            paragraph = self.paragraph(style="Lead")
            _status(paragraph, block.status, f"{status_words()[block.status]}. ")
            paragraph.add_run(block.text)
        elif isinstance(block, Cards):
            values = [Cell("\n".join([self.document.text(card.value), *card.details])) for card in block.cards]
            self.table(Table("", [card.title for card in block.cards], [values]))
        elif isinstance(block, Findings):
            for finding in block.findings:
                paragraph = self.paragraph(style="List Bullet")
                _status(paragraph, finding.status, f"{status_words()[finding.status]}: {finding.title}. ")
                paragraph.add_run(finding.message + f" ({finding.rule})" * bool(finding.rule))


def _status(paragraph: Any, status: str, text: str) -> None:
    run = paragraph.add_run(text)
    run.bold, run.font.color.rgb = True, RGBColor.from_string(_STATUS_COLOURS.get(status, "22272E"))


def _add_runs(paragraph: Any, tokens: list[Any]) -> None:
    depth, address = {"strong": 0, "em": 0}, ""
    for token in tokens:
        if token.tag in depth:
            depth[token.tag] += token.nesting
        address = token.attrs.get("href", address)
        text = {"softbreak": " ", "hardbreak": "\n", "link_close": f" ({address})"}.get(token.type, token.content)
        if text:
            run = paragraph.add_run(text)
            run.bold, run.italic = depth["strong"] > 0 or None, depth["em"] > 0 or None


def render(document: Document, brand: Brand, images: Sequence[bytes]) -> bytes:
    writer = _Writer(document, brand, images)
    writer.page()
    writer.cover()
    starts = {part.chapters[0].name: part for part in document.parts}
    for number, chapter in enumerate(document.chapters.values()):
        if part := starts.get(chapter.name):
            heading = writer.paragraph(f"{part.number} {part.title}".strip(), "Heading 1")
            heading.paragraph_format.page_break_before = part is document.parts[0] or not part.number
        heading = writer.paragraph(f"{chapter.number} {chapter.title}".strip(), "Heading 2" if number else "Heading 1")
        heading.paragraph_format.page_break_before = not number
        word_parts.bookmark(heading, chapter.name, number)
        for block in chapter.blocks:
            writer.block(block)
        if not number:
            writer.contents()
    writer.file.save(output := io.BytesIO())
    return output.getvalue()

"""A Word file with the report's styles, to which paragraphs and pictures are added."""

import io
from dataclasses import dataclass
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.shared import Mm, Pt, RGBColor

from reportgen.render import word_parts
from reportgen.render.brand import Brand

INK = "22272E"
TABLE_SIZE = 8.5


@dataclass(frozen=True)
class _Style:
    """The size, and the space before and after, are in points."""

    size: float
    before: float = 0
    after: float = 0
    bold: bool = False
    colour: str = INK
    font: str | None = None


def _styles(brand_colour: str) -> dict[str, _Style]:
    return {
        "Normal": _Style(10, after=6),
        "Title": _Style(26, after=18, bold=True, colour=brand_colour),
        "Heading 1": _Style(16, before=18, after=6, bold=True, colour=brand_colour),
        "Heading 2": _Style(12.5, before=14, after=4, bold=True, colour=brand_colour),
        "Heading 3": _Style(10.5, before=10, after=3, bold=True),
        "Caption": _Style(9, before=8, after=4),
        "Lead": _Style(10.5, after=6),
        "Note": _Style(8.5, before=4, after=8, colour="505A66"),
        "Code": _Style(8.5, before=2, after=6, font="Consolas"),
        "Table Text": _Style(TABLE_SIZE, before=2, after=2),
        "Table Number": _Style(TABLE_SIZE, before=2, after=2),
        "toc 1": _Style(10, before=6, after=1, bold=True),
        "toc 2": _Style(10, after=1),
        "Header": _Style(8),
        "Footer": _Style(8),
    }


def _define(style: Any, look: _Style, family: str) -> None:
    style.element.get_or_add_rPr()._remove_rFonts()  # the theme's font would win over a named one
    style.font.name = look.font or family
    style.font.size = Pt(look.size)
    style.font.bold = look.bold
    style.font.color.rgb = RGBColor.from_string(look.colour)
    style.paragraph_format.space_before = Pt(look.before)
    style.paragraph_format.space_after = Pt(look.after)
    style.paragraph_format.line_spacing = 1.05


class WordFile:
    def __init__(self, brand: Brand) -> None:
        self.docx: Any = docx.Document()
        self._style_ids: dict[str, str] = {}
        styles = self.docx.styles
        colour = brand.colour.removeprefix("#")
        # Word substitutes a font that the reader lacks, so the default is one that every reader has.
        family = brand.family if brand.regular else "Arial"
        for name, look in _styles(colour).items():
            style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            _define(style, look, family)
            self._style_ids[name] = style.style_id
        styles["Table Number"].paragraph_format.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        word_parts.colour_rules(styles["Title"], colour)
        styles["toc 2"].paragraph_format.left_indent = Mm(6)
        self.table_style = styles.add_style("Report Table", WD_STYLE_TYPE.TABLE)
        word_parts.table_style(self.table_style)

    def set_style(self, paragraph: Any, style: str) -> None:
        """By its id, because python-docx is slow to find a style by its name."""
        paragraph._p.style = self._style_ids.get(style) or self.docx.styles[style].style_id

    def paragraph(self, text: str = "", style: str = "Normal") -> Any:
        paragraph = self.docx.add_paragraph(text)
        self.set_style(paragraph, style)
        return paragraph

    def picture(self, image: bytes, description: str, **size: Any) -> Any:
        paragraph = self.paragraph()
        picture = paragraph.add_run().add_picture(io.BytesIO(image), **size)
        picture._inline.docPr.set("descr", description)
        return paragraph

    def content(self) -> bytes:
        output = io.BytesIO()
        self.docx.save(output)
        return output.getvalue()

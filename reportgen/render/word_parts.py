"""What Word has and python-docx does not offer: fields, bookmarks, repeated headers, a watermark."""

import re
from typing import Any
from xml.sax.saxutils import quoteattr

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn

_WATERMARK = """<w:pict {names}
xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office">
<v:shapetype id="_x0000_t136" coordsize="21600,21600" o:spt="136" path="m0,0l21600,0m0,21600l21600,21600e">
<v:path textpathok="t"/><v:textpath on="t" fitshape="t"/></v:shapetype>
<v:shape id="PowerPlusWaterMarkObject" type="#_x0000_t136" fillcolor="#e4e6ea" stroked="f"
style="position:absolute;width:400pt;height:130pt;rotation:315;z-index:-1;mso-position-horizontal:center;mso-position-horizontal-relative:margin;
mso-position-vertical:center;mso-position-vertical-relative:margin"><v:textpath string={text}/></v:shape></w:pict>"""


def element(markup: str) -> Any:
    """Only for markup written here: a user's text is set through python-docx, which escapes it."""
    name = markup[1:].replace("/", " ").replace(">", " ").split()[0]
    return parse_xml(markup.replace(name, f"{name} {nsdecls('w')}", 1))


def field_mark(paragraph: Any, kind: str) -> None:
    paragraph.add_run()._r.append(element(f'<w:fldChar w:fldCharType="{kind}"/>'))


def open_field(paragraph: Any, instruction: str) -> None:
    field_mark(paragraph, "begin")
    paragraph.add_run()._r.append(element(f'<w:instrText xml:space="preserve"> {instruction} </w:instrText>'))
    field_mark(paragraph, "separate")


def _field(paragraph: Any, instruction: str, shown: str) -> None:
    open_field(paragraph, instruction)
    paragraph.add_run(shown)
    field_mark(paragraph, "end")


def placeholder(instruction: str, shown: object) -> str:
    """A field inside a text for `add_with_fields`. It reads as `shown` until Word updates it."""
    return f"{{{instruction}|{shown}}}"


def add_with_fields(paragraph: Any, text: str) -> None:
    """Only for the report's own words: a user's text could look like a placeholder."""
    for before, instruction, shown in re.findall(r"([^{]*)(?:\{(.*?)\|(.*?)\})?", text):
        if before:
            paragraph.add_run(before)
        if instruction:
            _field(paragraph, instruction, shown)


def bookmark(paragraph: Any, name: str, number: int) -> None:
    paragraph._p.append(element(f'<w:bookmarkStart w:id="{number}" w:name="{name}"/>'))
    paragraph._p.append(element(f'<w:bookmarkEnd w:id="{number}"/>'))


def link(paragraph: Any, name: str, text: str) -> None:
    anchor = element(f'<w:hyperlink w:anchor="{name}"/>')
    anchor.append(paragraph.add_run(text)._r)
    paragraph._p.append(anchor)


def keep_row(row: Any, *, header: bool) -> None:
    properties = row._tr.get_or_add_trPr()
    properties.append(element("<w:cantSplit/>"))
    if header:
        properties.append(element("<w:tblHeader/>"))


def table_style(style: Any) -> None:
    rules = "".join(f'<w:{side} w:val="single" w:sz="4" w:color="C9CED6"/>' for side in ("bottom", "insideH"))
    margins = "".join(f'<w:{side} w:w="70" w:type="dxa"/>' for side in ("left", "right"))
    style.element.append(
        element(f"<w:tblPr><w:tblBorders>{rules}</w:tblBorders><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>")
    )


def watermark(paragraph: Any, text: str) -> None:
    paragraph.add_run()._r.append(parse_xml(_WATERMARK.format(names=nsdecls("w"), text=quoteattr(text))))


def colour_rules(style: Any, colour: str) -> None:
    for rule in style.element.xpath(".//w:pBdr/*"):
        rule.attrib.pop(qn("w:themeColor"), None)
        rule.set(qn("w:color"), colour)

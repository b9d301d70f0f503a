"""A report as lines of plain text, in one form whether it is read from the HTML or from Word."""

import io

import docx
import lxml.html
from docx.table import Table


def _words(text):
    return " ".join(text.split())


def _row(cells):
    return "| " + " | ".join(map(_words, cells)) + " |"


def _code(text):
    return [f"    {line}".rstrip() for line in text.strip().splitlines()]


def _text(element):
    return _words(element.text_content())


def _finding(element):
    """Without the link to its section, which Word does not have."""
    for link in element.findall("a"):
        link.drop_tree()
    status = element.find_class("status")[0]
    status.text += ":"
    for rule in element.find_class("rule"):
        rule.text = f"({rule.text[1:-1]})"
    return f"- {_text(element)}"


def _html_lines(element):
    classes = element.get("class", "").split()
    if element.tag in ("h2", "h3"):
        yield "#" * (int(element.tag[1]) - 1) + f" {_text(element)}"
    elif element.tag == "tr":
        yield _row(cell.text_content() for cell in element)
    elif element.tag == "pre" or "formula" in classes:
        yield from _code(element.text_content())
    elif "finding" in classes:
        yield _finding(element)
    elif "cards" in classes:
        yield _row(_text(card[0]) for card in element)
        yield _row(" ".join(map(_text, card[1:])) for card in element)
    elif "panels" in classes:
        descriptions = [svg.get("aria-label") for svg in element.iter("svg")]
        yield f"[{' '.join(descriptions) or 'Chart'}]"
    elif element.tag == "li":
        yield f"- {_text(element)}"
    elif element.tag == "p":
        yield _text(element)
    else:
        for child in element:
            yield from _html_lines(child)


def of_html(html):
    """The lines of the cover, and those of the body."""
    page = lxml.html.document_fromstring(html)
    for link in page.find_class("download"):
        link.drop_tree()
    cover = [_text(line) for line in page.find(".//header").iter("h1", "p")]
    return cover, list(_html_lines(page.find(".//main")))


def _word_lines(block):
    if isinstance(block, Table):
        for row in block.rows:
            cells = {cell._tc: cell.text for cell in row.cells}  # a merged cell is listed for each of its columns
            yield _row(cells.values())
        return
    style, text = block.style.name, _words(block.text)
    if pictures := block._p.xpath(".//wp:docPr/@descr"):
        yield f"[{pictures[0]}]"
    elif style in ("Heading 1", "Heading 2"):
        yield "#" * int(style[-1]) + f" {text}"
    elif style == "Code":
        yield from _code(block.text)
    elif style == "List Bullet":
        yield f"- {text}"
    elif text and text != "Contents" and not style.startswith("toc"):
        yield text


def of_word(content):
    """The lines of the cover, those of the body, and the entries of the table of contents."""
    document = docx.Document(io.BytesIO(content))
    lines = [line for block in document.iter_inner_content() for line in _word_lines(block)]
    start = lines.index("# Summary")
    contents = [paragraph.text for paragraph in document.paragraphs if paragraph.style.name.startswith("toc")]
    return lines[:start], lines[start:], contents

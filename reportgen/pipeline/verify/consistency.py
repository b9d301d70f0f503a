"""Whether a PDF's pages agree with its own attachments. None of this needs the pages to be made again."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

import numpy as np

from reportgen.document.options import DocumentOptions
from reportgen.document.words import status_words
from reportgen.pipeline.verify.pdf_file import PdfFile, box_of, entry, squeezed
from reportgen.pipeline.verify.released_spec import VERSION
from reportgen.results.results import Results

_PAPER = {"a4": (595.28, 841.89), "letter": (612, 792)}  # points
_VERDICTS = [status_words()[status] for status in ("pass", "warn", "fail", "not_assessed", "no_criteria")]
_VERDICT_LINE = re.compile(rf"({'|'.join(_VERDICTS)})\. ")
_FOOTER = re.compile(r"Page (\d+) of (\d+)")


def _page_shape(pdf: PdfFile, number: int, paper: str | None) -> Iterator[str]:
    page = pdf.structure.pages[number - 1]
    if page.rotation % 360:
        yield f"page {number} is rotated"
    whole = box_of(page.mediabox)
    if not np.allclose(box_of(page.cropbox), whole, atol=1):
        yield f"page {number} is cropped"
    boxes = [box_of(box) for box in (page.mediabox, page.trimbox, page.bleedbox, page.artbox)]
    if entry(page, "/UserUnit") not in (None, 1) or (paper and not np.allclose(boxes, (0, 0, *_PAPER[paper]), atol=1)):
        yield f"page {number} has another size than the spec gives it"


def page_shapes(pdf: PdfFile, options: DocumentOptions, *, own_templates: bool) -> Iterator[str]:
    for number in pdf.page_numbers:
        yield from _page_shape(pdf, number, None if own_templates else options.paper)


def printed_verdict(pdf: PdfFile) -> str | None:
    """The first, which is the summary's."""
    lines = (line for number in pdf.page_numbers for line in pdf.lines[number])
    return next((found[1] for line in lines if (found := _VERDICT_LINE.match(line))), None)


def _properties(pdf: PdfFile, title: str, options: DocumentOptions, own_templates: bool) -> Iterator[str]:
    expected = {"title": title, "author": options.author}
    for name, texts in pdf.properties.items():
        wanted = " ".join((expected.get(name) or "").split())
        for text in sorted(texts - {wanted}):
            # A template can set these itself. A title of its own is believed if the cover prints it.
            if not own_templates or (name == "title" and squeezed(text) not in map(squeezed, pdf.lines[1])):
                yield f"the PDF's {name} is '{text}', and should be '{wanted}'"
    if not pdf.properties["title"] and not own_templates:
        yield f"the PDF has no title, and should have '{title}'"


def _page_numbers(pdf: PdfFile, own_templates: bool) -> Iterator[str]:
    count = len(pdf.page_numbers)
    footers = {number: _FOOTER.findall(pdf.text(number)) for number in pdf.page_numbers[1:]}
    for number, printed in footers.items():
        if (printed or not own_templates) and (str(number), str(count)) not in printed:
            yield f"page {number} is not numbered {number} of {count}, so pages were added, removed or moved"
            return


def _navigation(pdf: PdfFile, spec: str, own_templates: bool) -> Iterator[str]:
    if not pdf.bookmarks and not own_templates:
        yield "the PDF has lost its bookmarks"
    for bookmark in pdf.bookmarks:
        # Other scripts may be extracted in another order or form than they were written in.
        latin = bookmark.title.isascii()
        if bookmark.page is None or (latin and not own_templates and not pdf.prints(bookmark.title, bookmark.page)):
            yield f"the bookmark '{bookmark.title}' is no heading on the page that it leads to"
    for number in pdf.page_numbers:
        for link in pdf.links(number):
            outside = isinstance(link.target, str)
            if outside and not own_templates and not _is_in_spec(str(link.target), spec):
                yield f"page {number} has a link to {link.target}, which is not in the spec"


def _is_in_spec(address: str, spec: str) -> bool:
    return unquote(address.removeprefix("mailto:")) in unquote(spec)


def inconsistencies(pdf: PdfFile, stored: Results, options: DocumentOptions, *, own_templates: bool) -> Iterator[str]:
    about = stored.provenance
    released = about["versions"].get("reportgen") == VERSION  # it printed Fail for a criterion that was not assessed
    verdict = status_words().get(stored.verdict if released else stored.standing)
    printed = printed_verdict(pdf)
    if printed != verdict and (printed or not own_templates):
        yield f"the printed verdict is '{printed or 'missing'}', and should be '{verdict}'"
    yield from _properties(pdf, about["title"], options, own_templates)
    yield from _page_numbers(pdf, own_templates)
    yield from _navigation(pdf, about["spec"], own_templates)
    if own_templates:
        return
    if about["title"].isascii() and not pdf.prints(about["title"], 1):
        yield f"the cover does not have the title '{about['title']}'"
    # Otherwise a claim of another version would be enough to keep the pages from being compared.
    for name in ("reportgen", "weasyprint"):
        software = f"{name} {about['versions'].get(name)}"
        if not re.search(
            rf"{re.escape(squeezed(software))}\b(?!\.\d)", ",".join(squeezed(pdf.text(n)) for n in pdf.page_numbers)
        ):
            yield f"the attached results claim {software}, and the pages do not"

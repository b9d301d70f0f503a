"""Turn a document into files."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from reportgen.document.blocks import Document, Figure
from reportgen.progress import log, timed
from reportgen.render import figures, html, pdf, printable
from reportgen.render.brand import Brand
from reportgen.render.pdf_process import PdfProcess
from reportgen.results.results import Results


def _start_pdf(
    page: str, brand: Brand, date: str, attachments: Mapping[str, bytes], pdf_process: PdfProcess | None
) -> Callable[[], bytes]:
    arguments = (page, brand.faces(), date, attachments)
    finish = pdf_process.start(*arguments) if pdf_process else partial(pdf.render, *arguments)

    def finished() -> bytes:
        with timed("pdf"):
            content, missing = finish()
        if missing:
            log.warning(
                "No installed font has the characters %s, so the PDF shows boxes for them. Install a font that has "
                "them (for Chinese, Japanese and Korean: Noto Sans CJK), or set document.font.",
                " ".join(sorted(missing)[:20]),
            )
        return content

    return finished


def files(
    formats: Collection[str],
    document: Document,
    brief: Document | None,
    results: Results,
    brand: Brand,
    attachments: Mapping[str, bytes],
    pdf_process: PdfProcess | None = None,
) -> dict[str, bytes]:
    """With a `pdf_process`, the main PDF is made there while the other files are made here."""
    document = printable.throughout(document)
    brief = printable.throughout(brief)
    made: dict[str, bytes] = {}
    page = html.Page(document, results, brand)
    finish_report = None
    if "pdf" in formats:
        with timed("figures and pages"):
            attached = attachments if document.options.attachments else {}
            finish_report = _start_pdf(page.render(screen=False), brand, document.date, attached, pdf_process)
    if "html" in formats:
        with timed("html"):
            made["report.html"] = page.render(screen=True).encode()
    numbered = {f"figure-{figure.number:02}": figure for figure in document.blocks(Figure)}
    if "svg" in formats:
        for name, figure in numbered.items():
            made[f"{name}.svg"] = html.with_fonts(figures.whole(figure, brand), brand).encode()
    if {"png", "docx"} & set(formats):
        with timed("png"):
            images = {f"{name}.png": figures.png(figure, brand) for name, figure in numbered.items()}
    if "png" in formats:
        made |= images
    if "docx" in formats:
        from reportgen.render import word

        with timed("docx"):
            made["report.docx"] = word.render(document, brand, list(images.values()))
    if "xlsx" in formats:
        from reportgen.render import xlsx

        with timed("xlsx"):
            made["tables.xlsx"] = xlsx.render(document, results, brand)
    if finish_report:
        made["report.pdf"] = finish_report()
    if brief:
        brief_page = html.Page(brief, results, brand).render(screen=False)
        finish_brief = _start_pdf(brief_page, brand, brief.date, {}, pdf_process)
        made["brief.pdf"] = finish_brief()
    return made

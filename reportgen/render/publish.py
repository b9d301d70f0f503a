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
    page: str, brand: Brand, date: str, attachments: Mapping[str, bytes], helper: PdfProcess | None
) -> Callable[[], bytes]:
    arguments = (page, brand.faces(), date, attachments)
    finish = helper.start(*arguments) if helper else partial(pdf.render, *arguments)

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
    helper: PdfProcess | None = None,
) -> dict[str, bytes]:
    """With a `helper`, the main PDF is made there while the other files are made here."""
    document = printable.throughout(document)
    brief = printable.throughout(brief)
    waiting, made = {}, {}
    page = html.Page(document, results, brand)
    if "pdf" in formats:
        with timed("figures and pages"):
            attached = attachments if document.options.attachments else {}
            waiting["report.pdf"] = _start_pdf(page.render(screen=False), brand, document.date, attached, helper)
    if "html" in formats:
        with timed("html"):
            made["report.html"] = page.render(screen=True).encode()
    numbered = {f"figure-{figure.number:02}": figure for figure in document.blocks(Figure)}
    if "svg" in formats:
        made |= {
            f"{name}.svg": html.with_fonts(figures.whole(figure, brand), brand).encode()
            for name, figure in numbered.items()
        }
    if {"png", "docx"} & set(formats):
        with timed("png"):
            images = {f"{name}.png": figures.png(figure, brand) for name, figure in numbered.items()}
        made |= images if "png" in formats else {}
    if "docx" in formats:
        from reportgen.render import word

        with timed("docx"):
            made["report.docx"] = word.render(document, brand, list(images.values()))
    if "xlsx" in formats:
        from reportgen.render import xlsx

        with timed("xlsx"):
            made["tables.xlsx"] = xlsx.render(document, results, brand)
    made |= {name: finished() for name, finished in waiting.items()}
    if brief:
        made["brief.pdf"] = _start_pdf(
            html.Page(brief, results, brand).render(screen=False), brand, brief.date, {}, helper
        )()
    return made

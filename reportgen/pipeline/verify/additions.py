"""What no report of any version holds: annotations, forms, layers, scripts and further attachments."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from reportgen.pipeline.verify.pdf_file import PdfFile, box_of, entry

_HIDDEN = 2  # an annotation's flag
_FOREIGN = {
    ("/OCProperties",): "layers that can be shown or hidden",
    ("/AcroForm", "/XFA"): "a form that replaces its pages",
    ("/Collection",): "a portfolio that replaces its pages",
    ("/Names", "/JavaScript"): "a script",
    ("/AA",): "a script",
}


def _inherited(field: Any, key: str) -> Any:
    value = entry(field, key)
    return entry(field, "/Parent", key) if value is None else value


def _is_signature(annotation: Any) -> bool:
    """A field that is not signed yet counts too, as long as it shows no text or picture."""
    if entry(annotation, "/Subtype") != "/Widget" or _inherited(annotation, "/FT") != "/Sig":
        return False
    if entry(_inherited(annotation, "/V"), "/ByteRange"):
        return True
    appearance = entry(annotation, "/AP", "/N")
    return appearance is None or (
        hasattr(appearance, "get_data") and not re.search(rb"BT|Do|BI", appearance.get_data())
    )


def _is_shown(annotation: Any) -> bool:
    left, bottom, right, top = box_of(annotation["/Rect"])
    return right > left and top > bottom and not (entry(annotation, "/F") or 0) & _HIDDEN


def _covers_content(pdf: PdfFile, number: int, annotation: Any) -> bool:
    """Blank paper and a line to sign on are the same all along each row of pixels, and text and charts are not."""
    picture = pdf.picture(number).astype(int)
    width, height = pdf.drawing[number - 1].get_size()
    left, bottom, right, top = np.clip(box_of(annotation["/Rect"]), 0, [width, height, width, height])
    scale = len(picture) / height
    under = picture[
        int((height - top) * scale) : int((height - bottom) * scale), int(left * scale) : int(right * scale)
    ]
    return bool(under.size and np.ptp(under, axis=1).max() > 32)


def _is_plain_link(annotation: Any) -> bool:
    border = entry(annotation, "/BS", "/W")
    if border is None:
        border = (entry(annotation, "/Border") or [0, 0, 1])[2]
    extras = [entry(annotation, *keys) for keys in (["/AP"], ["/AA"], ["/A", "/Next"])]
    return entry(annotation, "/Subtype") == "/Link" and not border and all(extra is None for extra in extras)


def _annotations(pdf: PdfFile, number: int) -> Iterator[str]:
    for annotation in pdf.annotations(number):
        if _is_signature(annotation):
            if _is_shown(annotation) and _covers_content(pdf, number, annotation):
                yield f"page {number} has a signature that is laid over its content"
        elif entry(annotation, "/Subtype") == "/Widget":
            yield f"page {number} has a form field"
        elif not _is_plain_link(annotation):
            kind = str(entry(annotation, "/Subtype")).lstrip("/")
            words = entry(annotation, "/Contents")
            reading = f", which reads '{str(words)[:80]}'" if words else ""
            yield f"page {number} has an annotation ({kind}){reading}"


def additions(pdf: PdfFile, attached: Collection[str]) -> Iterator[str]:
    root = pdf.structure.root_object
    for keys, what in _FOREIGN.items():
        if entry(root, *keys):
            yield f"the PDF has {what}"
    if entry(root, "/OpenAction", "/S") not in (None, "/GoTo"):
        yield "the PDF runs an action when it is opened"
    if pdf.structure.page_labels != [str(number) for number in pdf.page_numbers]:
        yield "the PDF gives its pages other numbers"
    for name, contents in pdf.attachments.items():
        if name not in attached or len(set(contents)) > 1:
            yield f"the PDF has a further attachment, {name}"
    for number in pdf.page_numbers:
        if entry(pdf.structure.pages[number - 1], "/AA"):
            yield f"page {number} has a script"
        yield from _annotations(pdf, number)


def signature_note(pdf: PdfFile) -> str | None:
    signatures = [
        (number, each) for number in pdf.page_numbers for each in pdf.annotations(number) if _is_signature(each)
    ]
    if not signatures:
        return None
    note = "The PDF has a digital signature, or a field for one. Check in a PDF reader whether it is valid."
    for number in sorted({number for number, each in signatures if _is_shown(each)}):
        note += f" What the signature on page {number} shows was not compared."
    return note

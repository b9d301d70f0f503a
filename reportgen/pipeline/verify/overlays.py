"""Find drawing that was added to a page, without knowing what the page should look like.

A report is tagged for accessibility, so all that it draws is marked as content or as decoration. It also never draws
over its own text or charts. An addition breaks the first rule, or if it hides anything, the second.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
import pypdfium2.raw as pdfium

from reportgen.arrays import Array
from reportgen.pipeline.verify.pdf_file import PdfFile

_TOUCHING = 1.5  # points


def _corner(clip: Any, path: int, index: int) -> tuple[float, float]:
    x, y = ctypes.c_float(), ctypes.c_float()
    pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
    return x.value, y.value


def _visible_box(drawn: Any) -> Array:
    """A chart's curves may run far beyond the frame that clips them."""
    box = np.array(drawn.get_bounds())
    clip = pdfium.FPDFPageObj_GetClipPath(drawn)
    for path in range(pdfium.FPDFClipPath_CountPaths(clip)):
        corners = [_corner(clip, path, i) for i in range(pdfium.FPDFClipPath_CountPathSegments(clip, path))]
        if corners:
            box[:2] = np.maximum(box[:2], np.min(corners, axis=0))
            box[2:] = np.minimum(box[2:], np.max(corners, axis=0))
    return box


def _covers(box: Array, earlier: Array) -> bool:
    """Whether a box reaches over at least half the height of an earlier one."""
    width = np.minimum(box[2], earlier[:, 2]) - np.maximum(box[0], earlier[:, 0])
    height = np.minimum(box[3], earlier[:, 3]) - np.maximum(box[1], earlier[:, 1])
    needed = np.minimum(box[3] - box[1], earlier[:, 3] - earlier[:, 1]) / 2
    return bool(((width > _TOUCHING) & (height > np.maximum(needed, _TOUCHING))).any())


def _draws_over_content(objects: list[Any]) -> bool:
    boxes = np.array([_visible_box(each) for each in objects])
    # The parts of one chart share a number, and may overlap each other. Decoration has the number -1.
    elements = np.array([pdfium.FPDFPageObj_GetMarkedContentID(each) for each in objects])
    return any(
        _covers(boxes[i], boxes[:i][(elements[:i] >= 0) & (elements[:i] != elements[i])]) for i in range(len(objects))
    )


def overlays(pdf: PdfFile, number: int) -> Iterator[str]:
    page = pdf.drawing[number - 1]
    objects = list(page.get_objects(max_depth=1))
    if any(pdfium.FPDFPageObj_CountMarks(each) == 0 for each in objects):
        yield f"page {number} has text or drawing that is not part of the report"
    elif _draws_over_content(objects):
        yield f"page {number} has something drawn over its content"

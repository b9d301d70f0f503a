"""Compare a PDF with the one that its spec and data give now."""

import itertools
import operator
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np
from scipy import ndimage

from reportgen.arrays import Array
from reportgen.pipeline.verify.pdf_file import PdfFile, squeezed

_SHADE = 10  # of 255: less than between the backgrounds of any two verdicts
_COARSE, _FINE = 2, 4  # pixels a point
_STRIP = 200  # rows of pixels, so that the search can stop early


def _unlike(picture: Array, other: Array) -> Array:
    """The pixels whose shade the other picture has nowhere within two pixels."""
    smooth = ndimage.uniform_filter(picture.astype(np.int16), (3, 3, 1))
    too_dark = smooth + _SHADE < ndimage.minimum_filter(other, (5, 5, 1))
    too_light = smooth - _SHADE > ndimage.maximum_filter(other, (5, 5, 1))
    return np.asarray((too_dark | too_light).any(axis=2))


def _first_change(pdf: PdfFile, expected: PdfFile, number: int) -> float | None:
    """How many points below the top the pages first differ. Rounded coordinates, within half a point, do not."""
    if np.array_equal(pdf.picture(number, _COARSE), expected.picture(number, _COARSE)):
        return None
    found, wanted = pdf.picture(number, _FINE), expected.picture(number, _FINE)
    if found.shape != wanted.shape:
        return 0
    for top in range(0, len(found), _STRIP):
        rows = slice(top, top + _STRIP + 8)
        first, second = found[rows], wanted[rows]
        if not np.array_equal(first, second):
            # A strip's outer rows lack their neighbours, and are left to the strips that overlap it.
            changed = (_unlike(first, second) | _unlike(second, first))[4:-4].any(axis=1)
            if changed.any():
                return (top + 4 + int(np.argmax(changed))) / _FINE
    return None


def _page(pdf: PdfFile, expected: PdfFile, number: int) -> Iterator[str]:
    text, expected_text = pdf.text(number), expected.text(number)
    if squeezed(text) != squeezed(expected_text):
        alike = itertools.takewhile(bool, map(operator.eq, text, expected_text))
        start = max(sum(alike) - 30, 0)
        excerpt = slice(start, start + 80)
        yield f"page {number} reads '{text[excerpt]}', and should read '{expected_text[excerpt]}'"
    elif (points := _first_change(pdf, expected, number)) is not None:
        yield f"page {number} looks different, from {points * 25.4 / 72:.0f} mm below its top"
    if set(pdf.links(number)) != set(expected.links(number)):
        yield f"page {number} has other links than it should"


def compare(pdf: PdfFile, expected: PdfFile, *, without_logo: bool) -> Iterator[str]:
    """A logo moves all that is on the cover, so `without_logo` only the cover's words are compared."""
    if len(pdf.page_numbers) != len(expected.page_numbers):
        yield f"the PDF has {len(pdf.page_numbers)} pages, and should have {len(expected.page_numbers)}"
    for name, texts in pdf.properties.items():
        if texts != expected.properties[name]:
            yield f"the PDF's {name} is {sorted(texts)}, and should be {sorted(expected.properties[name])}"
    for found, wanted in zip_longest(pdf.bookmarks, expected.bookmarks):
        if found != wanted:
            yield f"the bookmarks differ, first at '{(found or wanted).title}'"
            break
    for number in pdf.page_numbers[: len(expected.page_numbers)]:
        if number > 1 or not without_logo:
            yield from _page(pdf, expected, number)
        elif not pdf.prints(expected.text(1), 1):
            yield f"page 1 reads '{pdf.text(1)[:200]}', and should read '{expected.text(1)[:200]}'"

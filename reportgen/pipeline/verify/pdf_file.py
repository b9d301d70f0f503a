"""A PDF as its reader meets it. PDFium draws the pages, and pypdf reads the structure round them."""

import io
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pypdf
import pypdfium2

from reportgen.arrays import Array
from reportgen.errors import RefusedError

Box = tuple[float, float, float, float]  # left, bottom, right and top, in points
_LONGEST_SIDE = 4000  # pixels, however large a page claims to be


@dataclass(frozen=True)
class Bookmark:
    depth: int
    title: str
    page: int | None


@dataclass(frozen=True)
class Hyperlink:
    """`target` is a page's number or an address."""

    box: tuple[int, ...]
    target: int | str | None


def entry(dictionary: Any, *keys: str) -> Any:
    """The value under a path of keys, or None."""
    for key in keys:
        if not isinstance(dictionary, dict) or key not in dictionary:
            return None
        dictionary = dictionary[key].get_object()
    return None if isinstance(dictionary, pypdf.generic.NullObject) else dictionary


def box_of(corners: Any) -> Box:
    x1, y1, x2, y2 = (float(number.get_object()) for number in corners)
    return min(x1, x2), min(y1, y2), max(x1, x2), max(y1, y2)


def squeezed(text: str) -> str:
    """Text without what depends on where its lines break."""
    return "".join(c for c in text if c.isprintable() and not c.isspace() and c not in "-‐")


@contextmanager
def readable(name: object) -> Iterator[None]:
    """Both libraries read lazily, so damage can show at any step, and as nearly any exception."""
    logging.getLogger("pypdf").setLevel(logging.ERROR)
    try:
        yield
    except RefusedError:
        raise
    except Exception as error:
        raise RefusedError(f"{name} cannot be read as a PDF: {error}") from None


class PdfFile:
    """Pages count from 1. A file that was updated by appending to it is read in its last state."""

    def __init__(self, content: bytes) -> None:
        self.structure = pypdf.PdfReader(io.BytesIO(content))
        self.drawing = pypdfium2.PdfDocument(content)
        if len(self.drawing) != len(self.structure.pages):
            raise ValueError("its list of pages is damaged")
        self.page_numbers = range(1, len(self.drawing) + 1)

    @cached_property
    def attachments(self) -> dict[str, list[bytes]]:
        return dict(self.structure.attachments)

    @cached_property
    def lines(self) -> dict[int, list[str]]:
        texts = {number: self.drawing[number - 1].get_textpage().get_text_bounded() for number in self.page_numbers}
        return {number: text.splitlines() for number, text in texts.items()}

    def text(self, number: int) -> str:
        return " ".join(" ".join(self.lines[number]).split())

    def prints(self, text: str, number: int | None = None) -> bool:
        """Whether the text is on that page, or on any."""
        numbers = self.page_numbers if number is None else [number]
        return any(squeezed(text) in squeezed(self.text(each)) for each in numbers)

    def picture(self, number: int, pixels_a_point: float = 2) -> Array:
        """Rows of pixels in three colours, without annotations and form fields."""
        page = self.drawing[number - 1]
        scale = min(pixels_a_point, _LONGEST_SIDE / max(page.get_size()))
        bitmap = page.render(scale=scale, draw_annots=False, may_draw_forms=False)
        return np.array(bitmap.to_numpy()[:, :, :3])

    def annotations(self, number: int) -> list[Any]:
        found = [each.get_object() for each in entry(self.structure.pages[number - 1], "/Annots") or ()]
        return [each for each in found if isinstance(each, dict)]

    @cached_property
    def _destinations(self) -> dict[str, int | None]:
        return {str(name): self._page_of(place) for name, place in self.structure.named_destinations.items()}

    def _page_of(self, place: Any) -> int | None:
        index = self.structure.get_destination_page_number(place)
        return None if index is None else index + 1

    def _target(self, link: Any) -> int | str | None:
        if address := entry(link, "/A", "/URI"):
            return str(address)
        if entry(link, "/A") and entry(link, "/A", "/S") != "/GoTo":
            return f"an action ({entry(link, '/A', '/S')})"
        place = entry(link, "/A", "/D") or entry(link, "/Dest")
        if isinstance(place, list):
            index = self.structure.get_page_number(place[0].get_object())
            return None if index is None else index + 1
        return self._destinations.get(str(place))

    def links(self, number: int) -> list[Hyperlink]:
        return [
            Hyperlink(tuple(round(side) for side in box_of(link["/Rect"])), self._target(link))
            for link in self.annotations(number)
            if entry(link, "/Subtype") == "/Link"
        ]

    def _bookmarks(self, items: list[Any], depth: int) -> Iterator[Bookmark]:
        for item in items:
            if isinstance(item, list):
                yield from self._bookmarks(item, depth + 1)
            else:
                yield Bookmark(depth, str(item.title), self._page_of(item))

    @cached_property
    def bookmarks(self) -> list[Bookmark]:
        return list(self._bookmarks(self.structure.outline, 0))

    @cached_property
    def properties(self) -> dict[str, set[str]]:
        """What a viewer may show under each heading. A PDF stores each twice, and XMP once for each language."""
        info, xmp = self.structure.metadata, self.structure.xmp_metadata
        found = {name: [entry(info, f"/{name.title()}")] for name in ("title", "author", "subject", "keywords")}
        if xmp is not None:
            found["title"] += (xmp.dc_title or {}).values()
            found["author"] += xmp.dc_creator or []
            found["subject"] += (xmp.dc_description or {}).values()
            found["keywords"] += [xmp.pdf_keywords, *(xmp.dc_subject or [])]
        return {name: {" ".join(str(text).split()) for text in texts if text} for name, texts in found.items()}

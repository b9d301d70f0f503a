"""A sheet of paths and text, measured in points from its top left.

The PDF engine's time goes with the number of elements and curves, so many marks share one path.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from markupsafe import escape

from reportgen.arrays import Array
from reportgen.document.charts import Colour
from reportgen.render import text_width
from reportgen.render.brand import Brand
from reportgen.render.fonts import FAMILY

SIZE = 7.5
INK = "#22272e"
GREY = "#7d8793"
GRID = "#e3e6ea"
_PALETTE = ("#c8530a", "#00875f", "#b05f96", "#b98100", "#3d9bd0")  # after Okabe and Ito, darkened for print
Style = dict[str, Any]


class Sheet:
    def __init__(self, brand: Brand) -> None:
        self.brand = brand
        self._font = brand.font("regular")
        self._elements: list[str] = []

    def colour(self, colour: Colour) -> str:
        if isinstance(colour, str):
            return {"ink": INK, "grey": GREY}[colour]
        return (self.brand.colour, *_PALETTE)[colour]

    def width(self, text: str) -> float:
        return text_width.width(text, self._font, SIZE)

    def fit(self, text: str, room: float) -> str:
        """Too long a text loses its middle, because labels tend to differ at their ends."""
        short = text = " ".join(text.split())
        keep = min(len(text), 200)
        while self.width(short) > room and keep > 2:
            keep -= 1
            short = f"{text[: keep - keep // 3]}…{text[len(text) - keep // 3 :]}"
        return short

    def text(self, x: float, y: float, text: str, *, align: float = 0.5, bold: bool = False, angle: int = 0) -> None:
        """`align` is the share of the text that lies before x."""
        if not text:
            return
        text = text.replace("\n", " ").replace("\t", " ")
        attributes = f'x="{x - align * self.width(text):.1f}" y="{y:.1f}"'
        if bold:
            attributes += ' font-weight="700" font-size="8"'
        if angle:
            attributes += f' transform="rotate({-angle} {x:.1f} {y:.1f})"'
        self._elements.append(f"<text {attributes}>{escape(text)}</text>")

    def _path(self, outline: str, style: Style) -> None:
        if not outline:
            return
        attributes = "".join(
            f' {name.replace("_", "-")}="{value}"' for name, value in {"fill": "none", **style}.items() if value
        )
        self._elements.append(f'<path d="{outline}"{attributes}/>')

    def lines(self, parts: Iterable[Sequence[Any] | Array], **style: Any) -> None:
        """Each part is a run of points: a stroke, or with `fill` an area."""
        runs = ("L".join(f"{x:.1f} {y:.1f}" for x, y in np.asarray(part).tolist()) for part in parts)
        self._path("".join(f"M{run}" for run in runs if run), style)

    def dots(self, centres: Array, size: float, colour: str, cap: str = "round", opacity: float | None = None) -> None:
        outline = "".join(f"M{x} {y}L{x + 0.01:.2f} {y}" for x, y in centres.round(1).tolist())
        self._path(
            outline, {"stroke": colour, "stroke_width": f"{size:.1f}", "stroke_linecap": cap, "stroke_opacity": opacity}
        )

    def clip(self, start: int, box: tuple[float, float, float, float]) -> None:
        """Confine the elements from `start` on to a box. Equal boxes get equal names, so sheets can share a page."""
        left, top, right, bottom = (round(edge) for edge in box)
        name = f"clip-{left}-{top}-{right}-{bottom}"
        rectangle = f'<rect x="{left}" y="{top}" width="{right - left}" height="{bottom - top}"/>'
        area = f'<clipPath id="{name}">{rectangle}</clipPath>'
        self._elements[start:] = [f'{area}<g clip-path="url(#{name})">', *self._elements[start:], "</g>"]

    def __len__(self) -> int:
        return len(self._elements)

    def finish(self, width: float, height: float) -> str:
        family = escape(f"{FAMILY},'{self.brand.family}','IBM Plex Sans',sans-serif")
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.1f}pt" height="{height:.1f}pt" '
            f'viewBox="0 0 {width:.1f} {height:.1f}" font-family="{family}" font-size="{SIZE}" fill="{INK}">'
            f"{''.join(self._elements)}</svg>"
        )

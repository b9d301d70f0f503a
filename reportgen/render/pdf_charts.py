"""Paint the charts' labels and paths without the PDF engine's general SVG code.

That code lays out text letter by letter, which is slow and loses kerning and the joining of scripts such as Arabic, and
it parses a path point by point. Two elements of our own, which no other SVG uses, go round both. They use
the engine's private parts, which is why pyproject.toml allows only one major version of it.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from typing import Any


def for_pdf(svg: str) -> str:
    return svg.replace("<text ", "<label ").replace("</text>", "</label>").replace("<path ", "<outline ")


def _label(svg: Any, node: Any, size: float) -> None:
    from weasyprint.css.properties import INITIAL_VALUES
    from weasyprint.draw.text import draw_first_line
    from weasyprint.matrix import Matrix
    from weasyprint.svg.text import Style, TextBox
    from weasyprint.text.line_break import split_first_line

    families = [name.strip("'") for name in node.get("font-family").split(",")]
    style = Style(INITIAL_VALUES, font_family=families, font_weight=int(node.get("font-weight", 400)), font_size=size)
    style.font_config = svg.font_config
    layout, *_, baseline = split_first_line(node.text, style, svg.context, inf, 0)
    box = TextBox(layout, style)
    box.baseline = baseline
    paint = svg.set_graphical_state(node, size)
    svg.stream.begin_text()
    svg.fill_stroke(*paint, text=True)
    layout.reactivate(style)
    draw_first_line(svg.stream, box, "none", "none", Matrix(d=-1, e=float(node.get("x")), f=float(node.get("y"))))
    svg.stream.end_text()


def _outline(svg: Any, node: Any, size: float) -> None:
    paint = svg.set_graphical_state(node, size)
    operators = re.sub(r"([ML])([^ML]+)", lambda step: f"{step[2]} {step[1].lower()} ", node.get("d"))
    svg.stream.stream.append(operators.encode())
    svg.fill_stroke(*paint)


@contextmanager
def own_elements() -> Iterator[None]:
    """The engine's table of elements serves the whole process, so ours are in it only for the length of the block."""
    from weasyprint.svg import TAGS

    TAGS.update(label=_label, outline=_outline)
    try:
        yield
    finally:
        del TAGS["label"], TAGS["outline"]

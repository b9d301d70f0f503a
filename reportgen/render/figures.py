"""A figure as SVG or PNG, whole or panel by panel."""

from collections.abc import Sequence

from reportgen.document.blocks import Figure
from reportgen.document.charts import Flow, Panel
from reportgen.render import flow_chart, panel_chart
from reportgen.render.brand import Brand
from reportgen.render.fonts import bundled_characters, bundled_font
from reportgen.render.svg import Sheet
from reportgen.render.text_width import POINTS

_PNG_DPI = 220


def _draw(figure: Figure, panels: Sequence[Panel | None] | Flow, columns: int, brand: Brand) -> str:
    sheet = Sheet(brand)
    width = figure.width * POINTS
    if isinstance(panels, Flow):
        return sheet.finish(width, flow_chart.draw(sheet, panels, width))
    height = figure.height * POINTS
    foot = 0.0
    for start in range(0, len(panels), columns):
        row = enumerate(panels[start : start + columns])
        foot = max(panel_chart.draw(sheet, panel, i * width, foot, width, height) for i, panel in row if panel)
    return sheet.finish(columns * width, foot)


def panels(figure: Figure, brand: Brand) -> list[str | None]:
    """One SVG for each panel, so that a narrow screen can stack them and a page can break between their rows."""
    if isinstance(figure.panels, Flow):
        return [whole(figure, brand)]
    return [_draw(figure, [panel], 1, brand) if panel else None for panel in figure.panels]


def whole(figure: Figure, brand: Brand) -> str:
    return _draw(figure, figure.panels, figure.across, brand)


def png(figure: Figure, brand: Brand) -> bytes:
    from resvg_py import svg_to_bytes

    svg = whole(figure, brand)
    fonts = [str(path) for path in (brand.font("regular"), brand.font("bold"), bundled_font("regular"))]
    # Scanning the system's fonts is slow, and only other scripts need them.
    own_scripts = set(svg) <= bundled_characters()
    return svg_to_bytes(svg, background="#fff", dpi=_PNG_DPI, font_files=fonts, skip_system_fonts=own_scripts)

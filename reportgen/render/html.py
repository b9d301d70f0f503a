"""The document as one self-contained page, for the screen or for the PDF engine."""

import csv
import io
import re
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup, escape

from reportgen import templating
from reportgen.document.blocks import Document, Figure, Table
from reportgen.document.words import status_words
from reportgen.errors import RefusedError
from reportgen.formats import printable
from reportgen.paths import shipped
from reportgen.render import figures, prose, text_width
from reportgen.render.brand import Brand
from reportgen.render.fonts import FAMILY, data_uri, font_css
from reportgen.render.layout_words import say
from reportgen.render.pdf_charts import for_pdf
from reportgen.render.sheet_values import split_columns
from reportgen.results.results import Results

_TABLE_SIZE = 8.5  # points


class _OwnFolder(jinja2.FileSystemLoader):
    def get_source(self, environment: jinja2.Environment, template: str) -> Any:
        source = super().get_source(environment, template)
        if not Path(source[1]).resolve().is_relative_to(self.searchpath[0]):
            raise jinja2.TemplateNotFound(template)
        return source


_MARKUP: Any = {"autoescape": True, "trim_blocks": True, "lstrip_blocks": True}


def _with_filters(environment: jinja2.Environment) -> jinja2.Environment:
    environment.filters["markdown"] = lambda text: Markup(prose.html(text))
    return environment


def _sandbox(own: Path) -> jinja2.Environment:
    loader = jinja2.ChoiceLoader([_OwnFolder(own), jinja2.FileSystemLoader(shipped("templates"))])
    return _with_filters(ImmutableSandboxedEnvironment(loader=loader, undefined=jinja2.StrictUndefined, **_MARKUP))


@cache
def built_in() -> jinja2.Environment:
    return _with_filters(templating.built_in(".", **_MARKUP))


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and re.match(r"\s*[=+\-@]", value):
        return f"'{value}"
    return value


def _csv(table: Table, document: Document) -> str:
    headers, rows = split_columns(table, document)
    text = io.StringIO()
    csv.writer(text).writerows(map(_inert, row) for row in [headers, *rows])
    return data_uri(text.getvalue().encode("utf-8-sig"), "text/csv")


def with_fonts(svg: str, brand: Brand) -> str:
    """A figure that stands alone carries its own fonts."""
    return svg.replace(">", f"><style>{font_css(brand.faces('woff2')[:2])}</style>", 1)


def _published(results: Results) -> dict[str, object]:
    """What a user's template can quote."""
    return {
        "verdict": results.verdict,
        "standing": results.standing,
        "headline": results.headline,
        "provenance": results.provenance,
        "findings": [finding.published() for finding in results.findings],
        "tables": {name: [row.published() for row in rows] for name, rows in results.tables.items()},
    }


class Page:
    """One document's markup. Its figures are drawn once for the screen and for print."""

    def __init__(self, document: Document, results: Results, brand: Brand) -> None:
        self.document = document
        self.results = results
        self.brand = brand
        self._drawn: dict[int, list[str | None]] = {}

    def _panels(self, figure: Figure, *, screen: bool) -> list[Markup | None]:
        if id(figure) not in self._drawn:
            self._drawn[id(figure)] = figures.panels(figure, self.brand)

        def markup(svg: str, description: str) -> Markup:
            if screen:  # inline, where it can use the page's fonts
                return Markup(svg.replace("<svg ", f'<svg role="img" aria-label="{escape(description)}" ', 1))
            return Markup('<img src="{}" alt="{}">').format(
                data_uri(for_pdf(svg).encode(), "image/svg+xml"), description
            )

        return [
            markup(svg, text) if svg else None
            for svg, text in zip(self._drawn[id(figure)], figure.descriptions, strict=True)
        ]

    def render(self, *, screen: bool) -> str:
        document = self.document
        results = self.results
        brand = self.brand
        context = {
            "document": document,
            "results": _published(results) if brand.templates else {"provenance": results.provenance},
            "show": lambda value, style="s3": document.formats(value, style),
            "screen": screen,
            "colour": brand.colour,
            "logo": brand.logo and data_uri(brand.logo, "image/png"),
            "family": FAMILY,
            "fonts": Markup(font_css(brand.faces("woff2")) if screen else ""),
            "words": status_words(),
            "say": say,
            "panels": lambda figure: self._panels(figure, screen=screen),
            "columns": lambda table: text_width.column_shares(table, document, brand.font("regular"), _TABLE_SIZE),
            "csv": lambda table: _csv(table, document),
        }
        if not brand.templates:
            return built_in().get_template("report.html.j2").render(context)
        try:
            # The user's template can quote the results, which hold every text as it was.
            return printable(_sandbox(brand.templates).get_template("report.html.j2").render(context))
        except Exception as error:  # whatever the user's template raises
            line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
            raise RefusedError(
                f"The template failed{line}: {type(error).__name__}: {error}", ("document", "templates")
            ) from None

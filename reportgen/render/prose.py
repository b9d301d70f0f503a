"""The author's Markdown. Raw HTML stays text, images are not loaded, and only web and mail links are made."""

import re
from functools import cache
from typing import Any

from reportgen.formats import printable


@cache
def _parser() -> Any:
    from markdown_it import MarkdownIt

    parser: Any = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    parser.validateLink = lambda url: re.match(r"(?i)https?://|mailto:", url) is not None
    return parser


def tokens(markdown: str) -> list[Any]:
    parsed: list[Any] = _parser().parse(markdown)
    for token in parsed:
        if token.type.startswith("heading_"):
            token.tag = "h4"  # below the report's own headings
        for child in token.children or ():
            child.content = printable(child.content)  # Markdown can name a control character, as &#12; does
    return parsed


def html(markdown: str) -> str:
    parsed = tokens(markdown)
    for token in parsed:
        if token.tag == "h4":  # styled as a heading, but outside the outline, whose levels may not skip
            token.tag = "p"
            if token.type == "heading_open":
                token.attrs = {"class": "heading"}
    return str(_parser().renderer.render(parsed, _parser().options, {}))

"""The author's Markdown in Word."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from reportgen.document.blocks import Cell, Table
from reportgen.render import prose
from reportgen.render.word_file import WordFile

_DEEPEST_LIST_STYLE = 3


@dataclass
class _OpenList:
    next_number: int | None  # None for bullets
    depth: int

    @property
    def style(self) -> str:
        name = "List Bullet" if self.next_number is None else "List"
        return name if self.depth == 1 else f"{name} {min(self.depth, _DEEPEST_LIST_STYLE)}"

    def next_marker(self) -> str:
        """A bullet comes from the style, but a number is text."""
        if self.next_number is None:
            return ""
        marker = f"{self.next_number}.\t"
        self.next_number += 1
        return marker


def _add_runs(paragraph: Any, tokens: list[Any]) -> None:
    depth = {"strong": 0, "em": 0}
    address = ""
    for token in tokens:
        if token.tag in depth:
            depth[token.tag] += token.nesting
        address = token.attrs.get("href", address)
        text = {"softbreak": " ", "hardbreak": "\n", "link_close": f" ({address})"}.get(token.type, token.content)
        if not text:
            continue
        run = paragraph.add_run(text)
        # None leaves it to the style.
        run.bold = True if depth["strong"] else None
        run.italic = True if depth["em"] else None


def _table(rows: list[list[Cell]]) -> Table:
    header, *body = rows
    if not body:
        return Table("", [], [header])
    return Table("", [cell.value for cell in header], body)


def write(file: WordFile, markdown: str, write_table: Callable[[Table], None]) -> None:
    lists: list[_OpenList] = []
    table_rows: list[list[Cell]] = []
    style = "Normal"
    marker = ""
    for token in prose.tokens(markdown):
        match token.type:
            case "bullet_list_open":
                lists.append(_OpenList(next_number=None, depth=len(lists) + 1))
            case "ordered_list_open":
                lists.append(_OpenList(next_number=int(token.attrs.get("start", 1)), depth=len(lists) + 1))
            case "bullet_list_close" | "ordered_list_close":
                lists.pop()
            case "list_item_open":
                style = lists[-1].style
                marker = lists[-1].next_marker()
            case "heading_open":
                style = "Heading 3"
            case "tr_open":
                table_rows.append([])
            case "table_close":
                write_table(_table(table_rows))
                table_rows = []
            case "fence" | "code_block":
                file.paragraph(token.content.rstrip(), "Code")
            case "inline" if table_rows:
                table_rows[-1].append(Cell("".join(child.content for child in token.children)))
            case "inline":
                _add_runs(file.paragraph(marker, style), token.children)
                style = "Normal"
                marker = ""

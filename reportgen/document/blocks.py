"""The few kinds of block. They hold raw values; text is made when they are rendered."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, TypeVar

from reportgen.document import words
from reportgen.document.charts import Flow, Panel
from reportgen.document.options import DocumentOptions
from reportgen.formats import Formats

TEXT_WIDTH = 170  # millimetres, on either paper
WORD_STYLES = ("text", "status", "section")
_LONE_PANEL_WIDTH = 150  # millimetres
_SHORT_TABLE = 11  # lines
_CHARACTERS_IN_A_TABLE_LINE = 50
_LONGEST_RUNNING_TITLE = 70  # characters

B = TypeVar("B")


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str
    role: Literal["lead", "body", "note", "pointer", "heading", "formula", "code"] = "body"


@dataclass(frozen=True)
class Prose:
    """The author's Markdown."""

    kind: ClassVar[str] = "prose"
    markdown: str
    label: str | None = None


@dataclass(frozen=True)
class Verdict:
    kind: ClassVar[str] = "verdict"
    status: str
    text: str


@dataclass(frozen=True)
class Cell:
    """Besides the number styles: `status`, and `section` for a link to the section of that name."""

    value: Any
    style: str = "text"
    chosen: bool = False


@dataclass(frozen=True)
class Card:
    title: str
    value: Cell
    details: Sequence[str] = ()


@dataclass(frozen=True)
class Cards:
    kind: ClassVar[str] = "cards"
    cards: Sequence[Card]


@dataclass(frozen=True)
class ShownFinding:
    status: str
    title: str
    message: str
    rule: str = ""
    section: str | None = None


@dataclass(frozen=True)
class Findings:
    kind: ClassVar[str] = "findings"
    findings: Sequence[ShownFinding]


@dataclass
class Table:
    """A row that is only text heads a group. `bulk` tables go to the appendix, and one without a caption has no
    number.
    """

    kind: ClassVar[str] = "table"
    caption: str
    headers: Sequence[str]
    rows: Sequence[Sequence[Cell] | str]
    note: str = ""
    bulk: bool = False
    roomy: bool = False
    number: int = 0

    @property
    def short(self) -> bool:
        """Small enough to keep on one page without leaving much of the page before it empty."""
        lines = len(self.rows)
        for row in self.rows:
            if not isinstance(row, str):
                characters = sum(len(str(cell.value)) for cell in row if cell.style == "text")
                lines += characters // _CHARACTERS_IN_A_TABLE_LINE
        return lines <= _SHORT_TABLE

    @cached_property
    def numeric(self) -> list[bool]:
        cells = [row for row in self.rows if not isinstance(row, str)]
        return [any(row[i].style not in WORD_STYLES for row in cells) for i in range(len(cells[0]))]


@dataclass
class Figure:
    """`height` is one row of panels, in millimetres."""

    kind: ClassVar[str] = "figure"
    caption: str
    panels: Sequence[Panel | None] | Flow
    columns: int = 2
    height: float = 58
    number: int = 0

    @property
    def width(self) -> float:
        """Of one panel."""
        if self.columns == 1 or isinstance(self.panels, Flow):
            return _LONE_PANEL_WIDTH
        return TEXT_WIDTH / self.columns

    @property
    def across(self) -> int:
        return 1 if isinstance(self.panels, Flow) else min(self.columns, len(self.panels))

    @property
    def descriptions(self) -> list[str]:
        """Each panel's alternative text."""
        if isinstance(self.panels, Flow):
            return [words.render(words.COMMON, "flow_described", stages=self.panels.stages)]
        return [self._description(panel) if panel else "" for panel in self.panels]

    def _description(self, panel: Panel) -> str:
        chart = words.common("panel_described", title=panel.title, x=panel.x.label, y=panel.y.label)
        return f"{chart} {self.caption}"


Block = Text | Prose | Verdict | Cards | Findings | Table | Figure


def facts(pairs: Iterable[tuple[str, Any]], caption: str = "") -> Table:
    """Names beside their values."""
    return Table(caption, [], [[Cell(name), Cell(value)] for name, value in pairs if value is not None and value != ""])


@dataclass
class Chapter:
    name: str
    title: str
    blocks: list[Block]
    part: str = ""
    number: str = ""


@dataclass
class Part:
    title: str
    chapters: list[Chapter]
    number: str = ""


@dataclass
class Document:
    title: str
    date: str
    options: DocumentOptions
    formats: Formats
    summary: Chapter
    parts: list[Part] = field(default_factory=list)
    brief: bool = False

    @cached_property
    def chapters(self) -> dict[str, Chapter]:
        in_parts = [chapter for part in self.parts for chapter in part.chapters]
        return {chapter.name: chapter for chapter in [self.summary, *in_parts]}

    @property
    def cover(self) -> list[tuple[str, str]]:
        details = [
            (words.common("cover_id"), self.options.id),
            (words.common("cover_version"), self.options.version),
            (words.common("cover_author"), self.options.author),
            (words.common("cover_date"), self.date),
            (words.common("cover_classification"), self.options.classification),
        ]
        return [(label, value) for label, value in details if value]

    @property
    def running_title(self) -> str:
        title = " ".join(self.title.split())
        if len(title) > _LONGEST_RUNNING_TITLE:
            title = title[: _LONGEST_RUNNING_TITLE - 1] + "…"
        return " · ".join(filter(None, [self.options.id, title]))

    @property
    def footer(self) -> str:
        return " · ".join(filter(None, [self.options.footer or self.options.organisation, self.date]))

    def blocks(self, kind: type[B]) -> list[B]:
        return [block for chapter in self.chapters.values() for block in chapter.blocks if isinstance(block, kind)]

    def text(self, cell: Cell) -> str:
        if cell.style == "section" and cell.value in self.chapters:
            chapter = self.chapters[cell.value]
            return f"{chapter.number} {chapter.title}".strip()
        if cell.style == "status":
            return words.status_words()[cell.value]
        return self.formats(cell.value, cell.style)

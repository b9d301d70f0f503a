"""Put the sections' blocks together as one numbered document."""

import string
from dataclasses import replace

from reportgen.document import withheld_marks
from reportgen.document.blocks import Block, Cards, Chapter, Document, Figure, Findings, Part, Table, Text, facts
from reportgen.document.options import DocumentOptions
from reportgen.document.view import View
from reportgen.results.results import Results
from reportgen.results.untyped import OldRows
from reportgen.section import Section
from reportgen.sections.order import SECTIONS
from reportgen.sections.summary import brief

_LONG_TABLE = 34  # rows
_APPENDICES = "Appendices"


class PresentationError(Exception):
    """A section crashed while presenting. The cause is chained."""

    def __init__(self, section: str) -> None:
        super().__init__(section)
        self.section = section


def _has_content(block: Block) -> bool:
    content = {Table: "rows", Figure: "panels", Findings: "findings", Cards: "cards", Text: "text"}.get(type(block))
    return content is None or bool(getattr(block, content))


def _few_of_each(findings: OldRows) -> OldRows:
    """A few findings of each rule. No note is shown while a warning is left out."""
    shown, rest = findings.capped("rule", 3)
    if any(row["status"] != "note" for row in rest):
        return OldRows(row for row in shown if row["status"] != "note")
    return shown


def _chapter(section: Section, view: View) -> Chapter:
    blocks = list(filter(_has_content, section.present(view)))
    withheld_marks.note(blocks, view)
    if section.part != "Summary":
        rows = OldRows(row for row in view.results.findings.where(section=section.name) if row["status"] != "pass")
        shown = _few_of_each(rows)
        found: list[Block] = [Findings([view.finding(row) for row in shown])] if shown else []
        if rest := len(rows) - len(shown):
            found.append(Text(f"The appendix ‘All checks’ lists {rest} more.", "pointer"))
        after_lead = int(bool(blocks) and isinstance(blocks[0], Text))
        blocks[after_lead:after_lead] = found
    if blocks and view.has("note"):
        blocks += filter(_has_content, [Text(view.say("note"), "note")])
    if comment := view.document.commentary.get(section.name):
        blocks.append(view.prose(comment, "Author's comment"))
    return Chapter(section.name, view.say("title"), blocks, section.part)


def _add_own_sections(chapters: list[Chapter], view: View) -> None:
    latest: dict[str | None, Chapter] = {chapter.name: chapter for chapter in chapters}
    latest[None] = [chapter for chapter in chapters if chapter.part not in ("Sign-off", _APPENDICES)][-1]
    for number, own in enumerate(view.document.sections, 1):
        before = latest.get(own.after, latest[None])
        part = "Introduction" if before.part == "Summary" else before.part
        latest[own.after] = Chapter(f"own_{number}", own.title, [view.prose(own.text)], part)
        chapters.insert(chapters.index(before) + 1, latest[own.after])


def _set_aside(chapters: list[Chapter]) -> list[tuple[Chapter, list[Table]]]:
    """Take bulky tables out of the body. The summary and the appendices keep theirs."""
    moved = []
    for chapter in (chapter for chapter in chapters if chapter.part not in ("Summary", _APPENDICES)):
        bulky = [
            b for b in chapter.blocks if isinstance(b, Table) and b.caption and (b.bulk or len(b.rows) > _LONG_TABLE)
        ]
        chapter.blocks = [block for block in chapter.blocks if not any(block is table for table in bulky)]
        moved += [(chapter, bulky)] * bool(bulky)
    return moved


def _number(document: Document) -> None:
    for number, part in enumerate(document.parts, 1):
        part.number = "" if part.title == _APPENDICES else str(number)
        for index, chapter in enumerate(part.chapters):
            chapter.number = (
                f"{number}.{index + 1}" if part.number else string.ascii_uppercase[index % 26] * (index // 26 + 1)
            )
    for kind in (Table, Figure):
        for number, block in enumerate((block for block in document.blocks(kind) if block.caption), 1):
            block.number = number


def _pointer(tables: list[Table], appendix: Chapter) -> Text:
    first, last = tables[0].number, tables[-1].number
    what = tables[0].caption.rstrip(".") if first == last else "Further tables"
    numbers = f"Table {first}" if first == last else f"Tables {first} {'and' if last == first + 1 else 'to'} {last}"
    return Text(f"{what}: see {numbers} in appendix {appendix.number}.", "pointer")


def assemble(results: Results, options: DocumentOptions) -> Document:
    base, chapters, methods = View(results, options), [], []
    for section in (section for section in SECTIONS if base.shows(section.name)):
        view = replace(base, section=section.name)
        try:
            chapter = _chapter(section, view)
            methods += [(view.say("title"), view.say("method"))] if chapter.blocks and view.has("method") else []
        except Exception as error:
            raise PresentationError(section.name) from error
        chapters += [chapter] * bool(chapter.blocks)
    _add_own_sections(chapters, base)
    moved = _set_aside(chapters)
    details = Chapter("details", "Detailed tables", [table for _, tables in moved for table in tables], _APPENDICES)
    place = next(i for i, chapter in enumerate(chapters) if chapter.part == _APPENDICES)
    if moved:
        chapters.insert(place, details)
    if methods:
        chapters.insert(place, Chapter("methods", "Methods and references", [facts(methods)], _APPENDICES))
    about = results.provenance
    parts = [
        Part(title, [c for c in chapters if c.part == title]) for title in dict.fromkeys(c.part for c in chapters[1:])
    ]
    document = Document(about["title"], about["date"], options, results.formats, chapters[0], parts)
    _number(document)
    for chapter, tables in moved:
        notes = [i for i, block in enumerate(chapter.blocks) if isinstance(block, Text) and block.role == "note"]
        chapter.blocks.insert(notes[0] if notes else len(chapter.blocks), _pointer(tables, details))
    return document


def assemble_brief(results: Results, options: DocumentOptions) -> Document:
    view = View(results, options, "brief")
    chapter = Chapter("summary", "In brief", list(filter(_has_content, brief.present(view))))
    withheld_marks.note(chapter.blocks, view)
    return Document(
        results.provenance["title"], results.provenance["date"], options, results.formats, chapter, brief=True
    )

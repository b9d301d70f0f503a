"""Put the sections' blocks together as one numbered document."""

import string
from collections.abc import Iterable
from dataclasses import dataclass

from reportgen.document import withheld_marks, words
from reportgen.document.blocks import Block, Cards, Chapter, Document, Figure, Findings, Part, Table, Text, facts
from reportgen.document.options import DocumentOptions
from reportgen.document.view import View
from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.section import PartName, Section
from reportgen.sections.order import SECTIONS
from reportgen.sections.summary import brief

_WORDS = "assembly"
_LONG_TABLE = 34  # rows
_MOST_FINDINGS_OF_A_RULE = 3
_SUMMARY: PartName = "summary"
_INTRODUCTION: PartName = "introduction"
_SIGN_OFF: PartName = "sign_off"
_APPENDICES: PartName = "appendices"


class PresentationError(Exception):
    """A section crashed while presenting. The cause is chained."""

    def __init__(self, section: str) -> None:
        super().__init__(section)
        self.section = section


@dataclass(frozen=True)
class _SetAside:
    """The tables that a chapter gave up to the appendix."""

    chapter: Chapter
    tables: list[Table]


def _is_empty(block: Block) -> bool:
    match block:
        case Table():
            return not block.rows
        case Figure():
            return not block.panels
        case Findings():
            return not block.findings
        case Cards():
            return not block.cards
        case Text():
            return not block.text
    return False


def _with_content(blocks: Iterable[Block]) -> list[Block]:
    return [block for block in blocks if not _is_empty(block)]


def _findings(view: View) -> list[Block]:
    """A few of each of the section's rules. No note is shown while a warning is left out."""
    raised = view.results.findings.where(Finding.section == view.section, Finding.status != "pass")
    shown, rest = raised.capped(Finding.rule, _MOST_FINDINGS_OF_A_RULE)
    if rest.where(Finding.status != "note"):
        shown = shown.where(Finding.status != "note")
    blocks: list[Block] = [Findings([view.finding(finding) for finding in shown])]
    if len(shown) < len(raised):
        blocks.append(Text(words.render(_WORDS, "more_findings", n_more=len(raised) - len(shown)), "pointer"))
    return _with_content(blocks)


def _chapter(section: Section, view: View) -> Chapter:
    blocks = _with_content(section.present(view))
    withheld_marks.note(blocks, view)
    if section.part != _SUMMARY:
        after_lead = 1 if blocks and isinstance(blocks[0], Text) else 0
        blocks[after_lead:after_lead] = _findings(view)
    if blocks and view.has("note"):
        blocks += _with_content([Text(view.say("note"), "note")])
    if comment := view.document.commentary.get(section.name):
        blocks.append(view.prose(comment, words.render(_WORDS, "comment_label")))
    return Chapter(section.name, view.say("title"), blocks, section.part)


def _present_sections(whole: View) -> tuple[list[Chapter], list[tuple[str, str]]]:
    """The chapters that have something to show, and the title and the method of those that state one."""
    chapters = []
    methods = []
    for section in SECTIONS:
        if not whole.shows(section.name):
            continue
        view = whole.with_words(section.name)
        try:
            chapter = _chapter(section, view)
            if chapter.blocks and view.has("method"):
                methods.append((chapter.title, view.say("method", **section.method_facts(view))))
        except Exception as error:
            raise PresentationError(section.name) from error
        if chapter.blocks:
            chapters.append(chapter)
    return chapters, [(title, method) for title, method in methods if method]


def _add_own_sections(chapters: list[Chapter], view: View) -> None:
    """Several that follow the same section keep their order."""
    latest_after: dict[str | None, Chapter] = {chapter.name: chapter for chapter in chapters}
    latest_after[None] = [chapter for chapter in chapters if chapter.part not in (_SIGN_OFF, _APPENDICES)][-1]
    for number, own in enumerate(view.document.sections, 1):
        before = latest_after.get(own.after, latest_after[None])
        part = _INTRODUCTION if before.part == _SUMMARY else before.part
        chapter = Chapter(f"own_{number}", own.title, [view.prose(own.text)], part)
        chapters.insert(chapters.index(before) + 1, chapter)
        latest_after[own.after] = chapter


def _set_aside(chapters: list[Chapter]) -> list[_SetAside]:
    """Take bulky tables out of the body. The summary and the appendices keep theirs."""
    moved = []
    for chapter in chapters:
        if chapter.part in (_SUMMARY, _APPENDICES):
            continue
        kept = []
        bulky = []
        for block in chapter.blocks:
            if isinstance(block, Table) and block.caption and (block.bulk or len(block.rows) > _LONG_TABLE):
                bulky.append(block)
            else:
                kept.append(block)
        if bulky:
            chapter.blocks = kept
            moved.append(_SetAside(chapter, bulky))
    return moved


def _letters(index: int) -> str:
    """A to Z, and then AA, BB and so on."""
    rounds, letter = divmod(index, len(string.ascii_uppercase))
    return string.ascii_uppercase[letter] * (rounds + 1)


def _numbered_parts(chapters: list[Chapter]) -> list[Part]:
    parts = []
    for number, name in enumerate(dict.fromkeys(chapter.part for chapter in chapters), 1):
        is_lettered = name == _APPENDICES
        own = [chapter for chapter in chapters if chapter.part == name]
        for index, chapter in enumerate(own):
            chapter.number = _letters(index) if is_lettered else f"{number}.{index + 1}"
        parts.append(Part(words.render(_WORDS, "part_title", part=name), own, "" if is_lettered else str(number)))
    return parts


def _number(blocks: Iterable[Table | Figure]) -> None:
    for number, block in enumerate((block for block in blocks if block.caption), 1):
        block.number = number


def _point_to_appendix(moved: _SetAside, appendix: Chapter) -> None:
    """At the end of the chapter, but before its notes."""
    first = moved.tables[0]
    numbers = {"first": first.number, "last": moved.tables[-1].number, "appendix": appendix.number}
    pointer = Text(words.render(_WORDS, "tables_moved", caption=first.caption, **numbers), "pointer")
    blocks = moved.chapter.blocks
    notes = [place for place, block in enumerate(blocks) if isinstance(block, Text) and block.role == "note"]
    blocks.insert(notes[0] if notes else len(blocks), pointer)


def assemble(results: Results, options: DocumentOptions) -> Document:
    view = View(results, options)
    chapters, methods = _present_sections(view)
    _add_own_sections(chapters, view)
    set_aside = _set_aside(chapters)

    tables: list[Block] = [table for moved in set_aside for table in moved.tables]
    details = Chapter("details", words.render(_WORDS, "details_title"), tables, _APPENDICES)
    first_appendix = next(place for place, chapter in enumerate(chapters) if chapter.part == _APPENDICES)
    if set_aside:
        chapters.insert(first_appendix, details)
    if methods:
        title = words.render(_WORDS, "methods_title")
        chapters.insert(first_appendix, Chapter("methods", title, [facts(methods)], _APPENDICES))

    summary, *rest = chapters
    provenance = results.provenance
    parts = _numbered_parts(rest)
    document = Document(provenance["title"], provenance["date"], options, results.formats, summary, parts)
    _number(document.blocks(Table))
    _number(document.blocks(Figure))
    for moved in set_aside:
        _point_to_appendix(moved, details)
    return document


def assemble_brief(results: Results, options: DocumentOptions) -> Document:
    view = View(results, options, "brief")
    chapter = Chapter("summary", view.say("title"), _with_content(brief.present(view)))
    withheld_marks.note(chapter.blocks, view)
    provenance = results.provenance
    return Document(provenance["title"], provenance["date"], options, results.formats, chapter, brief=True)

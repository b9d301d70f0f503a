"""Each file or query, and what was done to its columns as they were read."""

import math

from reportgen.data.load import Dataset
from reportgen.data.notes import Note
from reportgen.document import words
from reportgen.document.blocks import Table, facts
from reportgen.document.view import View
from reportgen.formats import Formats
from reportgen.results.results import Results
from reportgen.results.rules import Rule
from reportgen.results.tables.data import DataSource, ReadingNote
from reportgen.study.study import Study

LABELLED_CODE = Rule("labelled_code", section="data")
MERGED_LEVELS = Rule("merged_levels", section="data", status="note")
NA_LEVEL = Rule("na_level", section="data")
UNMATCHED_VALUE = Rule("unmatched_value", section="data")
UNKNOWN_COUNTS = Rule("unknown_counts", section="data")

_RULE_BY_KIND = {"labelled_code": LABELLED_CODE, "merged": MERGED_LEVELS, "na_level": NA_LEVEL}


def note_detail(note: Note) -> str:
    return words.render("data", "note_detail", action=note.action, formats=Formats(), **note.facts)


def _read_as(dataset: Dataset) -> str:
    details = {name: value for name, value in dataset.how.items() if name != "format"}
    return words.render("data", "read_as", format=dataset.how["format"], details=details)


def _record_note(note: Note, sample: str, results: Results) -> None:
    detail = note_detail(note)
    n_cells = math.nan if note.cells is None else note.cells
    results.add(ReadingNote(sample=sample, variable=note.column, kind=note.kind, detail=detail, rows=n_cells))
    if note.kind == "unmatched":
        results.flag(UNMATCHED_VALUE, sample=sample, subject=note.facts["comparison"])
    elif rule := _RULE_BY_KIND.get(note.kind):
        results.flag(rule, sample=sample, subject=note.column, rows=n_cells, action=note.action, **note.facts)


def record(study: Study, results: Results) -> None:
    for sample, dataset in study.inputs.tables.items():
        results.add(DataSource(sample=sample, name=dataset.name, sha256=dataset.sha256, read_as=_read_as(dataset)))
        for note in dataset.notes:
            _record_note(note, sample, results)
        if n_records := study.built.uncounted.get(sample):
            results.flag(UNKNOWN_COUNTS, sample=sample, records=n_records)


def sources_table(view: View) -> Table:
    return facts(
        (words.sentence(view.tag(source.sample)), view.say("source", source=source)) for source in view[DataSource]
    )

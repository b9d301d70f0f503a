"""Read one column of a file, as a run does."""

from pathlib import Path

from reportgen.data.load import load
from reportgen.data.options import DataOptions
from reportgen.data.reading import Wanted
from reportgen.sections.data.source.reading import note_detail

REFERENCE = Path(__file__).parents[1] / "reference"


def read(path, *names, frame=None, **options):
    data = DataOptions(path=path and str(path), **options)
    table = load(data, data, Wanted(names or ["x"]), Path(), frame=frame, strict=data.categorical)
    for problem in table.unreadable.values():
        raise problem
    return table


def cells(table, name="x"):
    column = table.frame[name]
    shown = float if column.kind == "number" else column.text
    return [None if gap else shown(value) for value, gap in zip(column.values, column.missing, strict=True)]


def notes(table):
    return [(note_detail(note), note.cells) for note in table.notes]

"""What was done to single columns: how they were derived, read and filled."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.document.blocks import Table
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formula.learnt import function_of
from reportgen.results.results import Results
from reportgen.results.tables.data import Imputation, ReadingNote, Variable
from reportgen.study.options import MAIN
from reportgen.study.study import Study


@dataclass(frozen=True)
class _Treatment:
    column: str
    description: str
    n_cells: float | None = None
    withheld: bool = False


def record_imputation(study: Study, results: Results) -> None:
    regression = study.primary.regression
    if regression is None:
        return
    main = study.samples[MAIN]
    for name, value in regression.imputed.items():
        missing = float(main.people @ main.frame[name].blank)
        results.add(Imputation(variable=name, x=value, missing=missing))


def _derivation(view: View, variable: Variable) -> str:
    learnt = ""
    if variable.learnt:
        terms = [(each["term"], function_of(each["term"]), each["values"]) for each in variable.learnt]
        learnt = view.say("learnt", terms=terms, saved_by=variable.saved_by)
    return view.say("derived", expression=variable.derived, learnt=learnt)


def _treatments(view: View) -> Iterator[_Treatment]:
    for variable in view[Variable].having(Variable.derived):
        yield _Treatment(variable.name, _derivation(view, variable))
    for note in view[ReadingNote].where(ReadingNote.kind != "unmatched"):
        description = view.say("noted", note=note, is_of_main=note.sample == MAIN)
        yield _Treatment(note.variable, description, note.rows, note.withheld)
    for imputation in view[Imputation]:
        description = view.say("filled", value=imputation.x)
        yield _Treatment(imputation.variable, description, imputation.missing, imputation.withheld)


def table(view: View) -> Table:
    treatments = TableBuilder(_treatments(view))
    treatments.add(view.say("column"), lambda row: row.column)
    treatments.add(view.say("treatment"), lambda row: row.description)
    treatments.add(view.say("cells"), lambda row: row.n_cells, style="count")
    return treatments.build(view.say("treatments_caption"))

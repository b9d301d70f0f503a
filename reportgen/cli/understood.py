"""`reportgen check`: what was understood of the spec and the data."""

from collections.abc import Iterator

import numpy as np

from reportgen.errors import listed
from reportgen.formats import Formats
from reportgen.formula.syntax import show
from reportgen.frame import Column
from reportgen.pipeline.analysis import open_study
from reportgen.render import brand
from reportgen.sections.data.source.reading import note_detail
from reportgen.spec.load import LoadedSpec
from reportgen.study.models import Model
from reportgen.study.options import MAIN
from reportgen.study.sample import REASONS


def _describe(column: Column) -> str:
    known = column.values[~column.missing]
    if column.kind == "category":
        detail = listed(column.used_levels())
    else:
        detail = (
            f"{column.text(known.min())} to {column.text(known.max())}"
            if len(known) and np.isfinite(known).all()
            else ""
        )
    gaps = len(column.values) - len(known)
    return f"{column.kind}: {detail}" + f"; {gaps:,} missing" * bool(gaps)


def understood(loaded: LoadedSpec) -> Iterator[str]:
    with loaded.explaining():
        brand.load(loaded.spec.document, loaded.folder)
        study = open_study(loaded)
        for model in (model for model in study.prepared.values() if isinstance(model, Model)):
            for sample in study.built.by_name.values():
                model.risks(sample.frame)
    count, coding = Formats(), study.built.coding
    for name, table in study.inputs.tables.items():
        yield f"Data ({name}): {table.name}; {', '.join(f'{key} {value}' for key, value in table.how.items())}"
        yield from (f"  {column}: {_describe(table.frame[column])}" for column in table.frame if name == MAIN)
        yield from (
            f"  Note on {note.column} ({note.kind.replace('_', ' ')}): {note_detail(note)}"
            + f"; cells: {note.cells}" * bool(note.cells)
            for note in table.notes
        )
    yield f"Outcome: {show(study.inputs.outcome)}" + (f"; the event is '{coding.event}'" if coding else "")
    for name, sample in study.built.by_name.items():
        events = "no outcome" if sample.y is None else f"{count(sample.weights @ sample.y, 'whole')} events"
        yield (
            f"Sample {name}: {count(sample.total, 'whole')} of {count(sample.flow[0].rows, 'whole')} rows kept, "
            f"{events}"
        )
        yield from (
            f"  {REASONS[step.reason].format(step.subject)}: {count(step.rows, 'whole')}" for step in sample.flow[1:]
        )
    for name, prepared in study.prepared.items():
        yield f"Model {name}: " + (
            prepared.kind
            if isinstance(prepared, Model)
            else listed((c.name for c in prepared[0].base.design.columns), 40)
        )
    yield "The spec and the data can be used."

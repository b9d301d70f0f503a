"""`reportgen check`: what was understood of the spec and the data."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from reportgen.cli.options import Settings
from reportgen.cli.terminal import Terminal
from reportgen.errors import listed
from reportgen.formats import Formats

if TYPE_CHECKING:
    from reportgen.data.options import DataOptions
    from reportgen.frame import Column
    from reportgen.study.sample import Sample
    from reportgen.study.study import Study

_MOST_MODEL_COLUMNS = 40


def check(spec: Path, settings: Settings = None) -> None:
    """Read the spec and the data, and print what was understood. Nothing is fitted."""
    with Terminal() as terminal:
        study = _checked_study(spec, settings or [])
        lines = [*_data(study), _outcome(study), *_samples(study), *_models(study)]
        terminal.say("check", "\n".join([*lines, "The spec and the data can be used."]))


def _checked_study(spec: Path, settings: list[str]) -> "Study":
    """Raises whatever a run would refuse before it fits anything."""
    from reportgen.pipeline.analysis import open_study
    from reportgen.render import brand
    from reportgen.spec.load import load
    from reportgen.study.model import Model

    loaded = load(spec, settings)
    with loaded.explaining():
        brand.load(loaded.spec.document, loaded.folder)
        study = open_study(loaded)
        given_models = [model for model in study.prepared.values() if isinstance(model, Model)]
        for model in given_models:
            for sample in study.built.by_name.values():
                model.risks(sample.frame)
    return study


def _values(column: "Column") -> str:
    """The levels, or the range where there is a finite one."""
    if column.kind == "category":
        return listed(column.used_levels())
    known = column.values[~column.missing]
    if len(known) and math.isfinite(known.min()) and math.isfinite(known.max()):
        return f"{column.text(known.min())} to {column.text(known.max())}"
    return ""


def _column(column: "Column") -> str:
    text = f"{column.kind}: {_values(column)}"
    if n_missing := column.missing.sum():
        text += f"; {n_missing:,} missing"
    return text


def _data(study: "Study") -> Iterator[str]:
    from reportgen.sections.data.source.reading import note_detail
    from reportgen.study.options import MAIN

    for name, table in study.inputs.tables.items():
        how = ", ".join(f"{key} {value}" for key, value in table.how.items())
        yield f"Data ({name}): {table.name}; {how}"
        if name == MAIN:
            for column in table.frame:
                yield f"  {column}: {_column(table.frame[column])}"
        for note in table.notes:
            text = f"  Note on {note.column} ({note.kind.replace('_', ' ')}): {note_detail(note)}"
            yield f"{text}; cells: {note.cells}" if note.cells else text


def _outcome(study: "Study") -> str:
    from reportgen.formula.syntax import show

    text = f"Outcome: {show(study.inputs.outcome)}"
    if coding := study.built.coding:
        text += f"; the event is '{coding.event}'"
    return text


def _whole(count: float) -> str:
    return Formats()(count, "whole")


def _sampling(sample: "Sample", data: "DataOptions") -> Iterator[str]:
    sampling = sample.sampling
    if not sample.frame.size:
        return
    if data.weights and data.weights in sample.frame:
        yield f"  Frequencies ({data.weights}): {_values(sample.frame[data.weights])}"
    if sampling.sampling_weights is not None:
        yield f"  Sampling weights ({data.sampling_weights}): {_values(sample.frame[str(data.sampling_weights)])}"
    if sampling.strata is not None:
        yield f"  Strata ({data.strata}): {_whole(len(set(sampling.strata.tolist())))}"
    if sampling.clusters is not None:
        yield f"  Clusters ({data.cluster}): {_whole(len(sampling.numbered_clusters[1]))}"
    for key, name in data.sampling_columns.items():
        if name and name not in sample.frame:
            yield f"  It has no column '{name}', so data.{key} does not apply to it"


def _samples(study: "Study") -> Iterator[str]:
    for name, sample in study.built.by_name.items():
        start, *exclusions = sample.flow
        events = "no outcome" if sample.y is None else f"{_whole(sample.n_events)} events"
        yield f"Sample {name}: {_whole(sample.n_people)} of {_whole(start.people)} rows kept, {events}"
        for step in exclusions:
            yield f"  {step.why}: {_whole(step.people)}"
        yield from _sampling(sample, study.options.data)


def _models(study: "Study") -> Iterator[str]:
    from reportgen.study.model import Model

    for name, prepared in study.prepared.items():
        if isinstance(prepared, Model):
            yield f"Model {name}: {prepared.kind}"
        else:
            columns = [column.name for column in prepared.procedure.base.design.columns]
            yield f"Model {name}: {listed(columns, _MOST_MODEL_COLUMNS)}"

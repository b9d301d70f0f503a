"""The columns that the spec uses, and the outcome that is made of them."""

import numpy as np

from reportgen.formula.learnt import readable
from reportgen.formula.syntax import show
from reportgen.frame import Column
from reportgen.results.results import Results
from reportgen.results.tables.data import LearntByColumn, OutcomeDefinition, Variable
from reportgen.study.options import MAIN, PRIMARY
from reportgen.study.study import Study


def _label(study: Study, name: str) -> str:
    """The spec's label comes first, then a saved model's, and then the file's."""
    saved = study.inputs.saved.get(PRIMARY)
    stated = study.options.data.labels.get(name, saved.labels.get(name) if saved else None)
    frame = study.inputs.tables[MAIN].frame
    in_file = frame[name].label if name in frame else None
    return stated or in_file or name


def _zero_one_labels(column: Column) -> list[str] | None:
    """The labels of a column that is coded 0/1."""
    labels = column.value_labels
    if 0 in labels and 1 in labels and np.isin(column.values[~column.missing], (0, 1)).all():
        return [labels[0], labels[1]]
    return None


def _learnt(study: Study, name: str) -> list[LearntByColumn]:
    derived = study.inputs.derived
    frame = study.inputs.tables[MAIN].frame
    return [
        LearntByColumn(term=term, values=readable(term, derived.states[name], frame))
        for term, state in derived.numbers_of(name).items()
        if isinstance(state, list)  # cut() also notes which of its ends are open
    ]


def record_variables(study: Study, results: Results) -> None:
    frame = study.inputs.tables[MAIN].frame
    for name in frame:
        variable = Variable(
            name=name,
            label=_label(study, name),
            levels=study.options.data.level_labels.get(name, {}),
            kind=frame[name].kind,
            zero_one=_zero_one_labels(frame[name]),
            derived=study.inputs.rules.derive.get(name),
        )
        if variable.derived and (learnt := _learnt(study, name)):
            variable.learnt = learnt
            variable.saved_by = study.inputs.derived.saved_by.get(name)
        results.add(variable)


def record_outcome(study: Study, results: Results) -> None:
    data = study.options.data
    coding = study.built.coding
    counts = study.inputs.counts
    labelled = counts.events if counts else study.inputs.outcome
    outcome = OutcomeDefinition(
        name=show(study.inputs.outcome, str),
        label=show(labelled, lambda name: _label(study, name)),
        event=coding.event if coding else None,
        other=coding.other if coding else None,
        weights=data.weights,
        cluster=data.cluster,
        population_rate=data.population_rate,
    )
    if data.sampling_weights:
        outcome.sampling_weights = data.sampling_weights
    if data.strata:
        outcome.strata = data.strata
    if counts:
        outcome.counts = [show(counts.events, str), show(counts.non_events, str)]
    results.add(outcome)

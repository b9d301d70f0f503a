"""Grouped data: the people that each record stands for, which it must say, and say once."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula.counts import Counts
from reportgen.formula.evaluate import condition
from reportgen.formula.scope import Scope
from reportgen.formula.syntax import Call, Node, parse, show
from reportgen.frame import Column, Frame
from reportgen.study.outcomes import Binary
from reportgen.study.sample import Sample


def require_countable(counts: Counts, frame: Frame, weights: str | None, *, is_main: bool) -> None:
    if counts.unknown(frame).all():
        events = show(counts.events)
        remedy = f"Write the outcome as cbind({events}, n - {events}), where the column n holds that number."
        if counts.trials:
            remedy = f"Give it in {show(counts.trials)}."
        if is_main:
            remedy += " For a saved model on data without outcomes, data.weights can give it."
        raise RefusedError(f"No record has its counts, so the number of people in each is unknown. {remedy}")
    if weights is None:
        return
    people = counts.people(frame)
    frequencies = frame[weights].values
    both = (people > 0) & ~np.isnan(frequencies)
    if (people[both] == frequencies[both]).all() and (people[both] > 1).any():
        raise RefusedError(
            f"The weights '{weights}' equal each record's number of trials, which cbind() already counts. Together "
            "they would square it. Remove data.weights.",
            ("data", "weights"),
        )


def unknown_records(unknown: Array, conditions: Iterable[str], scope: Scope) -> int:
    """How many of the `unknown` records meet the conditions."""
    if not unknown.any():
        return 0
    for text in conditions:
        unknown = unknown & (condition(parse(text), scope) == 1)
    return int(unknown.sum())


def refuse_shares(outcome: Node, column: Column, weights: str | None) -> None:
    """glm() takes the share of events as the outcome, with the number of trials as weights."""
    values = column.values[~column.missing]
    are_shares = column.kind == "number" and ((values >= 0) & (values <= 1)).all() and (values % 1).any()
    if not are_shares:
        return
    while isinstance(outcome, Call) and outcome.function in ("(", "I"):
        outcome = outcome.arguments[0]
    if isinstance(outcome, Call) and outcome.function == "/":
        events, trials = map(show, outcome.arguments)
    elif weights:
        events, trials = "events", weights
    else:
        return
    raise RefusedError(
        f"The outcome {show(outcome)} is a share of each record's trials. Give the counts instead, as "
        f"cbind({events}, {trials} - {events}), and no data.weights for the trials."
    )


def split_by_outcome(sample: Sample, counts: Counts) -> Sample:
    """Each row of counts as a row of its events and a row of its non-events."""
    people = counts.by_outcome(sample.frame)
    is_unknown = np.isnan(people[:, 0])
    if is_unknown.all():
        return sample
    frequency = sample.people / counts.people(sample.frame)
    people = people * frequency[:, None]
    people[is_unknown, 0] = sample.people[is_unknown]
    rows, side = np.nonzero(people > 0)
    y = np.where(is_unknown[rows], np.nan, side == 0)
    return replace(sample.take(rows).with_people(people[rows, side]), outcome=Binary(y))

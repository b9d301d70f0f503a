"""Read every column of a file for which there is no spec yet."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from reportgen.arrays import Array
from reportgen.data.load import Dataset, load
from reportgen.data.options import Categorical, ColumnRules, Source
from reportgen.data.reading import Wanted
from reportgen.errors import RefusedError
from reportgen.frame import Column, Frame
from reportgen.pipeline.starter import strays
from reportgen.pipeline.starter.strays import Repair
from reportgen.study.coding import Coding


@dataclass(frozen=True)
class Survey:
    """`frame` holds the readable columns other than the outcome, in the rows that have an outcome.

    `numeric` lists the repaired columns that their file stores as text.
    """

    source: Source
    decimal: str | None  # the mark, in a text file
    outcome: str
    event: str
    event_is_a_guess: bool
    y: Array
    frame: Frame
    unreadable: dict[str, RefusedError]
    repairs: dict[str, Repair]
    numeric: list[str]


def _load(source: Source, outcome: str, rules: ColumnRules) -> Dataset:
    try:
        return load(source, rules, Wanted([outcome], everything=True), Path())
    except RefusedError as refusal:  # there is no spec yet in which to set that key
        raise RefusedError(str(refusal).replace("data.columns", "--columns")) from None


def _find_repairs(source: Source, outcome: str, table: Dataset) -> dict[str, Repair]:
    """Columns that were refused are read again as categories, which shows what they hold."""
    refused = list(table.unreadable)
    if refused:
        table = _load(source, outcome, ColumnRules(categorical=dict.fromkeys(refused, Categorical())))
    repairs = {}
    for name, column in table.frame.items():
        if column.kind == "category":
            as_amounts = strays.of_amounts(name, column) if name in refused else None
            repairs[name] = as_amounts or strays.of_category(column)
    if outcome in table.frame and table.frame[outcome].kind == "category":
        repairs[outcome] = strays.of_outcome(outcome, table.frame[outcome])
    return {name: repair for name, repair in repairs.items() if repair}


def _rules(repairs: Mapping[str, Repair], numeric: Collection[str]) -> ColumnRules:
    return ColumnRules(
        missing_values={name: [*repair.missing] for name, repair in repairs.items()},
        categorical={name: Categorical() for name, repair in repairs.items() if repair.levels},
        numeric=list(numeric),
    )


def _coding(outcome: str, column: Column, event: str | None) -> tuple[Coding, bool]:
    """Also whether the event is a guess: the rarer value, where neither the user nor the values say."""
    try:
        return Coding.learn(outcome, column, event), False
    except RefusedError:
        category = column.as_category()
        levels = category.used_levels()
        if event is not None or len(levels) != 2:
            raise
    first, second = category.with_levels(levels).counts()
    return Coding.learn(outcome, category, levels[1] if second <= first else levels[0]), True


def _decimal_mark(table: Dataset) -> str | None:
    if table.how.get("decimal") == "comma":
        return ","
    return "." if "separator" in table.how else None


def read(data: str, outcome: str, event: str | None, columns: Sequence[str]) -> Survey:
    source = Source(path=data, columns=list(columns) or None)
    table = _load(source, outcome, ColumnRules())
    repairs = _find_repairs(source, outcome, table)
    if repairs:
        table = _load(source, outcome, _rules(repairs, ()))
    numeric = [name for name in repairs if name in table.unreadable]
    if numeric:
        table = _load(source, outcome, _rules(repairs, numeric))
    if outcome in table.unreadable:
        raise table.unreadable[outcome]
    coding, guessed = _coding(outcome, table.frame[outcome], event)
    y = coding.apply(outcome, table.frame[outcome])
    known = ~np.isnan(y)
    if not 0 < y[known].sum() < known.sum():
        raise RefusedError(f"The outcome '{outcome}' must have both events and non-events.")
    return Survey(
        source=source,
        decimal=_decimal_mark(table),
        outcome=outcome,
        event=coding.event,
        event_is_a_guess=guessed,
        y=y[known],
        frame=table.frame.only(name for name in table.frame if name != outcome).take(known),
        unreadable=table.unreadable,
        repairs=repairs,
        numeric=numeric,
    )

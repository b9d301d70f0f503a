"""Gaps in the predictors: what fills them, and which rows they still cost."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at
from reportgen.formula.gaps import Gaps, depends_on_values, gaps, merged
from reportgen.formula.imputed import MISSING_LEVEL, remembering
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse
from reportgen.frame import Column, Frame
from reportgen.stats.weighted import quantiles

Imputed = Mapping[str, float | str]


def _filling(name: str, rule: str | float, column: Column, weights: Array | None) -> float | str:
    if rule == "level":
        if column.kind != "category":
            raise RefusedError(f"Column '{name}' holds numbers, so impute it with median or a number.")
        return MISSING_LEVEL
    if column.kind == "category":
        raise RefusedError(f"Column '{name}' holds categories, so impute it with level.")
    if rule != "median":
        return rule
    if weights is None:
        raise RefusedError(f"The median of '{name}' would come from this data, not the model's. Give the number.")
    is_known = ~column.missing & (weights > 0)
    if not is_known.any():
        raise RefusedError(f"Column '{name}' has no value to take a median of.")
    return float(quantiles(column.values[is_known], weights[is_known], 0.5))


def learn_imputation(rules: Mapping[str, str | float], frame: Frame, weights: Array | None) -> dict[str, float | str]:
    """What fills the gaps of each column. Without `weights`, nothing may be learnt from these rows."""
    imputed = {}
    for name, rule in rules.items():
        if name in frame:
            with at("data", "impute", name):
                imputed[name] = _filling(name, rule, frame[name], weights)
    return imputed


def fill(frame: Frame, imputed: Imputed, *, remember: bool = True) -> Frame:
    """With `remember`, is.na() stays true where a gap was filled."""
    filled = {}
    for name, value in imputed.items():
        if name not in frame:
            continue
        column = frame[name]
        if isinstance(value, str):
            column = column.as_category()
            column = column.with_levels(list(dict.fromkeys([*column.levels, value])))
            value = column.levels.index(value)
        filled[name] = replace(column, values=np.where(column.blank, value, column.values))
        if remember:
            filled[name] = remembering(filled[name], column.blank)
    return frame.with_columns(filled)


def filled_in_advance(frame: Frame, columns: Iterable[str], imputed: Imputed) -> Frame:
    """With the gaps of `columns` filled, where the value to fill them with need not be learnt."""
    known: dict[str, float | str] = {}
    for name in columns:
        if name not in imputed or imputed[name] == "median":
            continue
        is_level = isinstance(imputed[name], str)
        if is_level == (frame[name].kind == "category"):  # any other rule is refused when it is applied
            known[name] = MISSING_LEVEL if is_level else imputed[name]
    return fill(frame, known)


def incomplete(
    variables: Iterable[str], frame: Frame, imputed: Imputed, state: State | None = None, *, learn: bool = True
) -> Gaps:
    """For each column, the rows that cannot be scored because it is empty.

    `imputed` holds the spec's rules or the values that they led to. `state` holds the order and codes of levels, which
    are added to it with `learn`, and the summaries that pick branches.
    """
    nodes = [parse(text) for text in variables]
    # Which branch a row takes can hang on what its gaps are filled with.
    filled = filled_in_advance(frame, names(*filter(depends_on_values, nodes)), imputed)
    scope = Scope(filled, {} if state is None else state, np.ones(frame.size) if learn else None)
    return merged(gaps(node, scope, imputed) for node in nodes)

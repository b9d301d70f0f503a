"""The columns that a first model can be fitted on, and why the others are left out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.arrays import Array
from reportgen.data.typing.identifiers import suspicion
from reportgen.evaluation.measures.auc import AUC
from reportgen.evaluation.scored import Scored
from reportgen.frame import Column, Frame
from reportgen.pipeline.starter.sampling import design_columns
from reportgen.pipeline.starter.strays import MOST_LEVELS
from reportgen.pipeline.starter.survey import Survey
from reportgen.sampling.design import Sampling
from reportgen.stats.estimates import ratio
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.regression import Fit

_MOST_CODES = 50
_LEAK_AUC = 0.98
_LEAK_FILLING = 0.9  # how far the outcomes differ in the share of their rows that have a value


@dataclass(frozen=True)
class Predictors:
    kept: list[str]
    left_out: dict[str, str]  # the reason for each


def level_means(category: Column, values: Array) -> Array:
    """For each row of a category without gaps, the mean of `values` in its level."""
    means: Array = ratio(np.bincount(category.values, values), np.bincount(category.values))[category.values]
    return means


def auc_of(column: Column, y: Array) -> float:
    known = ~column.missing
    column = column.take(known)
    y = y[known]
    values = level_means(column, y) if column.kind == "category" else column.values
    return AUC.of(Scored.of(y, values, Sampling(np.ones(len(y)))))


def _shares(mask: Array, y: Array) -> tuple[float, float]:
    """The share of the events that are among some rows, and that of the non-events."""
    return mask[y == 1].mean(), mask[y == 0].mean()


def _reason_to_omit(name: str, column: Column, y: Array) -> str | None:
    known = ~column.missing
    if "`" in name:
        return "has a backtick in its name"
    if reason := suspicion(name, column):
        return reason
    if column.kind == "date":
        return "a date; use it in samples or subgroups"
    if len(np.unique(column.values[known])) < 2:
        return "has at most one value"
    if np.ptp(_shares(known, y)) > _LEAK_FILLING:
        return "is filled in for one outcome only, so it probably leaks the outcome"
    if known.mean() < 0.5:
        return "more than half missing"
    if column.kind == "category" and len(column.used_levels()) > MOST_LEVELS:
        return f"has {len(column.used_levels())} levels; group them first"
    if np.isinf(column.values).any():
        return "has infinite values"
    auc = auc_of(column, y)
    if max(auc, 1 - auc) < _LEAK_AUC:
        return None
    return "predicts the outcome almost perfectly, so it probably leaks it"


def _complete(frame: Frame, names: Sequence[str]) -> Array:
    complete: Array = ~np.logical_or.reduce([frame[name].missing for name in names])
    return complete


def choose(survey: Survey) -> Predictors:
    frame = survey.frame
    left_out = {name: str(problem) for name, problem in survey.unreadable.items()}
    of_the_design = design_columns(frame)
    for name in frame:
        if name in of_the_design:
            left_out[name] = f"seems to say how the rows were sampled; see data.{of_the_design[name]}"
        elif reason := _reason_to_omit(name, frame[name], survey.y):
            left_out[name] = reason
    kept = [name for name in frame if name not in left_out]
    while kept and min(_shares(_complete(frame, kept), survey.y)) < 0.5:
        emptiest = max(kept, key=lambda name: max(_shares(frame[name].missing, survey.y)))
        kept.remove(emptiest)
        left_out[emptiest] = "with it, fewer than half the rows of an outcome are complete; see data.impute"
    return Predictors(kept, left_out)


def possible_codes(frame: Frame, names: Collection[str]) -> list[str]:
    """The columns that hold a few whole numbers."""
    found = []
    for name in names:
        column = frame[name]
        values = np.unique(column.values[~column.missing])
        if column.kind == "number" and 3 <= len(values) <= _MOST_CODES and not (values % 1).any():
            found.append(name)
    return found


def _model_rows(column: Column) -> Array:
    if column.kind == "category":
        indicators: Array = column.values == np.arange(len(column.levels))[:, None]
        return indicators
    return column.values[None]


def are_separated(survey: Survey, names: Sequence[str]) -> bool:
    if not names:
        return False
    complete = _complete(survey.frame, names)
    x = np.vstack([np.ones((1, len(complete))), *(_model_rows(survey.frame[name]) for name in names)])
    likelihood = Likelihood(x.compress(complete, axis=1), survey.y[complete], np.ones(complete.sum()))
    return Fit.of(likelihood).status != "ok"

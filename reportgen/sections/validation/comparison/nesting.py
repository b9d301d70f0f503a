"""Likelihood-ratio tests between the primary model and the challengers that hold it or that it holds."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.models.fitted import FittedRegression
from reportgen.models.inference import Inference
from reportgen.results.results import Results
from reportgen.results.table import Key, Value
from reportgen.results.tables.shapes import ChiSquareTest
from reportgen.sampling.variability import Variability
from reportgen.stats.estimates import ChiSquare
from reportgen.stats.model_tests import likelihood_ratio, spans
from reportgen.stats.regression import Fit
from reportgen.study.options import PRIMARY
from reportgen.study.study import Study

_ROWS_IN_A_QUICK_LOOK = 5000


class NestedTest(ChiSquareTest, table="nested_tests"):
    """A challenger against the primary model, where the `larger` of the two holds the other."""

    model: Key[str]
    against: Key[str]
    larger: Value[str]


def _columns(fitted: FittedRegression, rows: Array) -> Array:
    return np.asarray(fitted.fit.likelihood.x[:, fitted.procedure.pattern[rows]])


def _offset(fitted: FittedRegression, rows: Array) -> Array:
    offset = fitted.fit.likelihood.offset
    return np.zeros(len(rows)) if offset is None else offset[fitted.procedure.pattern[rows]]


def _holds_on(small: FittedRegression, large: FittedRegression, rows: Array) -> bool:
    offset_gap = _offset(small, rows) - _offset(large, rows)
    return spans(_columns(large, rows), np.vstack([_columns(small, rows), offset_gap]), np.ones(len(rows)))


def _joint_patterns(small: FittedRegression, large: FittedRegression) -> tuple[Array, Array]:
    """One row of each kind that either model tells apart, and each row's kind."""
    joint = small.procedure.pattern.astype(np.int64) * len(large.fit.likelihood.y) + large.procedure.pattern
    _, distinct_rows, kind = np.unique(joint, return_index=True, return_inverse=True)
    return distinct_rows, kind


def _test(small: FittedRegression, large: FittedRegression) -> ChiSquare:
    test = likelihood_ratio(small.fit.solution, large.fit.solution)
    sampling = small.sampling
    if sampling.is_simple:
        return test
    rows, kind = _joint_patterns(small, large)
    on_joint_patterns = replace(
        small.fit.likelihood,
        x=_columns(small, rows),
        y=small.procedure.y[rows],
        weights=np.bincount(kind, sampling.weights),
        offset=_offset(small, rows),
    )
    inference = Inference(Fit(on_joint_patterns, small.fit.solution), Variability.of(sampling, kind, len(rows)))
    return inference.corrected(test, _columns(large, rows))


def _is_nested(small: FittedRegression, large: FittedRegression) -> bool:
    """By their columns, not their names: a spline holds its line, and a category its codes."""
    if small.fit.rank >= large.fit.rank or small.fit.likelihood.link is not large.fit.likelihood.link:
        return False
    if not np.array_equal(small.usable, large.usable):
        return False
    distinct_rows, _ = _joint_patterns(small, large)
    few_rows = distinct_rows[:: len(distinct_rows) // _ROWS_IN_A_QUICK_LOOK + 1]  # most pairs fail on these
    return _holds_on(small, large, few_rows) and _holds_on(small, large, distinct_rows)


def add_nested_tests(study: Study, results: Results) -> None:
    testable = {
        name: model.fitted
        for name, model in study.models.items()
        if model.fitted and model.fitted.has_inference and not model.options.penalty and model.link != "identity"
    }
    primary = testable.pop(PRIMARY, None)
    if primary is None or primary.sampling.is_one_cluster:
        return
    for name, challenger in testable.items():
        small, large = sorted((primary, challenger), key=lambda fitted: fitted.fit.rank)
        if _is_nested(small, large):
            test = _test(small, large)
            results.add(
                NestedTest(
                    model=name,
                    against=PRIMARY,
                    larger=PRIMARY if large is primary else name,
                    statistic=test.statistic,
                    df=test.df,
                    p_value=test.p_value,
                )
            )

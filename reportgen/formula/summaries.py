"""mean(), median(), sd() and quantile(): numbers that are learnt from the training rows.

Gaps are passed over with or without na.rm, where R would give NA and lose every row.
"""

from collections.abc import Callable

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.scope import Arguments, Listed
from reportgen.frame import Column
from reportgen.stats.weighted import Ordered, mean_and_sd

_QUARTILES = [0, 0.25, 0.5, 0.75, 1]


def _summary(arguments: Arguments, find: Callable[[Array, Array], list[float]]) -> list[float]:
    def finite(values: Array, weights: Array) -> list[float]:
        found = find(values, weights)
        if not np.isfinite(found).all():
            raise arguments.refusal("the result is infinite or undefined.")
        return found

    arguments.flag("na.rm", default=False)
    x = arguments.numbers("x")
    learnt: list[float] = arguments.scope.learn(arguments.call, "values", x, finite, with_infinite=True)
    return learnt


def _place(arguments: Arguments, found: list[float]) -> Column:
    """The middle of some dates is a date."""
    is_date = any(column.kind == "date" for column in arguments.used)
    return Column(np.array(found), "date" if is_date else "number")


def mean(arguments: Arguments) -> Column:
    return _place(arguments, _summary(arguments, lambda values, weights: [mean_and_sd(values, weights)[0]]))


def sd(arguments: Arguments) -> Column:
    return Column(np.array(_summary(arguments, lambda values, weights: [mean_and_sd(values, weights)[1]])))


def median(arguments: Arguments) -> Column:
    return _place(arguments, _summary(arguments, lambda values, weights: Ordered(values, weights).quantiles([0.5])))


def quantile(arguments: Arguments) -> Column | Listed:
    shares = arguments.fixed_numbers("probs") or _QUARTILES
    if not all(0 <= share <= 1 for share in shares):
        raise arguments.refusal("'probs' must lie from 0 to 1.")
    if arguments.constants("type") not in (None, [7]):
        raise arguments.refusal("only R's default, type 7, is available.")
    found = _summary(arguments, lambda values, weights: Ordered(values, weights).quantiles(shares))
    return _place(arguments, found) if len(found) == 1 else Listed(found)

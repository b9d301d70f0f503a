"""cut(): numbers in bands, and dates in periods."""

from itertools import pairwise

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.formula.categories import PERIODS, labelled, period
from reportgen.formula.learning import summary_calls
from reportgen.formula.scope import Arguments
from reportgen.formula.syntax import calls
from reportgen.frame import Column


def _break_texts(breaks: list[float], digits: int) -> list[str]:
    """With as many more digits as tell the breaks apart."""
    for shown in range(digits, max(digits, 12) + 1):
        texts = [f"{value:.{shown}g}".replace("inf", "Inf") for value in breaks]
        if len(set(texts)) == len(texts):
            return texts
    return [repr(value) for value in breaks]


def _interval_labels(breaks: list[float], digits: int, *, right: bool, closed: bool) -> list[str]:
    texts = _break_texts(breaks, digits)
    if texts[0] == "-Inf" and texts[-1] == "Inf":
        texts[-1] = " Inf"  # R pads it
    opening, closing = "(]" if right else "[)"
    labels = [f"{opening}{low},{high}{closing}" for low, high in pairwise(texts)]
    if closed and right:
        labels[0] = "[" + labels[0].removeprefix("(")
    elif closed:
        labels[-1] = labels[-1].removesuffix(")") + "]"
    return labels


def _even_breaks(arguments: Arguments, x: Array) -> list[float]:
    count = arguments.whole("breaks", 2, limits.LEVELS) or 2

    def find(values: Array, _: Array) -> list[float]:
        even = np.linspace(values.min(), values.max(), count + 1)
        even[[0, -1]] += np.ptp(values) / 1000 * np.array([-1, 1])
        return list(map(float, even))

    breaks: list[float] = arguments.learn("breaks", x, find)
    return breaks


def _open_ends(arguments: Arguments, x: Array, breaks: list[float]) -> list[bool]:
    """Whether the first and the last break are only where the training rows happened to end."""

    def find(values: Array, _: Array) -> dict[str, list[bool]]:
        return {"open": [bool(values.min() == breaks[0]), bool(values.max() == breaks[-1])]}

    ends: list[bool] = arguments.learn("breaks", x, find)["open"]
    return ends


def cut(arguments: Arguments) -> Column:
    column = arguments.column("x")
    if column.kind == "date":
        if (unit := (arguments.constants("breaks") or [None])[0]) not in PERIODS:
            raise arguments.refusal('dates are cut by "year", "quarter" or "month".')
        return period(column, str(unit))
    x = arguments.numbers("x")
    right = arguments.flag("right", default=True)
    closed = arguments.flag("include.lowest", default=False)
    breaks = sorted(arguments.fixed_numbers("breaks", finite=False) or [])
    has_quantiles = bool(breaks and calls(arguments.nodes["breaks"], "quantile"))
    is_count = len(breaks) == 1 and not summary_calls(arguments.nodes["breaks"])
    if is_count:
        breaks = _even_breaks(arguments, x)
    if has_quantiles and len(set(breaks)) < len(breaks):
        raise arguments.refusal("some quantiles are equal. Ask for fewer, or put them inside unique().")
    if len(set(breaks)) < max(len(breaks), 2):
        raise arguments.refusal("give at least two breaks, all different.")
    open_below, open_above = _open_ends(arguments, x, breaks) if has_quantiles else [is_count, is_count]
    if has_quantiles and not closed and (open_below if right else open_above):
        raise arguments.refusal("the rows at the outermost break fall in no band. Add include.lowest = TRUE.")
    # New rows beyond the training rows join the outer bands.
    if open_below:
        x = np.maximum(x, np.nextafter(breaks[0], np.inf))
    if open_above:
        x = np.minimum(x, np.nextafter(breaks[-1], -np.inf))
    index = np.searchsorted(breaks, x, "left" if right else "right") - 1
    if closed and right:
        index[x == breaks[0]] = 0
    elif closed:
        index[x == breaks[-1]] = len(breaks) - 2
    index[(index >= len(breaks) - 1) | np.isnan(x)] = -1
    labels = _interval_labels(breaks, arguments.whole("dig.lab", 1, 15) or 3, right=right, closed=closed)
    return labelled(arguments, Column(index.astype(np.int32), "category", tuple(labels)))

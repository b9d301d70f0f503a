"""The part of the coefficients section from which a reader can compute a risk by hand."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.document.blocks import Block, Table, Text, facts
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.formats import MINUS
from reportgen.formula.learnt import function_of, readable
from reportgen.formula.syntax import names, parse
from reportgen.frame import Column, Frame
from reportgen.models.profiles import recorded
from reportgen.models.regression import Regression
from reportgen.models.structure import is_basis
from reportgen.results.rows import Rows
from reportgen.results.table import Key, Row, Value
from reportgen.results.tables.models import Coefficient
from reportgen.results.tables.shapes import Point
from reportgen.stats.weighted import quantiles

_FEWEST_DIGITS = 5
_MOST_DIGITS = 15
_ROWS_FOR_DIGITS = 100
_SPLINE_POINTS = 9
_SPLINE_QUANTILES = [0.005, 0.995]
# With spaces that do not break, so that a line ends only between two terms.
_PLUS = "+\u00a0"
_LESS = f"{MINUS}\u00a0"
_TIMES = "\u00a0×\u00a0"


class Learnt(Row, table="learnt"):
    """What a call in the primary model's formula took from the data, such as knots. Each function has its own form."""

    term: Key[str]
    state: Value[Any]


class SplineValue(Point, table="spline_values"):
    """What a curved term adds to the linear predictor, `y`, where its column is `x`."""

    term: Key[str]


def digits(regression: Regression, frame: Frame) -> int:
    """What the equation needs: five, and more where large terms cancel, as the powers of a calendar year do."""
    some = frame.take(np.arange(0, frame.size, frame.size // _ROWS_FOR_DIGITS + 1))
    largest = np.abs(regression.coefficients[:, None] * regression.design.matrix(some)).max(initial=10)
    if not np.isfinite(largest):
        return _FEWEST_DIGITS
    extra = int(np.ceil(np.log10(largest))) - 1
    return min(_FEWEST_DIGITS + extra, _MOST_DIGITS)


def learnt(regression: Regression, frame: Frame) -> Iterator[Learnt]:
    design = regression.design
    for call, state in design.state.items():
        is_in_formula = any(call in text for text in [*design.variables, *design.offsets])
        # The levels of interaction() are plain from its coefficients.
        if state and is_in_formula and function_of(call) != "interaction":
            yield Learnt(term=call, state=readable(call, design.state, frame))


def _round_points(column: Column, weights: Array) -> Array:
    low, high = quantiles(*recorded(column, weights), _SPLINE_QUANTILES)
    is_narrow = high - low < abs(high) / 10
    significant = 4 if is_narrow else 3
    return np.array([float(f"{value:.{significant}g}") for value in np.linspace(low, high, _SPLINE_POINTS)])


def spline_values(regression: Regression, frame: Frame, weights: Array) -> Iterator[SplineValue]:
    """Of each term that turns one number into several columns."""
    design = regression.design
    for term, mask in zip(design.terms, design.masks, strict=True):
        if len(term.variables) != 1 or design.variables[term.name].width <= 1:
            continue
        inputs = names(parse(term.name))
        if len(inputs) != 1 or frame[inputs[0]].kind != "number":
            continue
        points = _round_points(frame[inputs[0]], weights)
        basis = design.value(term.name, Frame({inputs[0]: Column(points)}, len(points))).values
        for x, y in zip(points, regression.coefficients[mask] @ basis, strict=True):
            yield SplineValue(term=term.name, x=x, y=y)


def _is_indicator(text: str, suffix: str) -> bool:
    return bool(suffix) and not is_basis(text)


def _factor(text: str, suffix: str) -> str:
    return f"[{text} = {suffix}]" if _is_indicator(text, suffix) else text + suffix


def _sum_of_terms(view: View, rows: Rows[Coefficient]) -> str:
    terms = []
    for row in rows:
        sign = _LESS if row.estimate < 0 else _PLUS
        size = view.results.formats(abs(row.estimate), f"s{row.digits}")
        factors = [_factor(text, suffix) for text, suffix, _ in row.parts]
        terms.append(sign + _TIMES.join([size, *factors]))
    if view.primary.offsets:
        terms.append(_PLUS + " + ".join(view.primary.offsets))
    return " ".join(terms).removeprefix(_PLUS) or "0"


def _spline_table(view: View, term: str, points: Rows[SplineValue]) -> Table:
    """One line, with the points across."""
    table = TableBuilder([points.column(SplineValue.y)])
    table.add(view.label(names(parse(term))[0]), lambda _: view.say("adds_to_eta"))
    for place, point in enumerate(points):
        table.add(view.results.formats(point.x, "short"), itemgetter(place), style="f3")
    return table.build(view.say("spline_caption", term=term))


def present(view: View, rows: Rows[Coefficient]) -> Iterator[Block]:
    printed = rows.having(Coefficient.estimate).where(Coefficient.estimate != 0)
    terms = _sum_of_terms(view, printed)
    has_brackets = any(_is_indicator(text, suffix) for row in printed for text, suffix, _ in row.parts)
    functions = {function_of(text) for row in rows for text, _, _ in row.parts}
    yield Text(view.say("equation", model=view.primary, has_brackets=has_brackets, functions=functions))
    yield Text(f"η = {terms}", "formula")
    yield facts((row.term, view.say("learnt", function=function_of(row.term), state=row.state)) for row in view[Learnt])
    for term, points in view[SplineValue].by(SplineValue.term).items():
        yield _spline_table(view, term, points)

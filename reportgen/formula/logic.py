"""Comparisons and conditions, which are true, false or unknown."""

from dataclasses import replace

import numpy as np

from reportgen.arrays import Array
from reportgen.formula import categories
from reportgen.formula.imputed import before_imputing
from reportgen.formula.scope import Arguments, constant, single
from reportgen.formula.syntax import names, show
from reportgen.frame import Column, Frame

_TESTS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def _logical(truth: Array, unknown: Array | bool = False) -> Column:
    return Column(np.where(unknown, np.nan, truth), "logical")


def _truth(arguments: Arguments, name: str) -> Array:
    values = arguments.numbers(name)
    return np.abs(np.sign(values))


def compare(arguments: Arguments) -> Column:
    left = arguments.column("x")
    right = arguments.column("y")
    operator = arguments.call.function
    unmatched: list[str] = []
    is_fixed_on_left = len(left.values) < len(right.values)
    column, other = (right, left) if is_fixed_on_left else (left, right)
    if operator not in ("==", "!=") and left.kind == right.kind == "category":
        a, b = categories.ranked(arguments, column, other)
    else:
        a, b = categories.comparable(column, other, unmatched)
    if is_fixed_on_left:
        a, b = b, a
    arguments.scope.unmatched += [f"'{level}' in {show(arguments.call)}" for level in unmatched]
    return _logical(_TESTS[operator](a, b), np.isnan(a) | np.isnan(b))


def negate(arguments: Arguments) -> Column:
    return Column(1 - _truth(arguments, "x"), "logical")


def connect(arguments: Arguments) -> Column:
    """One known side can settle & or |, whatever the other is."""
    a = _truth(arguments, "x")
    b = _truth(arguments, "y")
    decisive = arguments.call.function == "|"  # TRUE settles |, and FALSE settles &
    settled = (a == decisive) | (b == decisive)
    return _logical(settled == decisive, ~settled & np.isnan(a + b))


def among(arguments: Arguments) -> Column:
    """Never unknown: a gap is among the values only if NA is."""
    column = arguments.column("x")
    unmatched: list[str] = []
    found = np.zeros(len(column.values), dtype=bool)
    for value in arguments.constants("table") or []:
        if value is None:
            found |= column.missing
        else:
            found |= np.equal(*categories.comparable(column, constant(value), unmatched))
    arguments.scope.unmatched += [f"'{level}' in {show(arguments.call)}" for level in unmatched]
    return _logical(found)


def is_missing(arguments: Arguments) -> Column:
    """Of the data as it came, whatever has been imputed since."""
    node = arguments.nodes["x"]
    scope = arguments.scope
    original = Frame({name: before_imputing(scope.frame[name]) for name in names(node)}, scope.frame.size)
    return _logical(single(arguments.evaluator(node, replace(scope, frame=original)), node).missing)


def ifelse(arguments: Arguments) -> Column:
    test = _truth(arguments, "test")
    yes = arguments.column("yes")
    no = arguments.column("no")
    if "category" in (yes.kind, no.kind):
        yes, no = categories.unite(yes, no)
        return Column(np.where(np.isnan(test), -1, np.where(test == 1, yes.values, no.values)), "category", yes.levels)
    kinds = {column.kind for column in (yes, no) if not column.missing.all()}
    values = np.where(np.isnan(test), np.nan, np.where(test == 1, yes.values, no.values))
    return Column(values, kinds.pop() if len(kinds) == 1 else "number")

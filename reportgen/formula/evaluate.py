"""The value of an expression on a frame's rows, with R's rules for missing values."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, suggest
from reportgen.formula import bases, categories
from reportgen.formula.imputed import before_imputing
from reportgen.formula.scope import Arguments, Basis, Scope, numbers
from reportgen.formula.syntax import COMPARISONS, Call, Literal, Name, Node, Sum, calls, names, show, walk
from reportgen.frame import Column, Frame

Function = Callable[[Arguments], Column | Basis]


def _logical(truth: Array, unknown: Array | bool = False) -> Column:
    return Column(np.where(unknown, np.nan, truth), "logical")


def _elementwise(operation: Callable[..., Array]) -> Function:
    def apply(arguments: Arguments) -> Column:
        values = [numbers(arguments.evaluate(node), node) for node in arguments.call.arguments]
        # NaN ** 0 is 1 in NumPy, but a missing value stays missing here.
        return Column(np.where(reduce(np.logical_or, map(np.isnan, values)), np.nan, operation(*values)))

    return apply


def _compare(arguments: Arguments) -> Column:
    left, right, operator = arguments.column("x"), arguments.column("y"), arguments.call.function
    unmatched: list[str] = []
    step = -1 if len(left.values) < len(right.values) else 1  # a fixed value goes second
    column, other = (left, right)[::step]
    if operator not in ("==", "!=") and left.kind == right.kind == "category":
        a, b = categories.ranked(arguments, column, other)[::step]
    else:
        a, b = categories.comparable(column, other, unmatched)[::step]
    arguments.scope.unmatched += [f"'{level}' in {show(arguments.call)}" for level in unmatched]
    test = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal}
    return _logical(test.get(operator, np.not_equal)(a, b), np.isnan(a) | np.isnan(b))


def _truth(arguments: Arguments, name: str) -> Array:
    values = arguments.numbers(name)
    return np.abs(np.sign(values))


def _connect(arguments: Arguments) -> Column:
    """One known side can settle & or |, whatever the other is."""
    a, b, decisive = _truth(arguments, "x"), _truth(arguments, "y"), arguments.call.function == "|"
    settled = (a == decisive) | (b == decisive)
    return _logical(settled == decisive, ~settled & np.isnan(a + b))


def _among(arguments: Arguments) -> Column:
    column, unmatched = arguments.column("x"), list[str]()
    found = np.zeros(len(column.values), dtype=bool)
    for value in arguments.constants("table") or []:
        found |= (
            column.missing if value is None else np.equal(*categories.comparable(column, _constant(value), unmatched))
        )
    arguments.scope.unmatched += [f"'{level}' in {show(arguments.call)}" for level in unmatched]
    return _logical(found)


def _is_missing(arguments: Arguments) -> Column:
    """Of the data as it came, whatever has been imputed since."""
    node, scope = arguments.nodes["x"], arguments.scope
    original = Frame({name: before_imputing(scope.frame[name]) for name in names(node)}, scope.frame.size)
    return _logical(_single(_value(node, replace(scope, frame=original)), node).missing)


def _ifelse(arguments: Arguments) -> Column:
    test, yes, no = _truth(arguments, "test"), arguments.column("yes"), arguments.column("no")
    if "category" in (yes.kind, no.kind):
        yes, no = categories.unite(yes, no)
        return Column(np.where(np.isnan(test), -1, np.where(test == 1, yes.values, no.values)), "category", yes.levels)
    kinds = {column.kind for column in (yes, no) if not column.missing.all()}
    values = np.where(np.isnan(test), np.nan, np.where(test == 1, yes.values, no.values))
    return Column(values, kinds.pop() if len(kinds) == 1 else "number")


def _extreme(strict: Any, lenient: Any) -> Function:
    def apply(arguments: Arguments) -> Column:
        if not arguments.rest:
            raise arguments.refusal("give at least one value.")
        values = [numbers(arguments.evaluate(node), node) for node in arguments.rest]
        return Column(reduce(lenient if arguments.flag("na.rm", False) else strict, values))

    return apply


def _log(arguments: Arguments) -> Column:
    base = np.log(arguments.numbers("base")) if "base" in arguments.nodes else 1
    return Column(np.log(arguments.numbers("x")) / base)


def _round(arguments: Arguments) -> Column:
    return Column(np.round(arguments.numbers("x"), arguments.whole("digits", -15, 15) or 0))


def _calendar(part: Callable[[Array], Array]) -> Function:
    return lambda arguments: Column(part(categories.calendar_months(categories.days(arguments.column("x")))))


def _same(arguments: Arguments) -> Column:
    return arguments.column("x")


def _only_as_values(arguments: Arguments) -> Column:
    raise arguments.refusal("a list of values can stand only after %in%, or as breaks, knots or levels.")


_UNARY = {"exp": np.exp, "sqrt": np.sqrt, "abs": np.abs, "log1p": np.log1p, "log2": np.log2, "log10": np.log10}
_UNARY |= {"floor": np.floor, "ceiling": np.ceil, "-": np.negative, "+": np.positive}
_BINARY = {"*": np.multiply, "/": np.divide, "^": np.power, "%%": np.mod, "%/%": np.floor_divide}
# Each function's parameters, in R's order. "..." takes any number of unnamed arguments.
FUNCTIONS: dict[str, tuple[str, Function]] = {
    **{name: ("x", _elementwise(operation)) for name, operation in _UNARY.items()},
    **{name: ("x y", _elementwise(operation)) for name, operation in _BINARY.items()},
    **dict.fromkeys(COMPARISONS, ("x y", _compare)),
    **dict.fromkeys(("&", "|"), ("x y", _connect)),
    **dict.fromkeys(("(", "I", "offset"), ("x", _same)),
    **dict.fromkeys(("c", ":"), ("...", _only_as_values)),
    "!": ("x", lambda arguments: Column(1 - _truth(arguments, "x"), "logical")),
    "%in%": ("x table", _among),
    "is.na": ("x", _is_missing),
    "ifelse": ("test yes no", _ifelse),
    "log": ("x base", _log),
    "round": ("x digits", _round),
    "pmin": ("... na.rm", _extreme(np.minimum, np.fmin)),
    "pmax": ("... na.rm", _extreme(np.maximum, np.fmax)),
    "factor": ("x levels labels", categories.factor),
    "as.factor": ("x", categories.factor),
    "relevel": ("x ref", categories.relevel),
    "as.numeric": ("x", categories.as_numeric),
    "cut": ("x breaks labels include.lowest right dig.lab", categories.cut),
    "scale": ("x center scale", bases.scale),
    "poly": ("x degree raw", bases.poly),
    "ns": ("x df knots intercept Boundary.knots", bases.ns),
    "bs": ("x df knots degree intercept Boundary.knots", bases.bs),
    "as.Date": ("x", lambda arguments: Column(categories.days(arguments.column("x")), "date")),
    "year": ("x", _calendar(lambda months: 1970 + months // 12)),
    "quarter": ("x", _calendar(lambda months: months % 12 // 3 + 1)),
    "month": ("x", _calendar(lambda months: months % 12 + 1)),
}


def _bind(call: Call) -> tuple[dict[str, Node], list[Node]]:
    if call.function not in FUNCTIONS:
        if call.function == "~":
            raise RefusedError(f"{show(call)} has a ~ where none belongs.")
        known = [name for name in FUNCTIONS if name[0].isalpha()]
        raise RefusedError(f"There is no function {call.function}(). {suggest(call.function, known)}")
    parameters = FUNCTIONS[call.function][0].split()
    given = list(zip(call.keywords or [None] * len(call.arguments), call.arguments, strict=True))
    nodes = {key: node for key, node in given if key}
    for key in nodes:
        if key not in parameters:
            raise RefusedError(f"{call.function}() has no argument '{key}'. {suggest(key, parameters)}")
    unnamed, unfilled = [node for key, node in given if not key], [p for p in parameters if p not in nodes]
    if "..." in parameters:
        return nodes, unnamed
    if len(unnamed) > len(unfilled) or len(nodes) + len(unnamed) < max(len(given), 1):
        raise RefusedError(f"{show(call)} has the wrong number of arguments. They are: {', '.join(parameters)}.")
    return nodes | dict(zip(unfilled, unnamed, strict=False)), []


def check(node: Node) -> None:
    """Refuse unknown functions and arguments, before any data is read."""
    for part in walk(node):
        if isinstance(part, Call):
            _bind(part)


def _constant(value: float | str | bool | None) -> Column:
    if isinstance(value, str):
        return Column(np.zeros(1, dtype=np.int32), "category", (value,))
    return Column(np.array([value], dtype=float), "number" if isinstance(value, float) else "logical")


def _value(node: Node, scope: Scope) -> Column | Basis:
    if isinstance(node, Name):
        return scope.frame[node.name]
    if isinstance(node, Literal):
        return _constant(node.value)
    used: list[Column] = []

    def operand(part: Node) -> Column:
        used.append(_single(_value(part, scope), part))
        return used[-1]

    result: Column | Basis
    if isinstance(node, Sum):
        signs = [1 if sign == "+" else -1 for sign in node.signs]
        total = reduce(
            np.add, (s * numbers(operand(part), part) for s, part in zip(signs, node.arguments, strict=True))
        )
        dates = sum(sign for sign, column in zip(signs, used, strict=True) if column.kind == "date")
        result = Column(total, "date" if dates == 1 else "number")
    else:
        nodes, rest = _bind(node)
        result = FUNCTIONS[node.function][1](Arguments(node, scope, nodes, rest, operand))
    if not (gaps := result.missing).any():
        return result
    undefined = reduce(np.logical_and, (~column.blank for column in used), gaps)
    return replace(result, undefined=undefined if undefined.any() else None)


def _single(value: Column | Basis, node: Node) -> Column:
    if isinstance(value, Basis):
        raise RefusedError(f"{show(node)} gives several columns, so it can stand only as a term of a formula.")
    return value


def evaluate_term(node: Node, scope: Scope) -> Column | Basis:
    with np.errstate(all="ignore"):
        value = _value(node, scope)
    if value.values.shape[-1] == scope.frame.size:
        return value
    return _single(value, node).take(np.zeros(scope.frame.size, dtype=np.intp))


def evaluate(node: Node, scope: Scope) -> Column:
    return _single(evaluate_term(node, scope), node)


def condition(node: Node, scope: Scope) -> Array:
    """1, 0 or NaN for each row."""
    column = evaluate(node, scope)
    if column.kind == "category" or not np.isin(column.values[~column.missing], (0, 1)).all():
        raise RefusedError(f"{show(node)} must be true or false for each row, such as age >= 18.")
    return column.values


def gaps(node: Node, frame: Frame) -> dict[str, Array]:
    """For each column of an expression, the rows that its being empty leaves without a value.

    An expression that provides for a gap, as ifelse(is.na(x), 0, x) does, keeps those rows.
    """
    empty = {name: rows for name in names(node) if (rows := frame[name].blank).any()}
    if empty and (calls(node, "is.na") or any("na.rm" in call.keywords for call in calls(node, "pmin", "pmax"))):
        lost = evaluate_term(node, Scope(frame, weights=np.ones(frame.size))).missing
        return {name: rows & lost for name, rows in empty.items()}
    return empty


def require_defined(node: Node, scope: Scope) -> None:
    """Refuse a value that is infinite, or that a calculation left undefined."""
    value = evaluate_term(node, scope)
    if isinstance(value, Column) and value.kind == "category":
        bad = value.missing
    else:
        bad = ~np.asarray(np.atleast_2d(np.abs(value.values) < 1e100).all(axis=0))
    if bad.any():
        first = np.flatnonzero(bad)[:1]
        inputs = {name: scope.frame.take(first)[name] for name in names(node) if Name(name) != node}
        shown = ", ".join(f"{name} is {c.text(c.values[0])}" for name, c in inputs.items() if not c.missing[0])
        raise RefusedError(
            f"{show(node)} is infinite or undefined in analysed rows, such as data row "
            f"{scope.frame.row_number(first)[0]}{shown and f' (where {shown})'}. Change the transform, or leave those "
            "rows out with data.filter or data.missing_values."
        )

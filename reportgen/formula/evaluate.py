"""The value of an expression on a frame's rows, with R's rules for missing values."""

from dataclasses import replace
from functools import reduce

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula.functions import FUNCTIONS, bind
from reportgen.formula.scope import Arguments, Basis, Listed, Scope, Value, constant, numbers, of_rows, single
from reportgen.formula.syntax import Call, Literal, Name, Node, Sum, names, show, walk
from reportgen.frame import Column


def check(node: Node) -> None:
    """Refuse unknown functions and arguments, before any data is read."""
    for part in walk(node):
        if isinstance(part, Call):
            bind(part)


def _total(node: Sum, parts: list[Column]) -> Column:
    signs = [1 if sign == "+" else -1 for sign in node.signs]
    signed = (sign * numbers(part, each) for sign, part, each in zip(signs, parts, node.arguments, strict=True))
    dates = sum(sign for sign, part in zip(signs, parts, strict=True) if part.kind == "date")
    return Column(reduce(np.add, signed), "date" if dates == 1 else "number")


def _value(node: Node, scope: Scope) -> Value:
    if isinstance(node, Name):
        return scope.frame[node.name]
    if isinstance(node, Literal):
        return constant(node.value)
    result: Value
    if isinstance(node, Sum):
        used = [single(_value(part, scope), part) for part in node.arguments]
        result = _total(node, used)
    else:
        arguments = Arguments(node, scope, *bind(node), _value)
        result = FUNCTIONS[node.function][1](arguments)
        used = arguments.used
    if isinstance(result, Listed) or not (gaps := result.missing).any():
        return result
    undefined = reduce(np.logical_and, (~column.blank for column in used), gaps)
    return replace(result, undefined=undefined if undefined.any() else None)


def evaluate_term(node: Node, scope: Scope) -> Column | Basis:
    with np.errstate(all="ignore"):
        value = of_rows(_value(node, scope), node)
    if value.values.shape[-1] == scope.frame.size:
        return value
    return single(value, node).take(np.zeros(scope.frame.size, dtype=np.intp))


def learn_from(node: Node, scope: Scope) -> None:
    """Add what an expression learns to the scope's state."""
    with np.errstate(all="ignore"):
        _value(node, scope)


def evaluate(node: Node, scope: Scope) -> Column:
    return single(evaluate_term(node, scope), node)


def condition(node: Node, scope: Scope) -> Array:
    """1, 0 or NaN for each row."""
    column = evaluate(node, scope)
    if column.kind == "category" or not np.isin(column.values[~column.missing], (0, 1)).all():
        raise RefusedError(f"{show(node)} must be true or false for each row, such as age >= 18.")
    return column.values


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
        known = [f"{name} is {cell.text(cell.values[0])}" for name, cell in inputs.items() if not cell.missing[0]]
        example = f"data row {scope.frame.row_number(first)[0]}"
        if known:
            example += f" (where {', '.join(known)})"
        raise RefusedError(
            f"{show(node)} is infinite or undefined in analysed rows, such as {example}. Change the transform, or "
            "leave those rows out with data.filter or data.missing_values."
        )

"""Lists of fixed values, such as breaks, knots, levels and the right side of %in%."""

import math
from collections.abc import Callable

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.scope import Arguments, Function, Listed, Value, numbers, single
from reportgen.formula.syntax import Node
from reportgen.frame import Column

_LONGEST = 100_000


def combine(arguments: Arguments) -> Listed:
    return Listed([value for node in arguments.rest for value in arguments.values_of(node)])


def unique(arguments: Arguments) -> Listed:
    return Listed(list(dict.fromkeys(arguments.constants("x") or [])))


def _steps(arguments: Arguments, start: float, end: float, step: float | None = None) -> Listed:
    if step is None:
        step = math.copysign(1, end - start)
    if step == 0 or not 0 <= (end - start) / step < _LONGEST:
        raise arguments.refusal("this must be a short range of numbers.")
    values = start + step * np.arange(int((end - start) / step + 1e-10) + 1)
    return Listed(values.clip(min(start, end), max(start, end)).tolist())


def _ends(arguments: Arguments) -> list[float]:
    ends = [*(arguments.fixed_numbers("from", 1) or []), *(arguments.fixed_numbers("to", 1) or [])]
    if len(ends) < 2:
        raise arguments.refusal("give 'from' and 'to'.")
    return ends


def colon(arguments: Arguments) -> Listed:
    return _steps(arguments, *_ends(arguments))


def seq(arguments: Arguments) -> Listed:
    start, end = _ends(arguments)
    step = arguments.fixed_numbers("by", 1)
    length = arguments.whole("length.out", 1, _LONGEST)
    if length is None:
        return _steps(arguments, start, end, step[0] if step else None)
    if step:
        raise arguments.refusal("give 'by' or 'length.out', but not both.")
    return Listed(np.linspace(start, end, length).tolist())


def _as_numbers(arguments: Arguments, value: Value, node: Node) -> Array:
    if not isinstance(value, Listed):
        fixed = numbers(single(value, node), node)
        if len(fixed) == 1:
            return fixed
    elif all(isinstance(each, float) for each in value.values):
        return np.array(value.values)
    raise arguments.refusal("a list of numbers can be multiplied or divided only by a fixed number.")


def scaling(operation: Callable[[Array, Array], Array]) -> Function:
    """Multiplication or division, which can also scale a list, as in 0:4/4."""

    def apply(arguments: Arguments) -> Value:
        left, right = arguments.call.arguments
        first = arguments.value(left)
        second = arguments.value(right)
        if not isinstance(first, Listed) and not isinstance(second, Listed):
            return Column(operation(numbers(single(first, left), left), numbers(single(second, right), right)))
        sides = [_as_numbers(arguments, first, left), _as_numbers(arguments, second, right)]
        if 1 not in map(len, sides):
            raise arguments.refusal("a list can be multiplied or divided only by one number.")
        return Listed(operation(*sides).tolist())

    return apply

"""Functions of numbers, row by row."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.scope import Arguments, Function, numbers
from reportgen.frame import Column

_DOUBLE_DIGITS = 15
_MOST_PLACES = 308


def elementwise(operation: Callable[..., Array]) -> Function:
    def apply(arguments: Arguments) -> Column:
        return Column(operation(*(numbers(arguments.evaluate(node), node) for node in arguments.call.arguments)))

    return apply


def extreme(strict: Any, lenient: Any) -> Function:
    """pmin() or pmax(). The `lenient` operation passes over gaps."""

    def apply(arguments: Arguments) -> Column:
        if not arguments.rest:
            raise arguments.refusal("give at least one value.")
        values = [numbers(arguments.evaluate(node), node) for node in arguments.rest]
        return Column(reduce(lenient if arguments.flag("na.rm", default=False) else strict, values))

    return apply


def log(arguments: Arguments) -> Column:
    base = np.log(arguments.numbers("base")) if "base" in arguments.nodes else 1
    return Column(np.log(arguments.numbers("x")) / base)


def qlogis(arguments: Arguments) -> Column:
    location, scale = _location_and_scale(arguments)
    p = arguments.numbers("p")
    return Column(location + scale * np.log(p / (1 - p)))


def plogis(arguments: Arguments) -> Column:
    location, scale = _location_and_scale(arguments)
    return Column(1 / (1 + np.exp((location - arguments.numbers("q")) / scale)))


def _location_and_scale(arguments: Arguments) -> tuple[float, float]:
    (location,) = arguments.fixed_numbers("location", 1) or [0]
    (scale,) = arguments.fixed_numbers("scale", 1) or [1]
    if scale <= 0:
        raise arguments.refusal("'scale' must be above 0.")
    return location, scale


def _power_of_ten(exponent: int) -> float:
    """By repeated squaring, as R does it. Beyond 10^22, another way would differ in the last bit."""
    power = 1.0
    square = 10.0
    for bit in reversed(f"{abs(exponent):b}"):
        if bit == "1":
            power *= square
        square *= square
    return power if exponent >= 0 else 1 / power


def rounded(values: Array, places: int) -> Array:
    """As from R 4.0: the nearer, in floating point, of the candidates below and above. A tie goes to the even one.

    So 0.15 rounds to 0.1, where multiplying by ten, rounding and dividing would give 0.2.
    """
    if places == 0:
        return np.asarray(np.rint(values))
    size = np.abs(values)
    factor = _power_of_ten(places)
    steps = np.floor(size * factor)
    below = steps / factor
    above = np.ceil(size * factor) / factor
    is_tie = above - size == size - below
    goes_up = (above - size < size - below) | (is_tie & (steps % 2 == 1))
    # A number is left alone if it would keep more digits than it holds.
    whole_digits = (np.frexp(size)[1] - 0.5) * np.log10(2)
    is_kept = (whole_digits + places > _DOUBLE_DIGITS) | np.isinf(size)
    return np.where(is_kept, values, np.sign(values) * np.where(goes_up, above, below))


def round_(arguments: Arguments) -> Column:
    places = arguments.whole("digits", -_MOST_PLACES, _MOST_PLACES) or 0
    return Column(rounded(arguments.numbers("x"), places))

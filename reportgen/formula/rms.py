"""rcs(), pol() and lsp(), with the columns and names that they have in R's rms package."""

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.formula.scope import Arguments, Basis
from reportgen.formula.syntax import Call, names
from reportgen.stats.weighted import Ordered

TRANSFORMS = ("rcs", "pol", "lsp")
_DEFAULT_KNOTS = 5
_FEWEST_KNOTS = 3
_FEWEST_ROWS = 6
_SMALL_SAMPLE = 100
_HEAP = 0.05  # the share of the rows from which one value counts as heavily tied


def _tail(count: int) -> float:
    """The share of the rows beyond each outer knot."""
    if count <= 3:
        return 0.1
    return 0.05 if count <= 6 else 0.025


def _spread(ordered: Ordered, count: int, tail: float, first: list[float], last: list[float]) -> list[float]:
    """Knots at quantiles. `first` and `last` hold an outer knot that is already placed."""
    if count == 1:
        return ordered.quantiles([0.5])
    knots = ordered.quantiles(np.linspace(0.5 if count == 2 else tail, 1 - tail, count))
    if len(set(knots)) < min(count, _FEWEST_KNOTS):
        knots = ordered.quantiles(np.linspace(tail, 1 - tail, 2 * count))
        if len(set(knots)) < _FEWEST_KNOTS:
            return []
    if ordered.size < _SMALL_SAMPLE:  # the outer knots move to the fifth row from each end
        if not first:
            knots[0] = float(ordered.at(5))
        if not last:
            knots[count - 1] = float(ordered.at(ordered.size - 4))
    return knots


def place_knots(ordered: Ordered, count: int) -> list[float]:
    """Harrell's placement, as in Hmisc::rcspline.eval. Ties can leave fewer knots than were asked for."""
    values = ordered.values
    counts = ordered.counts
    if len(values) - 2 <= count:
        return list(map(float, values[1:-1]))
    # A heap at an end, and nowhere between, is set aside, and the value next to it becomes the outer knot.
    is_heap = counts / ordered.size >= _HEAP
    first: list[float] = []
    last: list[float] = []
    if not is_heap[1:-1].any():
        if is_heap[0]:
            first = [float(values[1])]
            values = values[2:]
            counts = counts[2:]
        if is_heap[-1]:
            last = [float(values[-2])]
            values = values[:-2]
            counts = counts[:-2]
    between = _spread(Ordered(values, counts), count - len(first) - len(last), _tail(count), first, last)
    return sorted({*first, *between, *last})


def _knots(arguments: Arguments, x: Array) -> list[float]:
    stated = arguments.fixed_numbers("parms") or []
    if len(stated) > 1:
        if not _FEWEST_KNOTS <= len(set(stated)) <= limits.BASIS_COLUMNS:
            raise arguments.refusal(f"give {_FEWEST_KNOTS} to {limits.BASIS_COLUMNS} different knots.")
        return sorted(set(stated))
    count = arguments.whole("parms", _FEWEST_KNOTS, limits.BASIS_COLUMNS) or _DEFAULT_KNOTS

    def find(values: Array, weights: Array) -> list[float]:
        ordered = Ordered(values, weights)
        knots = place_knots(ordered, count) if ordered.size >= _FEWEST_ROWS else []
        if len(knots) < _FEWEST_KNOTS:
            raise arguments.refusal(
                f"there are too few distinct values to place {_FEWEST_KNOTS} knots. Give the knots, or use the "
                "column as it is or in factor()."
            )
        return knots

    learnt: list[float] = arguments.learn("knots", x, find)
    return learnt


def rcs(arguments: Arguments) -> Basis:
    """A restricted cubic spline. Its cubes are divided by the squared span of the knots."""
    x = arguments.numbers("x")
    knots = np.array(_knots(arguments, x))
    beyond = np.maximum(x - knots[:, None], 0)
    cubes = beyond * beyond * beyond / np.ptp(knots) ** 2
    # These multiples of the last two cubes make each column a line beyond the last knot.
    share = (knots[-1] - knots[:-2, None]) / (knots[-1] - knots[-2])
    return Basis(np.vstack([x, cubes[:-2] - share * cubes[-2] + (share - 1) * cubes[-1]]))


def pol(arguments: Arguments) -> Basis:
    degree = arguments.whole("parms", 2, 20) or 2
    return Basis(arguments.numbers("x") ** np.arange(1, degree + 1)[:, None])


def lsp(arguments: Arguments) -> Basis:
    """A line whose slope changes at each knot."""
    x = arguments.numbers("x")
    knots = arguments.fixed_numbers("parms") or []
    if not 1 <= len(knots) <= limits.BASIS_COLUMNS:
        raise arguments.refusal(f"give 1 to {limits.BASIS_COLUMNS} knots, as in lsp(age, c(40, 60)).")
    return Basis(np.vstack([x, np.maximum(x - np.array(knots)[:, None], 0)]))


def suffixes(call: Call, width: int) -> tuple[str, ...]:
    """What follows the term in each coefficient's name: age, age' and age'', or age and age^2."""
    name = call.keywords[0] or names(call)[0]
    if call.function == "pol":
        return name, *(f"{name}^{power}" for power in range(2, width + 1))
    return tuple(name + "'" * primes for primes in range(width))

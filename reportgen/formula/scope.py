"""What an expression is evaluated in: the rows, and what was learnt from the training rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula.syntax import Call, Name, Node, show
from reportgen.frame import Column, Frame

T = TypeVar("T")
State = dict[str, Any]  # plain data, by the text of the call that learnt it
_SO_MANY_NUMBERS: dict[int | None, str] = {1: "one number", 2: "two numbers"}


@dataclass(frozen=True)
class Basis:
    """Several columns from one variable, such as a spline's. Each is a row of `values`."""

    values: Array
    undefined: Array | None = None

    @property
    def missing(self) -> Array:
        return np.asarray(np.isnan(self.values).any(axis=0))


@dataclass(frozen=True)
class Listed:
    """Fixed values that belong to no row, such as breaks. None is NA."""

    values: list[Any]


class _Date(str):
    """A fixed date. It is text as a level, and a number of days as a knot."""

    days: float


Value = Column | Basis | Listed


@dataclass
class Scope:
    """With `weights`, knots, centres and the like are learnt from those rows. Without, they must be in `state`."""

    frame: Frame
    state: State = field(default_factory=dict)
    weights: Array | None = None
    unmatched: list[str] = field(default_factory=list)  # comparisons with a level that no row has

    def learn(
        self, call: Call, what: str, x: Array, find: Callable[[Array, Array], Any], *, with_infinite: bool = False
    ) -> Any:
        key = show(call)
        if key not in self.state:
            if self.weights is None:
                raise RefusedError(
                    f"{key} would have to learn its {what} from this data, and the given coefficients belong to other "
                    f"{what}. State them in the formula, or give the model.json of the run that fitted the model."
                )
            has_value = ~np.isnan(x) if with_infinite else np.isfinite(x)
            used = has_value & (self.weights > 0)
            if not used.any():
                raise RefusedError(f"{key} has no rows with a value.")
            self.state[key] = find(np.broadcast_to(x, used.shape)[used], self.weights[used])
        return self.state[key]


@dataclass(frozen=True)
class Arguments:
    """One call's arguments by name, each evaluated when it is asked for."""

    call: Call
    scope: Scope
    nodes: dict[str, Node]
    rest: list[Node]
    evaluator: Callable[[Node, Scope], Value]
    used: list[Column] = field(default_factory=list)  # the columns that have been asked for

    def value(self, node: Node) -> Value:
        value = self.evaluator(node, self.scope)
        if isinstance(value, Column):
            self.used.append(value)
        return value

    def evaluate(self, node: Node) -> Column:
        return single(self.value(node), node)

    def refusal(self, problem: str) -> RefusedError:
        return RefusedError(f"In {show(self.call)}: {problem}")

    def column(self, name: str) -> Column:
        if name not in self.nodes:
            raise self.refusal(f"the argument '{name}' is missing.")
        return self.evaluate(self.nodes[name])

    def numbers(self, name: str) -> Array:
        return numbers(self.column(name), self.nodes[name])

    def constants(self, name: str) -> list[Any] | None:
        return self.values_of(self.nodes[name]) if name in self.nodes else None

    def values_of(self, node: Node) -> list[Any]:
        """The fixed values that an argument stands for."""
        if isinstance(node, Name) and node.name in ("T", "F"):
            return [node.name == "T"]
        found = self.evaluator(node, self.scope)
        if isinstance(found, Listed):
            return found.values
        column = single(found, node)
        if len(column.values) != 1:
            raise self.refusal(f"{show(node)} must be a fixed value, not a column.")
        value = column.values[0]
        if column.missing[0]:
            return [None]
        if column.kind == "date":
            date = _Date(column.text(value))
            date.days = float(value)
            return [date]
        if column.kind == "number":
            return [float(value)]
        if column.kind == "logical":
            return [bool(value)]
        return [column.text(value)]

    def fixed_numbers(self, name: str, count: int | None = None, *, finite: bool = True) -> list[float] | None:
        values = self.constants(name)
        if values is None:
            return None
        values = [value.days if isinstance(value, _Date) else value for value in values]
        is_valid = all(isinstance(value, float) for value in values) and count in (None, len(values))
        if not is_valid or (finite and not np.isfinite(values).all()):
            raise self.refusal(f"'{name}' must be {_SO_MANY_NUMBERS.get(count, 'numbers')}.")
        return values

    def whole(self, name: str, least: int, most: int) -> int | None:
        values = self.fixed_numbers(name, 1)
        if values and not (least <= values[0] <= most and values[0].is_integer()):
            raise self.refusal(f"'{name}' must be a whole number from {least} to {most:,}.")
        return int(values[0]) if values else None

    def flag(self, name: str, *, default: bool) -> bool:
        values = self.constants(name) or [default]
        if len(values) != 1 or not isinstance(values[0], bool):
            raise self.refusal(f"'{name}' must be TRUE or FALSE.")
        return values[0]

    def learn(self, what: str, x: Array, find: Callable[[Array, Array], Any]) -> Any:
        return self.scope.learn(self.call, what, x, find)

    def remembered(self, found: T) -> T:
        """What this call found in training, or else what it has found now, which training then keeps."""
        key = show(self.call)
        if self.scope.weights is not None:
            self.scope.state.setdefault(key, found)
        kept: T = self.scope.state.get(key, found)
        return kept


Function = Callable[[Arguments], Value]


def constant(value: float | str | bool | None) -> Column:
    if isinstance(value, str):
        return Column(np.zeros(1, dtype=np.int32), "category", (value,))
    return Column(np.array([value], dtype=float), "number" if isinstance(value, float) else "logical")


def of_rows(value: Value, node: Node) -> Column | Basis:
    if isinstance(value, Listed):
        raise RefusedError(
            f"In {show(node)}: a list of values can stand only after %in%, or as breaks, knots or levels."
        )
    return value


def single(value: Value, node: Node) -> Column:
    value = of_rows(value, node)
    if isinstance(value, Basis):
        raise RefusedError(f"{show(node)} gives several columns, so it can stand only as a term of a formula.")
    return value


def numbers(column: Column, node: Node) -> Array:
    if column.kind != "category":
        return column.values
    if not column.levels:
        return np.full(len(column.values), np.nan)
    raise RefusedError(
        f"{show(node)} is categorical (such as '{column.levels[0]}'), and a number is needed here. "
        f"Write as.numeric({show(node)}) for its codes."
    )

"""A table of results is a class of row. Each column's mark says what kind of value it holds.

    class Visit(Row, table="visits"):
        sample: Key[str]
        rows: Count
        mean: Value[float]

`row.mean` is a row's value, and `Visit.mean` is the column, so a misspelling of either is a type error.
"""

import inspect
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, TypeVar, dataclass_transform, get_origin, overload

from reportgen.formats import is_absent

_ALWAYS_PLAIN = frozenset({str, bool, int, type(None)})

T = TypeVar("T")
R = TypeVar("R")
R_contra = TypeVar("R_contra", contravariant=True)


class _Mark(Generic[T]):
    """Tells a type checker that the name is a value on a row, and a column on the class."""

    if TYPE_CHECKING:

        @overload
        def __get__(self, row: None, table: type[R]) -> "ResultColumn[R, T]": ...
        @overload
        def __get__(self, row: object, table: type[Any]) -> T: ...
        def __get__(self, row: object, table: type[Any]) -> Any: ...
        def __set__(self, row: object, value: T) -> None: ...


class Key(_Mark[T]):
    """Says which row this is. Rows of two runs are matched by their keys."""


class Count(_Mark[float]):
    """A number of people. No small one is published."""


class FromCount(_Mark[float]):
    """A share or a rate that would give back a small count of its own row, and so goes with it."""


class Value(_Mark[T]):
    """Any other result. A number is taken to derive from the people, and goes when its row is withheld."""


class Public(_Mark[T]):
    """A number that tells nothing of the people: a setting, or one from the model alone."""


class Unstored(_Mark[T]):
    """Known during a run, and written to no file."""


@dataclass(frozen=True)
class _Optional:
    default: Any


def optional(default: Any) -> Any:
    """For a column that a row need not be given. It is then left out of results.json."""
    return _Optional(default)


class ResultColumn(Generic[R_contra, T]):
    """Called with a row, it gives the row's value. Compared with a value, it gives a condition on rows."""

    def __init__(self, name: str, annotation: Any, declared: _Optional | None) -> None:
        self.name = name
        self.stored_name = name.removesuffix("_")  # `from` and `lambda` are Python's own words
        self.mark: type = get_origin(annotation) or annotation
        self.holds_floats = self.mark in (Count, FromCount) or annotation.__args__ == (float,)
        self.is_required = declared is None
        self.default = declared.default if declared else self.undefined

    @property
    def undefined(self) -> Any:
        return math.nan if self.holds_floats else None

    if not TYPE_CHECKING:  # or a column that another class keeps in a field would lose its type

        def __get__(self, row: Any, table: type) -> Any:
            """Python comes here only where a row has no value of its own, as one from an earlier format may not."""
            return self if row is None else self.default

    def __call__(self, row: R_contra) -> T:
        value: T = getattr(row, self.name)
        return value

    def is_given(self, row: R_contra) -> bool:
        return self.name in vars(row)

    def put(self, row: R_contra, value: T) -> None:
        vars(row)[self.name] = value

    def __eq__(self, value: T) -> Callable[[R_contra], bool]:  # type: ignore[override]
        return lambda row: self(row) == value

    def __ne__(self, value: T) -> Callable[[R_contra], bool]:  # type: ignore[override]
        return lambda row: self(row) != value

    def among(self, values: Collection[T]) -> Callable[[R_contra], bool]:
        return lambda row: self(row) in values

    def plain(self, value: Any) -> Any:
        """In Python's own types. A whole count is an integer, and any undefined number is NaN."""
        if type(value) in _ALWAYS_PLAIN:  # most are, and a report has tens of thousands
            return value
        value = plain(value)
        if self.mark is Count and isinstance(value, float) and value.is_integer():
            return int(value)
        return value


def plain(value: Any) -> Any:
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, float) and math.isinf(value):
        return math.nan
    return value


TABLES: dict[str, type["Row"]] = {}


@dataclass_transform(kw_only_default=True, eq_default=False)
class _Typed:
    table: ClassVar[str]
    table_columns: ClassVar[dict[str, ResultColumn[Any, Any]]] = {}

    def __init_subclass__(cls, table: str | None = None) -> None:
        """A class without a `table` only holds columns that several tables share."""
        inherited = [getattr(base, "table_columns", {}) for base in cls.__bases__]
        cls.table_columns = {name: column for columns in inherited for name, column in columns.items()}
        for name, annotation in inspect.get_annotations(cls).items():
            cls.table_columns[name] = ResultColumn(name, annotation, vars(cls).get(name))
            setattr(cls, name, cls.table_columns[name])
        if table in TABLES:
            raise TypeError(f"Two tables are called {table}.")
        if table:
            cls.table = table
            TABLES[table] = cls  # type: ignore[assignment]

    def __init__(self, **values: Any) -> None:
        for name, column in self.table_columns.items():
            if name in values:
                vars(self)[name] = column.plain(values.pop(name))
            elif column.is_required:
                raise TypeError(f"{type(self).__name__} needs {name}.")
        if values:
            raise TypeError(f"{type(self).__name__} has no column {next(iter(values))}.")


class Row(_Typed):
    withheld: Value[bool] = optional(False)

    @classmethod
    def marked(cls, *marks: type) -> list[ResultColumn[Self, Any]]:
        return [column for column in cls.table_columns.values() if column.mark in marks]

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> Self:
        """Whole, with any column that this version does not know."""
        row = cls.__new__(cls)
        known = {column.stored_name: column for column in cls.table_columns.values()}
        for name, value in stored.items():
            if name not in known:
                vars(row)[name] = value
            else:
                vars(row)[known[name].name] = known[name].undefined if value is None else value
        return row

    def published(self) -> dict[str, Any]:
        """The row under the names of results.json."""
        values = {}
        for name, value in vars(self).items():
            column = self.table_columns.get(name)
            if column is None:
                values[name] = value
            elif column.mark is not Unstored:
                values[column.stored_name] = column.plain(value)
        return values

    def stored(self) -> dict[str, Any]:
        """As results.json holds it, with null for an undefined number."""
        return {name: None if is_absent(value) else value for name, value in self.published().items()}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.published()})"

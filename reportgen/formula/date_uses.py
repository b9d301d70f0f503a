"""Which of a file's columns a spec uses as dates, as far as its expressions show."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from reportgen.formula.syntax import COMPARISONS, Call, Literal, Name, Node, Sum, names, parse, walk

_CALENDAR = ("year", "quarter", "month")
_QUOTED_DATE = re.compile(r"\d{4}[-/]\d\d[-/]\d\d")


def _texts(nodes: Iterable[Node]) -> list[str]:
    parts = (part for node in nodes for part in walk(node))
    return [part.value for part in parts if isinstance(part, Literal) and isinstance(part.value, str)]


def _asks_for_a_date(call: Call, constants: Sequence[Node]) -> bool:
    """Whether a call needs its one column to hold dates. `constants` are its fixed arguments."""
    if call.function in (*_CALENDAR, "as.Date"):
        return not constants  # with an origin, as.Date() takes numbers
    if call.function == "cut":
        return any(text in _CALENDAR for text in _texts(constants))
    return call.function in (*COMPARISONS, "%in%") and any(map(_QUOTED_DATE.fullmatch, _texts(constants)))


def _sets_against(node: Call | Sum) -> bool:
    """A comparison, or a difference of two things."""
    return node.signs == ("+", "-") if isinstance(node, Sum) else node.function in COMPARISONS


def _is_as_date(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "as.Date"


@dataclass
class DateUses:
    as_dates: dict[str, list[Call]] = field(default_factory=dict)  # such as year(x) and x < "2025-01-31"
    otherwise: set[str] = field(default_factory=set)  # the columns whose values count in any other way
    apart_from_dot: Collection[str] | None = None  # None where no formula has a dot
    pairs: list[tuple[str, str]] = field(default_factory=list)  # compared, or one taken from the other
    beside_dates: set[str] = field(default_factory=set)  # the same, with as.Date() on the other side

    @classmethod
    def of(cls, expressions: Iterable[Node], derive: Mapping[str, str]) -> "DateUses":
        uses = cls()
        derived: list[str] = []
        for name, text in derive.items():
            uses._add(parse(text), derived)
            derived.append(name)
        for node in expressions:
            uses._add(node, derived)
        return uses

    def expect_dates(self, columns: Iterable[str]) -> None:
        """These columns were dates in the rows that the model was fitted on."""
        for column in columns:
            self.as_dates.setdefault(column, [])

    def counts_otherwise(self, column: str) -> bool:
        """Whether more of a column matters than its uses as a date."""
        in_dot = self.apart_from_dot is not None and column not in self.apart_from_dot
        return in_dot or column in self.otherwise

    def _add(self, node: Node, derived: Collection[str]) -> None:
        """A name among `derived` no longer stands for the file's column."""
        waiting = [node]
        while waiting:
            current = waiting.pop()
            if isinstance(current, Name) and current.name not in derived:
                self.otherwise.add(current.name)
            elif isinstance(current, Call | Sum):
                columns = [part.name for part in current.arguments if isinstance(part, Name)]
                if not any(column in derived for column in columns) and self._settles(current, columns):
                    continue
                waiting += current.arguments

    def _settles(self, node: Call | Sum, columns: list[str]) -> bool:
        """Note what a node does with the columns that are its arguments. True if nothing in it needs a further look."""
        if _sets_against(node) and len(columns) == 2:
            self.pairs.append((columns[0], columns[1]))
        elif _sets_against(node) and any(map(_is_as_date, node.arguments)):
            self.beside_dates.update(columns)
        if isinstance(node, Sum):
            return False
        constants = [part for part in node.arguments if not isinstance(part, Name)]
        if len(columns) != 1 or names(*constants):
            return False
        if _asks_for_a_date(node, constants):
            self.as_dates.setdefault(columns[0], []).append(node)
            return True
        return node.function == "is.na"

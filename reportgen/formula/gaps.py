"""The rows that an expression leaves without a value, and the empty cells that are to blame.

As in R, a gap costs a row only if it reaches the value: ifelse(smoker == 1, packs, 0) needs no packs of a non-smoker.
Where that hangs on something that has yet to be learnt, the gap counts whichever way it goes.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.evaluate import evaluate
from reportgen.formula.functions import bind
from reportgen.formula.learning import SUMMARIES, summary_calls
from reportgen.formula.scope import Scope, numbers
from reportgen.formula.syntax import Call, Literal, Name, Node, Sum, calls, show

Gaps = dict[str, Array]
_NEVER_MISSING = ("is.na", "%in%", "addNA", *SUMMARIES)
_ONE_SIDE_CAN_SETTLE = ("&", "|", "^")
_CAN_HIDE_GAPS = ("ifelse", "pmin", "pmax", *_ONE_SIDE_CAN_SETTLE)


def merged(parts: Iterable[Gaps]) -> Gaps:
    found: Gaps = {}
    for part in parts:
        for name, mask in part.items():
            found[name] = found[name] | mask if name in found else mask.copy()
    return found


def in_any(gaps: Gaps, n_rows: int) -> Array:
    """The rows that have any of the gaps."""
    return reduce(np.logical_or, gaps.values(), np.zeros(n_rows, dtype=bool))


def _within(gaps: Gaps, mask: Array) -> Gaps:
    return {name: both for name, own in gaps.items() if (both := own & mask).any()}


def depends_on_values(node: Node) -> bool:
    """Whether the values in other cells can decide if a gap matters."""
    return bool(calls(node, *_CAN_HIDE_GAPS))


def deciding_summaries(node: Node) -> list[Call]:
    """The means, medians and the like that pick a branch, or that can settle an & or an |."""
    tests = [bind(call)[0].get("test") for call in calls(node, "ifelse")]
    deciding = [*filter(None, tests), *calls(node, "&", "|")]
    return [call for part in deciding for call in summary_calls(part) if not _needs_complete_rows(call)]


def _needs_complete_rows(node: Node) -> bool:
    """scale() and a number of bands are learnt only once the incomplete rows have left."""
    counted_bands = [call for call in calls(node, "cut") if _is_one_number(bind(call)[0].get("breaks"))]
    return bool(counted_bands or calls(node, "scale"))


def _is_one_number(node: Node | None) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, float)


def _values_read(node: Node) -> set[str]:
    """The columns whose values are read, and not only tested for gaps."""
    if isinstance(node, Name):
        return {node.name}
    if isinstance(node, Literal) or (isinstance(node, Call) and node.function == "is.na"):
        return set()
    return set().union(*map(_values_read, node.arguments))


@dataclass(frozen=True)
class _Search:
    whole: Node
    scope: Scope
    to_be_filled: Collection[str]

    def gaps(self, node: Node) -> Gaps:
        if isinstance(node, Name):
            blank = self.scope.frame[node.name].blank
            return {node.name: blank} if blank.any() and node.name not in self.to_be_filled else {}
        if isinstance(node, Literal):
            return {show(self.whole): self._every_row} if node.value is None else {}
        if isinstance(node, Sum):
            return merged(map(self.gaps, node.arguments))
        if node.function in _NEVER_MISSING:
            return {}
        nodes, rest = bind(node)
        if node.function == "ifelse" and len(nodes) == 3:
            return self._in_branches(nodes["test"], nodes["yes"], nodes["no"])
        if node.function in ("pmin", "pmax") and "na.rm" in nodes and self._values(nodes["na.rm"]).all():
            return self._in_all(rest)
        # A gap among the levels or labels of factor() is no row's.
        data = [value for name, value in nodes.items() if name not in ("levels", "labels")]
        found = merged(map(self.gaps, [*data, *rest]))
        if found and node.function in _ONE_SIDE_CAN_SETTLE:
            return _within(found, np.isnan(self._values(node)))
        return found

    @property
    def _every_row(self) -> Array:
        return np.ones(self.scope.frame.size, dtype=bool)

    def _values(self, node: Node) -> Array:
        """NaN also where the value is not settled until something has been learnt."""
        if _needs_complete_rows(node) or any(show(call) not in self.scope.state for call in summary_calls(node)):
            return np.full(self.scope.frame.size, np.nan)
        values = numbers(evaluate(node, self.scope), node)
        for name in _values_read(node).intersection(self.to_be_filled):
            values = np.where(self.scope.frame[name].blank, np.nan, values)
        return values

    def _in_branches(self, test: Node, yes: Node, no: Node) -> Gaps:
        chosen = self._values(test)
        in_test = self.gaps(test)
        has_test = ~self._any(in_test)
        in_yes = _within(self.gaps(yes), has_test & (chosen != 0))
        in_no = _within(self.gaps(no), has_test & ((chosen == 0) | np.isnan(chosen)))
        return merged([in_test, in_yes, in_no])

    def _in_all(self, nodes: list[Node]) -> Gaps:
        each = [self.gaps(node) for node in nodes]
        return _within(merged(each), reduce(np.logical_and, map(self._any, each), self._every_row))

    def _any(self, gaps: Gaps) -> Array:
        return in_any(gaps, self.scope.frame.size)


def gaps(node: Node, scope: Scope, to_be_filled: Collection[str] = ()) -> Gaps:
    """By column, or by the expression's own text where that says NA. Gaps that are `to_be_filled` cost no row."""
    return _Search(node, scope, to_be_filled).gaps(node)

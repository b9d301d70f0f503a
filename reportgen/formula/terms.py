"""A formula's terms, expanded and ordered as R does it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reportgen import limits
from reportgen.errors import RefusedError
from reportgen.formula import evaluate
from reportgen.formula.counts import Counts
from reportgen.formula.syntax import COMPARISONS, Call, Literal, Name, Node, Sum, names, parse, show

_Terms = list[frozenset[str]]


@dataclass(frozen=True)
class Formula:
    """Each term is its variables' texts, such as ("log(age)", "region")."""

    response: Node
    terms: tuple[tuple[str, ...], ...]
    intercept: bool
    offsets: tuple[str, ...]

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys([*(variable for term in self.terms for variable in term), *self.offsets]))


def sides(text: str) -> tuple[Node, Node]:
    tree = parse(text)
    if not (isinstance(tree, Call) and tree.function == "~"):
        raise RefusedError("A formula has the outcome on the left of a ~, as in: default ~ age + income.")
    for side in tree.arguments:
        evaluate.check(side)
    return tree.arguments[0], tree.arguments[1]


def _distinct(terms: Iterable[frozenset[str]]) -> _Terms:
    found: dict[frozenset[str], None] = {}
    for term in terms:
        found[term] = None
        if len(found) > limits.MODEL_COLUMNS:
            raise RefusedError(f"The formula expands to more than {limits.MODEL_COLUMNS:,} terms, which is the limit.")
    return list(found)


def _crossed(left: _Terms, right: _Terms) -> _Terms:
    return _distinct(a | b for a in left for b in right)


def _is_condition(node: Node) -> bool:
    """Whether an expression is true or false by its form, whatever its columns hold."""
    if not isinstance(node, Call):
        return False
    if node.function in ("(", "I", "|"):
        return all(map(_is_condition, node.arguments))
    return node.function in (*COMPARISONS, "&", "!", "%in%", "is.na")


class _Expansion:
    def __init__(self, dot_columns: Sequence[str]) -> None:
        self.dot_columns = dot_columns
        self.order: dict[str, int] = {}
        self.offsets: list[str] = []
        self.intercept = True

    def terms(self, node: Node, *, adding: bool = True) -> _Terms:
        if isinstance(node, Literal):
            if node.value not in (0, 1):
                raise RefusedError(f"{show(node)} is not a term. Put arithmetic inside I(), and a name in `backticks`.")
            self.intercept = (node.value == 1) == adding
            return []
        if isinstance(node, Sum):
            total: _Terms = []
            for sign, part in zip(node.signs, node.arguments, strict=True):
                terms = self.terms(part, adding=adding if sign == "+" else not adding)
                total = _distinct(total + terms) if sign == "+" else [term for term in total if term not in terms]
            return total
        if node == Name("."):
            return _distinct(term for name in self.dot_columns for term in self.variable(Name(name)))
        if isinstance(node, Call) and node.function in ("(", "+"):
            return self.terms(node.arguments[0], adding=adding)
        if isinstance(node, Call) and node.function == "-":
            self.terms(node.arguments[0], adding=not adding)  # it can still drop the intercept
            return []
        if isinstance(node, Call) and node.function in (":", "*", "/", "%in%", "^"):
            return self.combined(node, adding=adding)
        if isinstance(node, Call) and node.function == "offset":
            if adding:
                self.offsets.append(show(node))
            return []
        if isinstance(node, Call) and node.function == "|" and not _is_condition(node):
            raise RefusedError(
                f"({show(node)}) is written as a random effect, and reportgen fits no mixed models. Name the grouping "
                "column in data.cluster for errors and splits that allow for it. For a logical or, write I(a | b)."
            )
        return self.variable(node)

    def variable(self, node: Node) -> _Terms:
        if "." in names(node):
            raise RefusedError(f"The dot stands for terms, and cannot be used inside {show(node)}.")
        self.order.setdefault(text := show(node), len(self.order))
        return [frozenset([text])]

    def combined(self, node: Call, *, adding: bool) -> _Terms:
        left = self.terms(node.arguments[0], adding=adding)
        power = node.arguments[1]
        if node.function == "^":
            if not (isinstance(power, Literal) and isinstance(power.value, float) and 1 <= power.value <= 100):
                raise RefusedError(f"In {show(node)}, the power must be a whole number. For arithmetic, use I().")
            result = left
            for _ in range(min(int(power.value), len(left)) - 1):
                result = _crossed(left, result)
            return result
        right = self.terms(node.arguments[1], adding=adding)
        if not (left and right):
            raise RefusedError(f"Both sides of {show(node)} must be terms. For arithmetic, use I().")
        if node.function == "/":
            return _distinct(left + _crossed([frozenset().union(*left)], right))
        if node.function == "%in%":
            return _crossed(left, [frozenset().union(*right)])
        if node.function == "*":
            return _distinct(left + right + _crossed(left, right))
        return _crossed(left, right)


def _revealing(response: Node) -> list[str]:
    """The columns that give the outcome away. A number of trials does not."""
    counts = Counts.of(response)
    harmless = names(counts.trials) if counts and counts.trials else []
    return [name for name in names(response) if name not in harmless]


def expand(text: str, dot_columns: Sequence[str] = ()) -> Formula:
    """`dot_columns` are the columns that a dot stands for."""
    response, right = sides(text)
    expansion = _Expansion([name for name in dot_columns if name not in names(response)])
    terms = sorted(expansion.terms(right), key=len)
    ordered = tuple(tuple(sorted(term, key=expansion.order.__getitem__)) for term in terms)
    formula = Formula(response, ordered, expansion.intercept, tuple(dict.fromkeys(expansion.offsets)))
    if both := [name for name in names(*map(parse, formula.variables)) if name in _revealing(response)]:
        raise RefusedError(f"'{both[0]}' is the outcome, so it cannot also be a predictor.")
    return formula


def movable(terms: Sequence[tuple[str, ...]], present: frozenset[int]) -> tuple[list[int], list[int]]:
    """The terms that can leave a model and enter it, given that an interaction needs its lower-order terms."""
    sets = [frozenset(term) for term in terms]
    interactions = [sets[j] for j in present if len(sets[j]) > 1]
    absent = [i for i in range(len(sets)) if i not in present]
    leave = [i for i in sorted(present) if not any(sets[i] < other for other in interactions)]
    return leave, [i for i in absent if len(sets[i]) == 1 or not any(sets[j] < sets[i] for j in absent)]

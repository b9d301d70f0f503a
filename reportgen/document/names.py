"""What a reader calls a column, a formula's variable, a term, a level and a coefficient."""

from collections.abc import Sequence
from typing import Any

from reportgen.document import words
from reportgen.formula.crossing import readings
from reportgen.formula.functions import BASES, bind
from reportgen.formula.syntax import Call, Name, calls, names, parse, show
from reportgen.results.results import Results
from reportgen.results.tables.data import Variable
from reportgen.results.tables.models import ModelDefinition, ModelTerm
from reportgen.study.options import PRIMARY
from reportgen.study.study import RISK

_CODINGS = ("factor", "as.factor", "as.numeric", "relevel", "addNA", "cut", *BASES)
_TIMES = " × "


def _place_in_curve(name: str, basis: str, suffix: str) -> str:
    """Which of a curve's coefficients this is. `suffix` is what R and rms put after the variable."""
    if basis == "pol":
        _, caret, power = suffix.rpartition("^")
        return words.common("coefficient_of_degree", name=name, degree=power if caret else 1)
    if basis == "poly":
        return words.common("coefficient_of_degree", name=name, degree=suffix or 1)
    if basis not in ("rcs", "lsp"):
        return words.common("coefficient_of_spline", name=name, place=suffix or 1)
    primes = len(suffix) - len(suffix.rstrip("'"))
    if primes == 0:
        return words.common("linear_coefficient", name=name)
    if basis == "rcs":
        return words.common("coefficient_of_spline", name=name, place=primes)
    return words.common("coefficient_at_knot", name=name, knot=primes)


class Names:
    """The spec's labels, put wherever the results hold a name from the data or the formula."""

    def __init__(self, results: Results) -> None:
        self._results = results
        self._columns = {row.name: row for row in results[Variable]}
        self._terms = {(row.model, row.term): row for row in results[ModelTerm]}

    def label(self, column: str) -> str:
        if column == RISK:
            return words.common("score" if self._only_ranks() else "predicted_risk")
        return self._columns[column].label if column in self._columns else column

    def _only_ranks(self) -> bool:
        return self._results[ModelDefinition].of(model=PRIMARY)[0].kind == "score"

    def variable(self, text: str) -> str:
        """A formula's variable with labels for names, and without a wrapper that only says how it is coded."""
        node = parse(text)
        while isinstance(node, Call) and node.function in _CODINGS and isinstance(node.arguments[0], Name | Call):
            node = node.arguments[0]
        if isinstance(node, Call) and node.function == "interaction":
            return _TIMES.join(self.variable(show(factor)) for factor in bind(node)[1])
        if isinstance(node, Call) and node.function == "I":
            node = node.arguments[0]
        return show(node, self.label)

    def term(self, name: str, model: str = PRIMARY) -> str:
        if (model, name) not in self._terms:
            return name
        return _TIMES.join(map(self.variable, self._terms[model, name].variables))

    def coefficient(self, parts: Sequence[Sequence[Any]]) -> str:
        """Each part is a variable, its level or place in a basis, and its reference level."""
        if not parts:
            return words.common("intercept")
        return _TIMES.join(self._part(*part, stands_alone=len(parts) == 1) for part in parts)

    def _part(self, variable: str, suffix: str, reference: str | None, *, stands_alone: bool) -> str:
        name = self.variable(variable)
        node = parse(variable)
        if isinstance(node, Call) and node.function in BASES:
            return _place_in_curve(name, node.function, suffix)
        level = self.level(variable, suffix)
        if reference:
            reference = self.level(variable, reference)
        column = self._columns.get(variable.strip("`"))
        if not level and column and column.zero_one:
            reference, level = column.zero_one
        if not level or (level, reference) == ("TRUE", "FALSE"):
            return name
        if reference and stands_alone:
            return words.common("level_against_reference", name=name, level=level, reference=reference)
        return words.common("level_of_variable", name=name, level=level)

    def subject(self, text: str) -> str:
        """A finding's subject under its label, where it is a column, a term or a product of those."""
        pieces = [text] if self._is_known(text) else text.split(":")
        if not all(map(self._is_known, pieces)):
            return text
        return _TIMES.join(self.label(name) if self._is_column(name) else self.term(name) for name in pieces)

    def _is_column(self, name: str) -> bool:
        return name in self._columns or name == RISK

    def _is_known(self, name: str) -> bool:
        return self._is_column(name) or (PRIMARY, name) in self._terms

    def level(self, variable: str, level: str) -> str:
        """A level of a column, or of a variable that only recodes one."""
        column = variable
        if variable not in self._columns:
            node = parse(variable)
            if crossed := calls(node, "interaction"):
                return self._combination(crossed[0], level)
            column = next(iter(names(node)), "")
        if column not in self._columns:
            return level
        return str(self._columns[column].levels.get(level, level))

    def _combination(self, call: Call, level: str) -> str:
        """A level of interaction(). Its parts can hold the separator, so the reading with most labels is taken."""
        factors = [show(factor) for factor in bind(call)[1]]
        n_labelled: dict[str, int] = {}
        for parts in readings(call, level):
            labels = [self.level(factor, part) for factor, part in zip(factors, parts, strict=True)]
            n_labelled[" / ".join(labels)] = sum(label != part for label, part in zip(labels, parts, strict=True))
        best = [text for text, count in n_labelled.items() if count == max(n_labelled.values())]
        return best[0] if len(best) == 1 else level

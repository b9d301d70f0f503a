"""Derived columns: where they come from, and the values that each has learnt."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

from reportgen.arrays import Array
from reportgen.data.load import Dataset, derive
from reportgen.data.options import ColumnRules
from reportgen.errors import RefusedError
from reportgen.formula.learning import learnt_numbers
from reportgen.formula.scope import State
from reportgen.formula.short_truths import SHORT_TRUTHS, spelt_out
from reportgen.formula.syntax import calls, names, parse
from reportgen.study.options import model_key
from reportgen.study.saved import SavedModel


class ForeignValueError(RefusedError):
    """A model would get a centre or a quantile that was learnt from other rows than its own."""


def with_sources(columns: Iterable[str], derived: Mapping[str, str]) -> list[str]:
    """The columns, and all that they are derived from."""
    found = list(columns)
    for name in reversed(list(derived)):
        if name in found:
            found += names(parse(derived[name]))
    return list(dict.fromkeys(found))


def _same_derivation(saved: str, text: str) -> bool:
    """A model is saved with TRUE and FALSE where its spec had T and F."""
    return parse(saved) in (parse(text), parse(reduce(spelt_out, SHORT_TRUTHS, text)))


def merged_rules(own: ColumnRules, saved: Iterable[SavedModel]) -> ColumnRules:
    """The spec's rules for columns, on top of those that saved models bring."""
    merged: dict[str, Any] = {"derive": {}, "categorical": {}, "missing_values": {}, "numeric": []}
    for rules in [*(model.columns for model in saved), own]:
        for name, text in rules.derive.items():
            if not _same_derivation(merged["derive"].setdefault(name, text), text):
                problem = f"A saved model derives '{name}' as {merged['derive'][name]}. Give yours another name."
                raise RefusedError(problem, ("data", "derive", name))
        merged["categorical"] |= rules.categorical
        merged["missing_values"] |= rules.missing_values
        merged["numeric"] += rules.numeric
    return ColumnRules.model_construct(**merged)


def _alike(first: Any, second: Any) -> bool:
    """The same rows in another order can give a mean that differs in its last digits."""
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_alike, first, second))
    if isinstance(first, float) and isinstance(second, float):
        return math.isclose(first, second, rel_tol=1e-12)
    return bool(first == second)


def disagreement(first: State, second: State) -> str | None:
    """A call for which two states hold different values. interaction() only remembers how levels are spelt."""
    shared = (key for key in first if key in second and not calls(parse(key), "interaction"))
    return next((key for key in shared if not _alike(first[key], second[key])), None)


class Derived:
    """`states` holds what each column has learnt: from its saved model if it has one, or else from the main data."""

    def __init__(self, rules: ColumnRules, saved: Mapping[str, SavedModel]) -> None:
        self.rules = rules
        self.states: dict[str, State] = {}
        self.saved_by: dict[str, str] = {}
        self._main: tuple[Dataset, Array | None] | None = None  # before anything was derived
        for model, content in saved.items():
            for name in content.columns.derive:
                self._adopt(name, content.state_of_column(name), model)

    def _adopt(self, name: str, state: State, model: str) -> None:
        known = self.states.get(name, {})
        if call := disagreement(known, state):
            raise RefusedError(
                f"The saved models '{self.saved_by[name]}' and '{model}' both derive '{name}', each with its own value "
                f"of {call}. Rename the column in the spec of one and fit it again, or validate each in its own run.",
                (*model_key(model), "coefficients"),
            )
        self.states[name] = state | known
        self.saved_by.setdefault(name, model)

    def add_to_main(
        self, table: Dataset, columns: Collection[str], strict: Collection[str], weights: Array | None
    ) -> None:
        self._main = replace(table), weights
        derive(table, self.rules, columns, self.states, strict, main=True, weights=weights)

    def add_to_other(self, table: Dataset, columns: Collection[str]) -> None:
        derive(table, self.rules, columns, self.states, (), main=False)

    def preview(self, table: Dataset, columns: Collection[str]) -> Dataset:
        """A copy with some columns derived. Nothing is kept of what they learn."""
        scratch = replace(table, notes=[])
        states = {name: dict(state) for name, state in self.states.items()}
        derive(scratch, self.rules, columns, states, (), main=True)
        return scratch

    def numbers_of(self, name: str) -> State:
        return learnt_numbers(parse(self.rules.derive[name]), self.states.get(name, {}))

    def require_own_values(self, columns: Iterable[str]) -> None:
        """The spec derives these for its own use, so a saved model's column of the same name must not differ."""
        assert self._main is not None
        table, weights = self._main
        for name in (name for name in columns if name in self.saved_by and self.numbers_of(name)):
            states = {other: dict(state) for other, state in self.states.items() if other != name}
            sources = with_sources([name], self.rules.derive)
            derive(replace(table, notes=[]), self.rules, sources, states, (), main=True, weights=weights)
            if call := disagreement(self.numbers_of(name), states[name]):
                raise ForeignValueError(
                    f"The saved model '{self.saved_by[name]}' also derives '{name}', and its value of {call} is not "
                    "that of this data. Rename your column, or remove it to use the saved model's.",
                    ("data", "derive", name),
                )

    def require_stated(self, columns: Iterable[str]) -> None:
        """Typed coefficients belong to the centre of their own data. That of this data would hide a drift."""
        for name in with_sources(columns, self.rules.derive):
            if name in self.rules.derive and name not in self.saved_by and (learnt := self.numbers_of(name)):
                raise ForeignValueError(
                    f"'{name}' would have to learn {next(iter(learnt))} from this data, and the given coefficients "
                    "belong to other values. State them in data.derive, or give the model.json of the run that fitted "
                    "the model.",
                    ("data", "derive", name),
                )

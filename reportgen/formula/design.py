"""A model matrix that remembers the knots, centres and levels of the rows that it was learnt on."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen import limits
from reportgen.arrays import Array
from reportgen.errors import RefusedError, listed
from reportgen.formula import rms
from reportgen.formula.categories import TRUTH_VALUES, by_level, level_numbers, locate, respelt
from reportgen.formula.evaluate import evaluate, evaluate_term, require_defined
from reportgen.formula.scope import Basis, Scope, State, numbers
from reportgen.formula.syntax import Call, calls, names, parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Column, Frame
from reportgen.stats.threads import each

INTERCEPT = "(Intercept)"
_SEES_IMPUTED_GAPS = "is.na before imputing"


@dataclass(frozen=True)
class Variable:
    levels: tuple[str, ...] | None = None
    width: int = 1


@dataclass(frozen=True)
class Term:
    variables: tuple[str, ...]
    all_levels: tuple[str, ...] = ()  # the categories that get a column for their reference level too

    @property
    def name(self) -> str:
        return ":".join(self.variables)


@dataclass(frozen=True)
class DesignColumn:
    term: int | None  # None for the intercept
    parts: tuple[tuple[str, str], ...]  # each variable with its level or its place in a basis
    name: str


def _named_apart(columns: list[DesignColumn]) -> list[DesignColumn]:
    """R calls both level b1 of a and level 1 of ab "ab1". Such columns become a[b1] and ab[1]."""
    uses = Counter(column.name for column in columns)
    taken = {name for name, count in uses.items() if count == 1}
    distinct = []
    for column in columns:
        name = column.name
        if uses[name] > 1:
            name = ":".join(f"{variable}[{suffix}]" if suffix else variable for variable, suffix in column.parts)
            while name in taken:  # a level can hold brackets of its own
                name += "*"
            taken.add(name)
        distinct.append(replace(column, name=name))
    return distinct


@dataclass(frozen=True)
class Design:
    intercept: bool
    terms: tuple[Term, ...]
    offsets: tuple[str, ...]
    variables: dict[str, Variable]
    state: State

    def _suffixes(self, term: Term, text: str) -> tuple[str, ...]:
        variable = self.variables[text]
        if variable.levels is not None:
            return variable.levels[0 if text in term.all_levels else 1 :]
        if variable.width == 1:
            return ("",)
        if isinstance(node := parse(text), Call) and node.function in rms.TRANSFORMS:
            return rms.suffixes(node, variable.width)
        return tuple(str(i + 1) for i in range(variable.width))

    @property
    def width(self) -> int:
        widths = [math.prod(len(self._suffixes(term, text)) for text in term.variables) for term in self.terms]
        return int(self.intercept) + sum(widths)

    @cached_property
    def columns(self) -> list[DesignColumn]:
        columns = [DesignColumn(None, (), INTERCEPT)] if self.intercept else []
        for index, term in enumerate(self.terms):
            choices = [[(text, suffix) for suffix in self._suffixes(term, text)] for text in term.variables]
            # The first variable changes fastest.
            for backwards in itertools.product(*choices[::-1]):
                parts = backwards[::-1]
                columns.append(DesignColumn(index, parts, ":".join(variable + suffix for variable, suffix in parts)))
        return _named_apart(columns)

    @cached_property
    def masks(self) -> list[Array]:
        """Each term's columns."""
        owner = np.array([-1 if column.term is None else column.term for column in self.columns])
        return [owner == index for index in range(len(self.terms))]

    @cached_property
    def inputs(self) -> list[str]:
        """The data columns that the design reads."""
        return names(*map(parse, [*self.variables, *self.offsets]))

    @property
    def sees_imputed_gaps(self) -> bool:
        """Whether is.na() is true of an imputed value. A model saved by version 0.1.0 was fitted with it false."""
        return _SEES_IMPUTED_GAPS in self.state

    def only(self, chosen: Iterable[int]) -> "Design":
        terms = tuple(self.terms[i] for i in sorted(chosen))
        variables = {text: self.variables[text] for term in terms for text in term.variables}
        return replace(self, terms=terms, variables=variables)

    def value(self, text: str, frame: Frame) -> Column | Basis:
        """One variable as it was in training: over the same levels, or as numbers."""
        node = parse(text)
        levels = self.variables.get(text, Variable()).levels
        value = evaluate_term(node, Scope(frame, self.state))
        if isinstance(value, Basis):
            return value
        if levels is not None:
            return _over_levels(text, value, levels)
        if value.kind == "category" and (codes := level_numbers(value) or value.codes):
            return Column(by_level(value, codes))
        return replace(value, values=numbers(value, node), kind="number")

    def unseen(self, frame: Frame) -> dict[str, tuple[Array, tuple[str, ...]]]:
        """For each category, the rows with a level that training never saw, and those levels."""
        known = {text: variable.levels for text, variable in self.variables.items() if variable.levels is not None}
        for call in (call for text in self.variables for call in calls(parse(text), "as.numeric")):
            if show(call) in self.state:
                known[show(call.arguments[0])] = tuple(self.state[show(call)])
        found = {}
        for text, levels in known.items():
            value = evaluate(parse(text), Scope(frame, self.state))
            if value.kind != "category" and text not in self.variables:
                continue
            is_unseen = _over_levels(text, value, levels).missing & ~value.missing
            if is_unseen.any():
                found[text] = is_unseen, value.take(is_unseen).as_category().used_levels()
        return found

    def require_defined(self, frame: Frame) -> None:
        for text in [*self.variables, *self.offsets]:
            require_defined(parse(text), Scope(frame, self.state))

    def matrix(self, frame: Frame) -> Array:
        """One row for each model column. A level that training never saw is coded like the reference."""
        if len(self.columns) * frame.size > limits.MATRIX_CELLS:
            raise RefusedError(
                f"{frame.size:,} rows by {len(self.columns):,} model columns is over the limit of "
                f"{limits.MATRIX_CELLS:,} cells. Use fewer terms or levels."
            )
        x = np.empty((len(self.columns), frame.size))
        if self.intercept:
            x[0] = 1
        crossed = {text for term in self.terms if len(term.variables) > 1 for text in term.variables}
        shared = {text: self.value(text, frame) for text in crossed}

        def fill(index: int) -> None:
            term = self.terms[index]
            blocks = [self._block(term, text, shared.get(text) or self.value(text, frame)) for text in term.variables]
            for row, parts in zip(np.flatnonzero(self.masks[index]), itertools.product(*blocks[::-1]), strict=True):
                x[row] = parts[0]
                for part in parts[1:]:
                    x[row] *= part

        each(fill, range(len(self.terms)), frame.size)
        return x

    def _block(self, term: Term, text: str, value: Column | Basis) -> Array:
        levels = self.variables[text].levels
        if levels is None:
            return np.atleast_2d(value.values)
        first = 0 if text in term.all_levels else 1
        block: Array = value.values == np.arange(first, len(levels), dtype=np.int32)[:, None]
        return block

    def offset(self, frame: Frame) -> Array | None:
        return np.sum([self.value(text, frame).values for text in self.offsets], axis=0) if self.offsets else None


def _over_levels(text: str, column: Column, levels: tuple[str, ...]) -> Column:
    if column.levels == levels:
        return column
    if column.kind == "category" and calls(parse(text), "interaction") and level_numbers(column):
        # Its levels 1.1 and 1.10 are pairs of codes, and not one number.
        position = {level: i for i, level in enumerate(levels)}
        positions = np.array([*(position.get(level, -1) for level in column.levels), -1], dtype=np.int32)
        return Column(positions[column.values], "category", levels)
    column = respelt(column, levels)
    if column.codes is not None and level_numbers(column) is None:
        # Labelled codes in one file may be the bare numbers of another.
        bare = locate(Column(np.empty(0), "category", levels), column.levels) < 0
        if bare.all() and level_numbers(Column(np.empty(0), "category", levels)):
            column = replace(column, levels=tuple(f"{code:g}" for code in column.codes))
    return column.with_levels(levels)


def _coded(formula: Formula, variables: Mapping[str, Variable]) -> tuple[Term, ...]:
    """R's rule: a category drops its reference column where the rest of the term is already in the model."""
    terms: list[Term] = []
    earlier: list[set[str]] = [set()]
    needs_constant = not formula.intercept
    for term in formula.terms:
        full = []
        for text in (text for text in term if variables[text].levels is not None):
            rest = set(term) - {text}
            if not any(rest <= other for other in earlier) or needs_constant:
                full.append(text)
                needs_constant = False
        terms.append(Term(term, tuple(full)))
        earlier.append(set(term))
    return tuple(terms)


def learn(formula: Formula, frame: Frame, weights: Array | None, known: State | None = None) -> Design:
    """Learn a design from the rows that have weight, but for what is `known`.

    Without weights, only levels are taken from the data.
    """
    scope = Scope(frame, dict(known or {}), weights)
    variables = {}
    for text in formula.variables:
        value = evaluate_term(parse(text), scope)
        if text in formula.offsets:
            continue
        if isinstance(value, Basis):
            variables[text] = Variable(width=len(value.values))
        elif value.kind == "logical":
            variables[text] = Variable(TRUTH_VALUES)
        elif value.kind == "category":
            levels = value.levels if weights is None else value.used_levels(weights)
            if len(levels) > limits.LEVELS:
                raise RefusedError(
                    f"{text} has {len(levels):,} levels ({listed(levels, 3)}), and the limit is {limits.LEVELS:,}. "
                    "Group its levels, or leave it out."
                )
            variables[text] = Variable(levels)
        else:
            variables[text] = Variable()
    if any(calls(parse(text), "is.na") for text in formula.variables):
        scope.state[_SEES_IMPUTED_GAPS] = True
    design = Design(formula.intercept, _coded(formula, variables), formula.offsets, variables, scope.state)
    if design.width > limits.MODEL_COLUMNS:
        raise RefusedError(
            f"The formula gives {design.width:,} model columns, and the limit is {limits.MODEL_COLUMNS:,}."
        )
    if design.width == 0 and weights is not None:
        raise RefusedError("The formula leaves nothing to estimate.")
    return design

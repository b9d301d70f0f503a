"""Comparisons of two values of a predictor through all of its terms, and a test of the predictor as a whole."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.design import Design
from reportgen.formula.scope import Basis
from reportgen.formula.syntax import Name, names, parse, quote
from reportgen.frame import Column, Frame
from reportgen.models import stated_values
from reportgen.models.effects import linear_predictor
from reportgen.models.fitted import FittedRegression
from reportgen.models.imputation import fill
from reportgen.models.regression import Regression
from reportgen.models.stated_values import Kind, StatedValues
from reportgen.models.structure import Structure
from reportgen.sampling.corrections import wald_test
from reportgen.stats.estimates import ChiSquare, Estimate, chi_square
from reportgen.stats.weighted import systematic

_ROWS = 20_000  # enough for quartiles that are then rounded
_MOST_COMBINATIONS = 12


def gives_ratios(link: str | None, odds_factor: float) -> bool:
    """Whether the exponential of a difference is a ratio of odds, risks or hazards.

    Only an odds ratio is the same in undersampled data.
    """
    return link == "logit" or (link in ("log", "cloglog") and odds_factor == 1)


@dataclass(frozen=True)
class Comparison:
    """`level` less `against` on the link scale, where the predictors in `at` have those values.

    `multiples` says how often it takes each coefficient, by position.
    """

    kind: Kind
    level: str
    against: str
    at: list[list[str]]
    difference: Estimate
    multiples: dict[int, float]


@dataclass(frozen=True)
class _Part(Design):
    """Some terms of a design, whose frame may hold a variable's own values in place of the columns behind it."""

    ready: frozenset[str] = frozenset()

    def value(self, text: str, frame: Frame) -> Column | Basis:
        return frame[text] if text in self.ready else super().value(text, frame)


@dataclass(frozen=True)
class _Stated:
    """`key` is the column or the variable that is set to give a predictor its values."""

    key: str
    values: StatedValues


@dataclass(frozen=True)
class Ratios:
    """`frame` and `weights` are the rows whose quartiles are used."""

    regression: Regression
    fitted: FittedRegression | None
    frame: Frame
    weights: Array
    risks: Array

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.regression.design)

    @cached_property
    def _covariance(self) -> Array | None:
        return self.fitted.inference.covariance if self.fitted and self.fitted.has_inference else None

    @property
    def _df(self) -> float:
        return self.fitted.inference.df if self.fitted else np.inf

    @cached_property
    def _stated(self) -> dict[str, _Stated]:
        """For each predictor."""
        chosen, weights = systematic(self.risks, self.weights, _ROWS)
        design = self.regression.design
        found = {}
        offsets = [each for text in design.offsets for each in self.structure.predictors_in(text)]
        for text in [*self.structure.terms, *offsets]:
            key, column = self._source(text)
            declared = self._is_ready(text) and design.variables[text].levels is not None
            if column.kind == "category" or self.structure.is_recoded(text) or stated_values.has_two_values(column):
                found[text] = _Stated(key, stated_values.levels(column, self.weights, unused=declared))
            else:
                found[text] = _Stated(key, stated_values.quartiles(column, weights, chosen))
        return found

    def _values(self, text: str) -> StatedValues:
        return self._stated[text].values

    def _is_ready(self, text: str) -> bool:
        """Whether a variable can be given values of its own, whatever the columns behind it hold."""
        return text in self.regression.design.variables and self.structure.stands_alone(text)

    def _source(self, text: str) -> tuple[str, Column]:
        """A transformed number, such as log(urea), is set through its column, in the units that a reader knows."""
        node = parse(text)
        inputs = names(node)
        if not self._is_ready(text):
            return inputs[0], self.frame[inputs[0]]
        value = self.regression.design.value(text, self.frame)
        assert isinstance(value, Column)
        if len(inputs) == 1 and value.kind != "category":
            column = self.frame[inputs[0]]
            is_flag = stated_values.has_two_values(value) and not stated_values.has_two_values(column)
            if not is_flag and (column.kind == "number" or (column.kind == "date" and isinstance(node, Name))):
                return inputs[0], column
        return text, value

    def name(self, text: str) -> str:
        """What the stated values are values of: `urea` for log(urea)."""
        key = self._stated[text].key
        return text if key == text else quote(key)

    def typical(self, text: str) -> str | None:
        stated = self._values(text)
        return stated.text(stated.typical) if len(stated.values) else None

    def _settings(self, partners: list[str]) -> list[dict[str, float]]:
        """Every combination of the partners' values; where those are too many, each partner's values in turn."""
        choices = {text: self._values(text).few for text in partners}
        if math.prod(map(len, choices.values())) <= _MOST_COMBINATIONS:
            return [dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values())]
        return [{text: value} for text, values in choices.items() for value in values]

    def _through_terms(self, text: str, rows: dict[str, Array]) -> tuple[Array, Array]:
        """The columns of a predictor's terms at some made-up rows, and what they add to the linear predictor."""
        own = self.regression.design.only(self.structure.terms[text])
        columns = {self._stated[each].key: self._values(each).at(values) for each, values in rows.items()}
        ready = frozenset(each for each in rows if self._is_ready(each) and self._stated[each].key == each)
        part = _Part(False, own.terms, self.structure.offsets(text), own.variables, own.state, ready)
        coefficients = self.regression.coefficients[self.structure.columns(text)]
        gaps = {name: value for name, value in self.regression.imputed.items() if name not in ready}
        frame = fill(Frame(columns, len(rows[text])), gaps, remember=own.sees_imputed_gaps)
        with np.errstate(invalid="ignore"):
            return linear_predictor(replace(self.regression, design=part, coefficients=coefficients), frame)

    def comparisons(self, text: str) -> Iterator[Comparison]:
        """Those that the model can estimate, and that it does not fix at no difference."""
        stated = self._values(text)
        partners = self.structure.partners(text)
        if not all(len(self._values(each).values) for each in [text, *partners]):
            return
        if stated.kind == "level":
            yield from self._against_first(text, "level", stated.few if partners else stated.values)
        else:
            yield from self._against_first(text, stated.kind, stated.values[[0, -1]])
        if stated.column.kind != "category" and self.structure.marks_gaps(text):
            yield from self._against_first(text, "level", np.array([stated.typical, np.nan]))

    def _against_first(self, text: str, kind: Kind, values: Array) -> Iterator[Comparison]:
        stated = self._values(text)
        partners = self.structure.partners(text)
        settings = self._settings(partners)
        rows = {text: np.repeat(values, len(settings))}
        for other in partners:
            typical = self._values(other).typical
            rows[other] = np.tile([setting.get(other, typical) for setting in settings], len(values))
        x, eta = self._through_terms(text, rows)
        columns = self.structure.columns(text)
        for row in range(len(settings), len(eta)):
            reference = row % len(settings)
            if not np.isfinite(eta[[row, reference]]).all():
                continue
            change = x[:, row] - x[:, reference]
            used = columns[change != 0]
            multiples = change[change != 0]
            if len(used) and self._is_estimable(text, used, multiples):
                yield Comparison(
                    kind,
                    stated.text(rows[text][row]),
                    stated.text(values[0]),
                    self._in_words(settings[reference]),
                    Estimate.wald(eta[row] - eta[reference], self._error(used, multiples), self._df),
                    dict(zip(used.tolist(), multiples.tolist(), strict=True)),
                )

    def _in_words(self, setting: dict[str, float]) -> list[list[str]]:
        return [[self.name(text), self._values(text).text(value)] for text, value in setting.items()]

    def _error(self, used: Array, multiples: Array) -> float:
        if self._covariance is None:
            return np.nan
        variance = multiples @ self._covariance[np.ix_(used, used)] @ multiples
        return float(np.sqrt(variance)) if variance > 0 else np.nan

    @cached_property
    def _undetermined(self) -> tuple[Array, Array] | None:
        """Each column's size, and in those units the directions in which coefficients can move with no risk moving."""
        if self.fitted is None or self.fitted.fit.penalised or self.fitted.fit.kept.all():
            return None
        gram = self.fitted.fit.likelihood.gram
        kept = self.fitted.fit.kept
        size = np.sqrt(np.where(np.diag(gram) > 0, np.diag(gram), 1))
        gram = gram / np.outer(size, size)
        directions = np.eye(len(kept))[:, ~kept]
        directions[kept] = -np.linalg.lstsq(gram[np.ix_(kept, kept)], gram[np.ix_(kept, ~kept)], rcond=None)[0]
        return size, directions / np.linalg.norm(directions, axis=0)

    def _is_estimable(self, text: str, used: Array, multiples: Array) -> bool:
        """Not where it leans on a combination of levels that no row holds."""
        if self.fitted is None or self._undetermined is None:
            return True
        if not self.structure.partners(text) and self.fitted.fit.kept[used].all():
            return True  # as its coefficients are, once a redundant column has been dropped
        size, directions = self._undetermined
        scaled = multiples / size[used]
        return bool(np.abs(scaled @ directions[used]).max() < 1e-6 * np.linalg.norm(scaled))

    def _hypothesis(self, text: str, columns: Array) -> Array:
        """What is zero if a predictor plays no part: its coefficients, or without a reference their differences."""
        design = self.regression.design
        place = {design.columns[j].parts: i for i, j in enumerate(columns)}
        hypothesis = np.eye(len(columns))
        for i, column in enumerate(design.columns[j] for j in columns):
            if column.term is not None and text in design.terms[column.term].all_levels:
                first = (design.variables[text].levels or ("",))[0]
                parts = tuple((each, first if each == text else suffix) for each, suffix in column.parts)
                hypothesis[i, place[parts]] -= 1
        return hypothesis

    def test(self, text: str) -> ChiSquare:
        """Wald's test of all the terms that a predictor is in."""
        if self._covariance is None or len(self._values(text).values) < 2:
            return chi_square(np.nan, 0)
        columns = self.structure.columns(text)
        hypothesis = self._hypothesis(text, columns)
        covariance = hypothesis @ self._covariance[np.ix_(columns, columns)] @ hypothesis.T
        free = np.diag(covariance) > 0
        if not free.any():
            return chi_square(np.nan, 0)
        estimates = hypothesis @ self.regression.coefficients[columns]
        return wald_test(estimates[free], covariance[np.ix_(free, free)], self._df)

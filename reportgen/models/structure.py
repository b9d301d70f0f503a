"""A model's whole predictors: which terms each one is in, and which others it interacts with."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.design import Design
from reportgen.formula.functions import BASES, RECODING
from reportgen.formula.syntax import Name, calls, names, parse, quote


def is_basis(text: str) -> bool:
    """Whether a variable is a spline or a polynomial, whose columns mean nothing one by one."""
    return bool(calls(parse(text), *BASES))


@dataclass(frozen=True)
class Structure:
    """A predictor is a variable of the formula, such as `cut(age, 3)`, where it has its columns to itself. Otherwise
    it is a column, such as `age` in `age + I(age^2)`. Either is known by its text in a formula.
    """

    design: Design

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        """The variables and offsets that read each column's values."""
        readers = defaultdict(list)
        for text in [*self.design.variables, *self.design.offsets]:
            for name in names(parse(text)):
                readers[name].append(text)
        return dict(readers)

    def stands_alone(self, text: str) -> bool:
        """Whether a variable can change while all the others stay as they are."""
        shared = any(self._readers[name] != [text] for name in names(parse(text)))
        return not shared and not is_basis(text)

    def predictors_in(self, text: str) -> list[str]:
        if text in self.design.variables and self.stands_alone(text):
            return [text]
        return [quote(name) for name in names(parse(text))]

    @cached_property
    def terms(self) -> dict[str, list[int]]:
        """Each predictor's terms, in the order of the formula."""
        found: dict[str, list[int]] = defaultdict(list)
        for index, term in enumerate(self.design.terms):
            for predictor in {each: None for text in term.variables for each in self.predictors_in(text)}:
                found[predictor].append(index)
        return dict(found)

    def columns(self, predictor: str) -> Array:
        """The positions of all its coefficients."""
        return np.concatenate([np.flatnonzero(self.design.masks[i]) for i in self.terms[predictor]])

    def offsets(self, predictor: str) -> tuple[str, ...]:
        return tuple(text for text in self.design.offsets if predictor in self.predictors_in(text))

    def partners(self, predictor: str) -> list[str]:
        """The predictors on whose values its association depends."""
        texts = [text for i in self.terms[predictor] for text in self.design.terms[i].variables]
        together = [each for text in [*texts, *self.offsets(predictor)] for each in self.predictors_in(text)]
        return [other for other in dict.fromkeys(together) if other != predictor]

    def is_recoded(self, predictor: str) -> bool:
        """Whether a column reaches the model through factor(), so that its numbers are codes."""
        return self._is_argument(predictor, *RECODING)

    def marks_gaps(self, predictor: str) -> bool:
        """Whether the model asks if a column is missing."""
        return self._is_argument(predictor, "is.na")

    def _is_argument(self, predictor: str, *functions: str) -> bool:
        node = parse(predictor)
        readers = self._readers.get(node.name, []) if isinstance(node, Name) else []
        return any(node in call.arguments for text in readers for call in calls(parse(text), *functions))

    def is_separate(self, index: int) -> bool:
        """Whether a term is one variable that no other term involves."""
        first, *others = self.design.terms[index].variables
        return not others and all(self.terms[each] == [index] for each in self.predictors_in(first))

    def is_plain(self, index: int) -> bool:
        """Whether each coefficient of a term is a difference that holds for everyone."""
        term = self.design.terms[index]
        if len(term.variables) > 1 or term.all_levels or not self.stands_alone(term.name):
            return False
        return self.terms[term.name] == [index]

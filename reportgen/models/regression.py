"""A finished regression model: all that is needed to turn a row into a risk."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, listed, suggest
from reportgen.formula import design as designs
from reportgen.formula.design import Design
from reportgen.formula.gaps import in_any
from reportgen.formula.syntax import parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Frame
from reportgen.models.imputation import Imputed, fill, incomplete, learn_imputation
from reportgen.stats.links import Link, shift_odds

_ROWS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Regression:
    design: Design
    link: Link
    coefficients: Array
    imputed: Imputed = field(default_factory=dict)
    odds_factor: float = 1  # from the rows that were fitted to the population

    gives_risks: ClassVar[bool] = True

    @property
    def inputs(self) -> list[str]:
        return self.design.inputs

    def filled(self, frame: Frame) -> Frame:
        """Its own columns, with their gaps filled."""
        return fill(frame.only(self.design.inputs), self.imputed, remember=self.design.sees_imputed_gaps)

    def eta(self, frame: Frame) -> Array:
        """`frame` is complete, or filled."""
        if frame.size > _ROWS_AT_ONCE:
            starts = range(0, frame.size, _ROWS_AT_ONCE)
            parts = (frame.take(np.arange(start, min(start + _ROWS_AT_ONCE, frame.size))) for start in starts)
            return np.concatenate([self.eta(part) for part in parts])
        if not frame.size:
            return np.empty(0)
        eta: Array = self.coefficients @ self.design.matrix(frame)
        offset = self.design.offset(frame)
        return eta if offset is None else eta + offset

    def risk_at(self, eta: Array) -> Array:
        risk: Array = shift_odds(self.link.risk(eta), self.odds_factor)
        return risk

    def slope_at(self, eta: Array) -> Array:
        """The derivative of the risk in the linear predictor."""
        risk = self.link.risk(eta)
        factor = self.odds_factor
        return self.link.slope(eta) * factor / (risk * factor + 1 - risk) ** 2

    def risks(self, frame: Frame) -> Array:
        """NaN for a row with a gap, or with a level that the model never saw."""
        risks = np.full(frame.size, np.nan)
        if not all(name in frame for name in self.design.inputs):
            return risks
        frame = self.filled(frame)
        variables = [*self.design.variables, *self.design.offsets]
        gaps = incomplete(variables, frame, {}, self.design.state, learn=False)
        unseen = {text: rows for text, (rows, _) in self.design.unseen(frame).items()}
        is_usable = ~(in_any(gaps, frame.size) | in_any(unseen, frame.size))
        usable = frame.take(is_usable)
        self.design.require_defined(usable)
        risks[is_usable] = self.risk_at(self.eta(usable))
        return risks


def _normal_name(name: str) -> str:
    """Spacing is not part of a coefficient's name."""
    return "".join(name.split()).replace("'", '"')


def _column_meant(name: str, columns: Collection[str]) -> str | None:
    """The column of that name, or else the only one whose name differs in spacing alone."""
    if name in columns:
        return name
    alike = [column for column in columns if _normal_name(column) == _normal_name(name)]
    return alike[0] if len(alike) == 1 else None


def _mismatch(design: Design, missing: list[str], unknown: list[str]) -> str:
    needed = [column.name for column in design.columns]
    sentences = []
    if missing:
        sentences.append(f"No coefficient is given for {listed(missing)}.")
    sentences += [f"'{name}' is not a column of the model. {suggest(name, needed)}" for name in unknown[:5]]
    references = [f"{show(parse(text))} = {each.levels[0]}" for text, each in design.variables.items() if each.levels]
    if references:
        sentences.append(
            f"The reference levels are {listed(references)}; set them, or all levels, in data.categorical."
        )
    return " ".join(sentences)


def typed_regression(
    formula: Formula, given: Mapping[str, float], link: Link, frame: Frame, impute: Mapping[str, str | float]
) -> Regression:
    """Coefficients from the spec. They must fit the formula's columns exactly."""
    imputed = learn_imputation(impute, frame, weights=None)
    design = designs.learn(formula, fill(frame, imputed), None)
    needed = [column.name for column in design.columns]
    meant = {name: _column_meant(name, needed) for name in given}
    values = {meant[name]: value for name, value in given.items()}
    missing = [name for name in needed if name not in values]
    unknown = [name for name in given if meant[name] is None]
    if missing or unknown:
        raise RefusedError(_mismatch(design, missing, unknown))
    if len(values) < len(given):
        raise RefusedError("A coefficient is given twice.")
    return Regression(design, link, np.array([values[name] for name in needed]), imputed)

"""A finished regression model: all that is needed to turn a row into a risk."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.arrays import Array
from reportgen.errors import RefusedError, at, listed, suggest
from reportgen.formula import design as designs
from reportgen.formula.design import Design
from reportgen.formula.gaps import Gaps, depends_on_values, gaps, merged
from reportgen.formula.imputed import MISSING_LEVEL as MISSING_LEVEL
from reportgen.formula.imputed import remembering
from reportgen.formula.scope import Scope, State
from reportgen.formula.syntax import names, parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Frame
from reportgen.stats.links import Link, shift_odds
from reportgen.stats.weighted import quantiles

Imputed = Mapping[str, float | str]
_ROWS_AT_ONCE = 250_000


def learn_imputation(rules: Mapping[str, str | float], frame: Frame, weights: Array | None) -> dict[str, float | str]:
    imputed: dict[str, float | str] = {}
    for name in (name for name in rules if name in frame):
        rule, column = rules[name], frame[name]
        with at("data", "impute", name):
            if (rule == "level") != (column.kind == "category"):
                kind, remedy = ("numbers", "median or a number") if rule == "level" else ("categories", "level")
                raise RefusedError(f"Column '{name}' holds {kind}, so impute it with {remedy}.")
            if rule != "median":
                imputed[name] = MISSING_LEVEL if rule == "level" else rule
                continue
            if weights is None:
                raise RefusedError(
                    f"The median of '{name}' would come from this data, not the model's. Give the number."
                )
            if not (known := ~column.missing & (weights > 0)).any():
                raise RefusedError(f"Column '{name}' has no value to take a median of.")
            imputed[name] = float(quantiles(column.values[known], weights[known], 0.5))
    return imputed


def fill(frame: Frame, imputed: Imputed, *, remember: bool = True) -> Frame:
    """With `remember`, is.na() stays true where a gap was filled."""
    filled = {}
    for name in (name for name in imputed if name in frame):
        column, value = frame[name], imputed[name]
        if isinstance(value, str):
            column = column.as_category()
            column = column.with_levels(list(dict.fromkeys([*column.levels, value])))
            value = column.levels.index(value)
        filled[name] = replace(column, values=np.where(column.blank, value, column.values))
        if remember:
            filled[name] = remembering(filled[name], column.blank)
    return frame.with_columns(filled)


def filled_in_advance(frame: Frame, columns: Iterable[str], imputed: Imputed) -> Frame:
    """With the gaps of `columns` filled, where the value to fill them with need not be learnt."""
    known: dict[str, float | str] = {}
    for name in (name for name in columns if name in imputed and imputed[name] != "median"):
        is_level = isinstance(imputed[name], str)
        if is_level == (frame[name].kind == "category"):  # any other rule is refused when it is applied
            known[name] = MISSING_LEVEL if is_level else imputed[name]
    return fill(frame, known)


def incomplete(
    variables: Iterable[str], frame: Frame, imputed: Imputed, state: State | None = None, *, learn: bool = True
) -> Gaps:
    """For each column, the rows that cannot be scored because it is empty.

    `imputed` holds the spec's rules or the values that they led to. `state` holds the order and codes of levels, which
    are added to it with `learn`, and the summaries that pick branches.
    """
    nodes = [parse(text) for text in variables]
    # Which branch a row takes can hang on what its gaps are filled with.
    filled = filled_in_advance(frame, names(*filter(depends_on_values, nodes)), imputed)
    scope = Scope(filled, {} if state is None else state, np.ones(frame.size) if learn else None)
    return merged(gaps(node, scope, imputed) for node in nodes)


@dataclass(frozen=True)
class Predictor:
    design: Design
    link: Link
    coefficients: Array
    imputed: Imputed = field(default_factory=dict)
    odds_factor: float = 1  # from the rows that were fitted to the population

    def inputs(self, frame: Frame) -> Frame:
        return fill(frame.only(self.design.inputs), self.imputed, remember=self.design.sees_imputed_gaps)

    def eta(self, frame: Frame) -> Array:
        """`frame` is complete, or filled."""
        parts = [np.empty(0)]
        for start in range(0, frame.size, _ROWS_AT_ONCE):
            rows = (
                frame
                if frame.size <= _ROWS_AT_ONCE
                else frame.take(np.arange(frame.size)[start : start + _ROWS_AT_ONCE])
            )
            offset = self.design.offset(rows)
            parts.append(self.coefficients @ self.design.matrix(rows) + (0 if offset is None else offset))
        return np.concatenate(parts)

    def risk_at(self, eta: Array) -> Array:
        risk: Array = shift_odds(self.link.risk(eta), self.odds_factor)
        return risk

    def slope_at(self, eta: Array) -> Array:
        """The derivative of the risk in the linear predictor."""
        risk, factor = self.link.risk(eta), self.odds_factor
        return self.link.slope(eta) * factor / (risk * factor + 1 - risk) ** 2

    def risks(self, frame: Frame) -> Array:
        """NaN for a row with a gap, or with a level that the model never saw."""
        risks = np.full(frame.size, np.nan)
        if all(name in frame for name in self.design.inputs):
            frame = self.inputs(frame)
            variables = [*self.design.variables, *self.design.offsets]
            lost = [*incomplete(variables, frame, {}, self.design.state, learn=False).values()]
            lost += [rows for rows, _ in self.design.unseen(frame).values()]
            usable = ~np.logical_or.reduce([np.zeros(frame.size, dtype=bool), *lost])
            self.design.require_defined(frame := frame.take(usable))
            risks[usable] = self.risk_at(self.eta(frame))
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


def typed_predictor(
    formula: Formula, given: Mapping[str, float], link: Link, frame: Frame, impute: Mapping[str, str | float]
) -> Predictor:
    """Coefficients from the spec. They must fit the formula's columns exactly."""
    imputed = learn_imputation(impute, frame, None)
    design = designs.learn(formula, fill(frame, imputed), None)
    needed = [column.name for column in design.columns]
    meant = {name: _column_meant(name, needed) for name in given}
    values = {meant[name] or name: value for name, value in given.items()}
    missing = [name for name in needed if name not in values]
    problems = [f"No coefficient is given for {listed(missing)}."] if missing else []
    for name in [name for name in given if meant[name] is None][:5]:
        problems.append(f"'{name}' is not a column of the model. {suggest(name, needed)}")
    if problems or len(values) < len(given):
        references = [f"{show(parse(text))} = {v.levels[0]}" for text, v in design.variables.items() if v.levels]
        if references:
            problems.append(
                f"The reference levels are {listed(references)}; set them, or all levels, in data.categorical."
            )
        raise RefusedError(" ".join(problems) or "A coefficient is given twice.")
    return Predictor(design, link, np.array([values[name] for name in needed]), imputed)

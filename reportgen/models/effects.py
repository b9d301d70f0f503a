"""What a model's risk does when one predictor changes, with delta-method intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.design import Design
from reportgen.formula.functions import RECODING
from reportgen.formula.gaps import depends_on_values
from reportgen.formula.syntax import calls, names, parse
from reportgen.frame import Frame
from reportgen.models.inference import Inference
from reportgen.models.profiles import recorded, varied
from reportgen.models.regression import Regression
from reportgen.stats.estimates import Estimate, critical_value
from reportgen.stats.weighted import mean_and_sd, tally


def _has_no_level(design: Design, frame: Frame) -> Array:
    """The rows that a category has no place for, such as those beyond the breaks of cut()."""
    has_none = np.zeros(frame.size, dtype=bool)
    for text, variable in design.variables.items():
        if variable.levels:
            has_none |= design.value(text, frame).missing
    return has_none


def _without_intercept(design: Design, frame: Frame) -> Array:
    x = design.matrix(frame)
    return x[1:] if design.intercept else x


def linear_predictor(regression: Regression, frame: Frame) -> tuple[Array, Array]:
    """The model matrix of some rows, and their linear predictor."""
    design = regression.design
    x = design.matrix(frame)
    offset = design.offset(frame)
    eta = regression.coefficients @ x + (0 if offset is None else offset)
    eta[_has_no_level(design, frame)] = np.nan
    return x, eta


@dataclass(frozen=True)
class _Counterfactual:
    """The rows with other values of one predictor: the mask of its columns, their change, and the linear predictor."""

    columns: Array
    change: Array
    eta: Array


@dataclass
class Effects:
    """`frame` and `weights` are the rows to average over. Without `inference` there are no intervals."""

    regression: Regression
    inference: Inference | None
    frame: Frame
    weights: Array

    @cached_property
    def _uses(self) -> dict[str, list[str]]:
        """Each column's variables."""
        uses: dict[str, list[str]] = {}
        for text in self.regression.design.variables:
            for name in names(parse(text)):
                uses.setdefault(name, []).append(text)
        return uses

    def recorded(self, name: str) -> tuple[Array, Array]:
        return recorded(self.frame[name], self.weights)

    def values_of(self, name: str) -> Array | None:
        """The values of a predictor that takes only a few, reference first; None for a continuous one."""
        column = self.frame[name]
        values = tally(*self.recorded(name))[0]
        coded = any(calls(parse(text), *RECODING) for text in self._uses.get(name, ()))
        return values if column.kind == "category" or coded or len(values) <= 2 else None

    def partner(self, name: str) -> str | None:
        """A predictor that this one interacts with."""
        crossed = [
            term.variables
            for term in self.regression.design.terms
            if len(term.variables) > 1 or calls(parse(term.name), "interaction")
        ]
        together = (names(*map(parse, variables)) for variables in crossed)
        return next((other for columns in together if name in columns for other in columns if other != name), None)

    def ranges(self, base: Frame, values: dict[str, Array]) -> dict[str, float]:
        """How far the linear predictor moves over each predictor's values, with the others as in `base`."""
        found = {}
        for name in values:
            part, own = self._part_with(name)
            x = _without_intercept(part, varied(base.only(part.inputs), name, values[name]))
            found[name] = float(np.ptp(np.nan_to_num(self.regression.coefficients[own] @ x)))
        return found

    def _part_with(self, name: str) -> tuple[Design, Array]:
        """The terms that a predictor is in, as a design and as a mask of the model's columns."""
        design = self.regression.design
        variables = set(self._uses.get(name, ()))
        terms = [index for index, term in enumerate(design.terms) if not variables.isdisjoint(term.variables)]
        own = np.zeros(len(design.columns), dtype=bool)
        for index in terms:
            own |= design.masks[index]
        return design.only(terms), own

    @property
    def _df(self) -> float:
        return self.inference.df if self.inference else np.inf

    def _error(self, gradient: Array) -> Array:
        if self.inference is None:
            return np.full(gradient.shape[1:], np.nan)
        error: Array = np.sqrt(np.maximum(((self.inference.covariance @ gradient) * gradient).sum(axis=0), 0))
        return error

    def risks(self, frame: Frame) -> Array:
        """Three rows: the risks and their limits."""
        x, eta = linear_predictor(self.regression, frame)
        margin = critical_value(self._df) * self._error(x)
        return self.regression.risk_at(np.array([eta, eta - margin, eta + margin]))

    def contrast(self, of: Frame, against: Frame) -> Estimate:
        """The difference between two profiles on the link scale."""
        x, eta = linear_predictor(self.regression, of)
        other_x, other_eta = linear_predictor(self.regression, against)
        return Estimate.wald(float(eta[0] - other_eta[0]), float(self._error(x - other_x)[0]), self._df)

    @cached_property
    def _observed(self) -> tuple[Array, Array]:
        return linear_predictor(self.regression, self.frame)

    def _counterfactual(self, name: str, values: Array) -> _Counterfactual:
        design = self.regression.design
        x, eta = self._observed
        part, own = self._part_with(name)
        frame = varied(self.frame.only(part.inputs), name, values)
        change = _without_intercept(part, frame) - x[own]
        eta = eta + self.regression.coefficients[own] @ change
        if (offset := design.offset(frame)) is not None:
            eta += offset - design.offset(self.frame)
        eta[_has_no_level(part, frame)] = np.nan
        return _Counterfactual(own, change, eta)

    def _is_defined_at(self, name: str, values: Array) -> bool:
        return bool(np.isfinite(self._counterfactual(name, values).eta).all())

    def covers_all_rows(self, name: str, *values: float) -> bool:
        """Whether every row has a risk at each value. One may lack a cell that only this value makes it need."""
        nodes = map(parse, self._uses.get(name, ()))
        if not any(calls(node, "interaction") or depends_on_values(node) for node in nodes):
            return True
        return all(self._is_defined_at(name, np.full(self.frame.size, value)) for value in values)

    def average_change(self, name: str, to: Array, start: Array) -> Estimate:
        """The mean change in risk when each row's predictor moves from `start` to `to`."""
        after = self._counterfactual(name, to)
        before = self._counterfactual(name, start)
        weights = self.weights * np.isfinite(after.eta + before.eta)
        if not weights.any():
            return Estimate()
        value = 0.0
        # The gradient is that of the observed columns, plus that of the changes in the predictor's own.
        slope_of_rows = np.zeros(len(weights))
        through_changes = np.zeros(len(after.columns))
        for sign, side in ((1, after), (-1, before)):
            shares = sign * weights / weights.sum()
            eta = np.where(weights > 0, side.eta, 0)
            value += shares @ self.regression.risk_at(eta)
            slopes = shares * self.regression.slope_at(eta)
            slope_of_rows += slopes
            through_changes[side.columns] += np.nan_to_num(side.change, posinf=0, neginf=0) @ slopes
        observed_x, _ = self._observed
        return Estimate.wald(value, float(self._error(through_changes + observed_x @ slope_of_rows)), self._df)

    def average_slope(self, name: str, step: float) -> tuple[Estimate, bool]:
        """The mean derivative times `step`, and True; or, where the risk is not smooth, the change over one step."""
        values = self.frame[name].values
        _, spread = mean_and_sd(*self.recorded(name))
        nudge = 1e-5 * spread
        has_levels = any(self.regression.design.variables[text].levels for text in self._uses.get(name, ()))
        if has_levels or not all(self._is_defined_at(name, near) for near in (values - nudge, values + nudge)):
            return self.average_change(name, values + step, values), False
        change = self.average_change(name, values + nudge, values - nudge)
        scale = step / (2 * nudge)
        return Estimate(change.value * scale, change.low * scale, change.high * scale), True

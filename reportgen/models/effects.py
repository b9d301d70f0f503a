"""What a model's risk does when one predictor changes, with delta-method intervals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.functions import RECODING
from reportgen.formula.gaps import depends_on_values
from reportgen.formula.syntax import calls, names, parse
from reportgen.frame import Frame
from reportgen.models.inference import Inference
from reportgen.models.profiles import recorded, varied
from reportgen.models.regression import Regression
from reportgen.stats.tails import Estimate, critical_value
from reportgen.stats.weighted import mean_and_sd, tally


def linear_predictor(regression: Regression, frame: Frame) -> tuple[Array, Array]:
    """The model matrix of some rows, and their linear predictor."""
    design = regression.design
    x = design.matrix(frame)
    offset = design.offset(frame)
    eta = regression.coefficients @ x + (0 if offset is None else offset)
    for text in (text for text, variable in design.variables.items() if variable.levels):
        eta[design.value(text, frame).missing] = np.nan  # such as beyond the breaks of cut()
    return x, eta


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
        design, found = self.regression.design, {}
        for name in values:
            terms, own = self._terms(name)
            part = design.only(terms)
            x = part.matrix(varied(base.only(part.inputs), name, values[name]))[design.intercept :]
            found[name] = float(np.ptp(np.nan_to_num(self.regression.coefficients[own] @ x)))
        return found

    def _terms(self, name: str) -> tuple[list[int], Array]:
        """The terms that a predictor is in, and their columns."""
        design, used = self.regression.design, set(self._uses.get(name, ()))
        terms = [i for i, term in enumerate(design.terms) if not used.isdisjoint(term.variables)]
        return terms, np.logical_or.reduce(
            [np.zeros(len(design.columns), dtype=bool), *(design.masks[i] for i in terms)]
        )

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

    def _counterfactual(self, name: str, values: Array) -> tuple[Array, Array, Array]:
        """With the predictor at `values`: its own columns, their change, and the linear predictor."""
        design, (x, eta) = self.regression.design, self._observed
        terms, own = self._terms(name)
        part = design.only(terms)
        frame = varied(self.frame.only(part.inputs), name, values)
        change = part.matrix(frame)[design.intercept :] - x[own]
        eta = eta + self.regression.coefficients[own] @ change
        if (offset := design.offset(frame)) is not None:
            eta += offset - design.offset(self.frame)
        for text in (text for text, variable in part.variables.items() if variable.levels):
            eta[part.value(text, frame).missing] = np.nan
        return own, change, eta

    def covers_all_rows(self, name: str, *values: float) -> bool:
        """Whether every row has a risk at each value. One may lack a cell that only this value makes it need."""
        nodes = map(parse, self._uses.get(name, ()))
        if not any(calls(node, "interaction") or depends_on_values(node) for node in nodes):
            return True
        settings = (np.full(self.frame.size, value) for value in values)
        return all(np.isfinite(self._counterfactual(name, setting)[2]).all() for setting in settings)

    def average_change(self, name: str, to: Array, start: Array) -> Estimate:
        """The mean change in risk when each row's predictor moves from `start` to `to`."""
        (own, *after), (_, *before) = self._counterfactual(name, to), self._counterfactual(name, start)
        weights = self.weights * np.isfinite(after[1] + before[1])
        if not weights.any():
            return Estimate()
        value, gradient, shares = 0.0, np.zeros(len(own)), np.zeros(len(weights))
        for sign, (change, eta) in ((1, after), (-1, before)):
            share, eta = sign * weights / weights.sum(), np.where(weights > 0, eta, 0)
            value += share @ self.regression.risk_at(eta)
            share = share * self.regression.slope_at(eta)
            shares += share
            gradient[own] += np.nan_to_num(change, posinf=0, neginf=0) @ share
        return Estimate.wald(value, float(self._error(gradient + self._observed[0] @ shares)), self._df)

    def average_slope(self, name: str, step: float) -> tuple[Estimate, bool]:
        """The mean derivative times `step`, and True; or, where the risk is not smooth, the change over one step."""
        values = self.frame[name].values
        small = 1e-5 * mean_and_sd(*self.recorded(name))[1]
        smooth = not any(self.regression.design.variables[text].levels for text in self._uses.get(name, ()))
        if (
            smooth
            and np.isfinite(
                self._counterfactual(name, values - small)[2] + self._counterfactual(name, values + small)[2]
            ).all()
        ):
            change, scale = self.average_change(name, values + small, values - small), step / (2 * small)
            return Estimate(change.value * scale, change.low * scale, change.high * scale), True
        return self.average_change(name, values + step, values), False

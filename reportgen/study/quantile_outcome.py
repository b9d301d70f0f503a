"""An outcome that is a measurement at or below its conditional quantile."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.arrays import Array
from reportgen.errors import RefusedError
from reportgen.formula import design as designs
from reportgen.formula.design import Design
from reportgen.formula.evaluate import evaluate, require_defined
from reportgen.formula.scope import Scope, numbers
from reportgen.formula.syntax import names, parse, show
from reportgen.formula.terms import Formula
from reportgen.frame import Frame, match
from reportgen.models.patterns import merge_identical
from reportgen.models.regression import Regression
from reportgen.sampling.design import Sampling
from reportgen.stats.likelihood import Likelihood
from reportgen.stats.links import LINKS
from reportgen.stats.quantile_regression import quantile_regression
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import mean_and_sd, quantiles
from reportgen.study.options import QuantileMethod


def _strata(frame: Frame, columns: list[str]) -> tuple[Array, list[str]]:
    pattern, first = merge_identical(frame.only(columns), always=True)
    described = [frame.take(first)[name] for name in columns]
    return pattern, [" | ".join(column.text(column.values[i]) for column in described) for i in range(len(first))]


@dataclass(frozen=True)
class Limit:
    """The quantile as a function of the predictors: a regression plus a shift, or one value for each stratum."""

    response: str
    design: Design
    coefficients: tuple[float, ...]
    shift: float
    strata: dict[str, float] | None
    tolerance: float  # a value this close to the limit is on it

    def at(self, frame: Frame) -> Array:
        if self.strata is None:
            return Regression(self.design, LINKS["identity"], np.array(self.coefficients)).risks(frame) + self.shift
        pattern, labels = _strata(frame, self.design.inputs)
        limits: Array = np.append(list(self.strata.values()), np.nan)[match(labels, list(self.strata))][pattern]
        return limits

    def distance(self, frame: Frame) -> Array:
        """The measurement less its limit. NaN where training had no row like this one."""
        require_defined(node := parse(self.response), Scope(frame))
        distance: Array = numbers(evaluate(node, Scope(frame)), node) - self.at(frame)
        return distance

    def events(self, frame: Frame) -> Array:
        distance = self.distance(frame)
        return np.where(np.isnan(distance), np.nan, distance <= self.tolerance)


class QuantileModels:
    """All four ways of estimating a quantile, on one set of complete rows."""

    def __init__(self, formula: Formula, frame: Frame, sampling: Sampling) -> None:
        require_defined(formula.response, Scope(frame))
        pattern, first = merge_identical(frame.only(names(formula.response, *map(parse, formula.variables))))
        self.frame = frame.take(first)
        self.weights = np.bincount(pattern, sampling.weights)
        self.people = np.bincount(pattern, sampling.people)
        self.response = show(formula.response)
        self.values = numbers(evaluate(formula.response, Scope(self.frame)), formula.response)
        self.design = designs.learn(formula, self.frame, self.people)
        self.design.require_defined(self.frame)

    @cached_property
    def _mean(self) -> Fit:
        x, offset = self.design.matrix(self.frame), self.design.offset(self.frame)
        return Fit.of(Likelihood(x, self.values, self.weights, LINKS["identity"], offset))

    def limit(self, method: QuantileMethod, share: float) -> Limit:
        tolerance = 1e-9 * (mean_and_sd(self.values, self.weights)[1] + 1e-3 * np.abs(self.values).max())
        if method == "stratified":
            pattern, labels = _strata(self.frame, self.design.inputs)
            if len(labels) > self.weights.sum() / 3:
                raise RefusedError(
                    f"The stratified method has {len(labels):,} strata, most too small. Group the predictor."
                )
            groups = np.split(np.argsort(pattern, kind="stable"), np.cumsum(np.bincount(pattern))[:-1])
            values = (float(quantiles(self.values[rows], self.weights[rows], share)) for rows in groups)
            return Limit(self.response, self.design, (), 0, dict(zip(labels, values, strict=True)), tolerance)
        fit, shift = self._mean, 0.0
        coefficients, residuals = fit.coefficients.copy(), self.values - fit.eta
        if method == "residual":
            shift = float(quantiles(residuals, self.weights, share))
        elif method == "normal":
            shift = float(
                np.sqrt(residuals**2 @ self.weights / max(self.weights.sum() - fit.rank, 1)) * special.ndtri(share)
            )
        else:
            coefficients[fit.kept] += quantile_regression(fit.likelihood.x[fit.kept], residuals, self.weights, share)
        return Limit(self.response, self.design, tuple(coefficients.tolist()), shift, None, tolerance)

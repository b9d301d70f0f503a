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

_LEAST_PEOPLE_A_STRATUM = 3  # on average


def _strata(frame: Frame, columns: list[str]) -> tuple[Array, list[str]]:
    """Each row's stratum, and the label of each stratum."""
    stratum, first_rows = merge_identical(frame.only(columns), always=True)
    examples = frame.take(first_rows)

    def label(row: int) -> str:
        return " | ".join(examples[name].text(examples[name].values[row]) for name in columns)

    return stratum, [label(row) for row in range(examples.size)]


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
        stratum, labels = _strata(frame, self.design.inputs)
        limits = np.append(list(self.strata.values()), np.nan)  # the last is for a label that has no match
        return np.asarray(limits[match(labels, list(self.strata))][stratum])

    def distance(self, frame: Frame) -> Array:
        """The measurement less its limit. NaN where training had no row like this one."""
        node = parse(self.response)
        require_defined(node, Scope(frame))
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
        x = self.design.matrix(self.frame)
        return Fit.of(Likelihood(x, self.values, self.weights, LINKS["identity"], self.design.offset(self.frame)))

    def _quantile_among(self, rows: Array, share: float) -> float:
        # Ranks are among the people seen, however little the stratum weighs in the population.
        weights = self.weights[rows] * (self.people[rows].sum() / self.weights[rows].sum())
        return float(quantiles(self.values[rows], weights, share))

    def _by_stratum(self, share: float) -> dict[str, float]:
        stratum, labels = _strata(self.frame, self.design.inputs)
        if len(labels) > self.people.sum() / _LEAST_PEOPLE_A_STRATUM:
            raise RefusedError(
                f"The stratified method has {len(labels):,} strata, most too small. Group the predictor."
            )
        ends = np.cumsum(np.bincount(stratum))
        rows_of_each = np.split(np.argsort(stratum, kind="stable"), ends[:-1])
        return {label: self._quantile_among(rows, share) for label, rows in zip(labels, rows_of_each, strict=True)}

    def limit(self, method: QuantileMethod, share: float) -> Limit:
        _, spread = mean_and_sd(self.values, self.weights)
        tolerance = 1e-9 * (spread + 1e-3 * np.abs(self.values).max())
        if method == "stratified":
            return Limit(self.response, self.design, (), 0, self._by_stratum(share), tolerance)
        fit = self._mean
        coefficients = fit.coefficients.copy()
        residuals = self.values - fit.eta
        shift = 0.0
        if method == "residual":
            shift = float(quantiles(residuals, self.weights, share))
        elif method == "normal":
            variance = residuals**2 @ self.weights / max(self.weights.sum() - fit.rank, 1)
            shift = float(np.sqrt(variance) * special.ndtri(share))
        else:
            coefficients[fit.kept] += quantile_regression(fit.likelihood.x[fit.kept], residuals, self.weights, share)
        return Limit(self.response, self.design, tuple(coefficients.tolist()), shift, None, tolerance)

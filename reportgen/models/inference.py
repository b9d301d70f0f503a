"""A fit's errors and tests, for the way in which its rows were sampled."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.arrays import Array
from reportgen.sampling.corrections import rao_scott, wald_test
from reportgen.sampling.variability import Variability
from reportgen.stats import model_tests
from reportgen.stats.estimates import ChiSquare, ratio
from reportgen.stats.likelihood import Likelihood, Solution, cross_product
from reportgen.stats.regression import Fit
from reportgen.stats.weighted import correlation


def _whitening(gram: Array, rank: int) -> Array:
    """Rows that combine the columns into their `rank` main directions, each of length one."""
    scale = np.nan_to_num(ratio(1, np.sqrt(np.diag(gram))))
    sizes, directions = np.linalg.eigh(gram * np.outer(scale, scale))
    main = slice(len(sizes) - rank, None)
    return np.asarray((directions[:, main] / np.sqrt(np.maximum(sizes[main], 1e-14))).T * scale)


@dataclass(frozen=True)
class Inference:
    """The cells of `variability` are the rows of the fit's likelihood."""

    fit: Fit
    variability: Variability

    @property
    def df(self) -> float:
        return np.inf if self.variability.is_simple else self.variability.df

    @cached_property
    def covariance(self) -> Array:
        """Under clusters or weights it is Binder's (1983) sandwich, as in R's svyglm."""
        return self.fit.covariance() if self.variability.is_simple else self.fit.sandwich(self.variability.covariance)

    def design_effects(self, columns: Array) -> Array:
        """Of the kept coefficients among some columns."""
        columns = columns & self.fit.kept
        if self.variability.is_simple or not columns.any():
            return np.eye(columns.sum())
        within = np.ix_(columns, columns)
        assumed = self.fit.covariance()[within]
        whitening = _whitening(assumed, len(assumed))
        return np.asarray(whitening @ self.covariance[within] @ whitening.T)

    def wald_test(self, columns: Array) -> ChiSquare:
        columns = columns & self.fit.kept
        return wald_test(self.fit.coefficients[columns], self.covariance[np.ix_(columns, columns)], self.df)

    def test_of_dropping(self, columns: Array, smaller: Solution) -> ChiSquare:
        """The likelihood ratio against the fit without some columns."""
        test = model_tests.likelihood_ratio(smaller, self.fit.solution)
        if self.variability.is_simple or not test.df:
            return test
        if test.df == (columns & self.fit.kept).sum():
            return rao_scott(test, self.design_effects(columns), self.df)
        # A column that was redundant has taken the place of a dropped one.
        of_smaller = replace(self, fit=Fit(self.fit.likelihood, smaller))
        return of_smaller.corrected(test, added=self.fit.likelihood.x[self.fit.kept])

    def corrected(self, test: ChiSquare, added: Array) -> ChiSquare:
        """A likelihood ratio for adding columns to the fit, by the design effects of their scores."""
        if self.variability.is_simple or not test.df:
            return test
        likelihood = self.fit.likelihood
        information = likelihood.weights * likelihood.link.information(self.fit.eta)
        x = likelihood.x[self.fit.kept]
        own = _whitening(cross_product(x, information), len(x)) @ x
        scale = np.nan_to_num(ratio(1, np.sqrt(added**2 @ information)))[:, None]
        # What the fit's own columns leave of the added ones, and then its main directions, each of length one.
        new = scale * (added - (added * information) @ own.T @ own)
        sizes, directions = np.linalg.eigh(cross_product(new, information))
        new = (directions[:, -test.df :] / np.sqrt(np.maximum(sizes[-test.df :], 1e-300))).T @ new
        return rao_scott(test, self.variability.covariance(new, self.fit.scores), self.df)

    def tests_of_adding(self, additions: Iterable[Array]) -> list[ChiSquare]:
        """The likelihood-ratio test of each block of columns on its own."""
        return [self.corrected(test, block) for block, test in model_tests.addition_tests(self.fit, additions)]

    def link_test(self) -> ChiSquare:
        """Pregibon's (1980) test of the squared linear predictor, as a likelihood ratio."""
        own = self.fit.likelihood
        centred = self.fit.eta - self.fit.eta.mean()
        line = Fit.of(Likelihood(np.vstack([np.ones(len(centred)), centred]), own.y, own.weights, own.link))
        return replace(self, fit=line).tests_of_adding([centred[None] ** 2])[0]

    def stukel_test(self) -> ChiSquare:
        """Stukel's (1988) test of each tail of the logit link."""
        eta = self.fit.eta
        return self.tests_of_adding([np.vstack([np.maximum(eta, 0) ** 2, np.minimum(eta, 0) ** 2])])[0]

    def association_alone(self, column: int) -> float:
        """The score statistic of one column against the outcome, with no other in the model."""
        likelihood = self.fit.likelihood
        x = likelihood.x[column]
        y = likelihood.y
        weights = likelihood.weights
        if self.variability.is_simple:
            return float(correlation(x, y, weights) * np.sqrt(likelihood.total))
        products = (x - np.average(x, weights=weights)) * (y - np.average(y, weights=weights))
        total = products @ weights
        return float(ratio(total, self.variability.error(products - total / likelihood.total)))

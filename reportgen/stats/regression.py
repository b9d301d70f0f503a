"""A fitted binary regression: its status, and inference on its coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.stats import separation
from reportgen.stats.estimates import ratio
from reportgen.stats.firth import Firth
from reportgen.stats.likelihood import Conditioned, Likelihood, Solution, cross_product, inverse_within
from reportgen.stats.links import LOG_OF_CERTAINTY, LOGIT
from reportgen.stats.solver import Start, solve, solve_many
from reportgen.stats.threads import over_rows

Status = Literal["ok", "boundary", "separated", "failed"]
_MOST_SUSPECTS = 50  # each costs a fit


@dataclass(frozen=True)
class Fit:
    likelihood: Likelihood
    solution: Solution
    penalised: bool = False  # lasso or ridge: finite by construction, and without inference

    @classmethod
    def of(cls, likelihood: Likelihood, columns: Array | None = None, near: Start | None = None) -> "Fit":
        return cls(likelihood, solve(likelihood, columns, near))

    @property
    def coefficients(self) -> Array:
        return self.solution.coefficients

    @property
    def kept(self) -> Array:
        return self.solution.kept

    @property
    def rank(self) -> int:
        return int(self.kept.sum())

    @cached_property
    def eta(self) -> Array:
        eta = np.empty(len(self.likelihood.y))
        over_rows(lambda rows: np.copyto(eta[rows], self.likelihood.eta(self.coefficients, rows)), len(eta))
        return eta

    @cached_property
    def risk(self) -> Array:
        return self.likelihood.link.risk(self.eta)

    @cached_property
    def _conditioned(self) -> Conditioned:
        return self.likelihood.conditioned(self.kept)

    @cached_property
    def certain(self) -> Array:
        """Rows whose own outcome the fit predicts with near certainty."""
        return separation.certain_rows(self.likelihood, self.eta)

    @cached_property
    def diverging(self) -> Array:
        """Columns whose estimate does not exist: those that only perfectly predicted rows say anything about."""
        link = self.likelihood.link.name
        if self.penalised or isinstance(self.likelihood, Firth) or link == "identity":
            return np.zeros(len(self.kept), dtype=bool)
        if link == "logit" or (link == "log" and self.solution.converged):
            return self._known_only_from_certain_rows()
        # Separation is the data's, and the logit shows it best: other links near certainty too soon or too late.
        if link == "cauchit" or not self.solution.converged or self._known_only_from_certain_rows().any():
            return self._under_logit(self.kept).diverging
        return np.zeros(len(self.kept), dtype=bool)

    def _known_only_from_certain_rows(self) -> Array:
        return separation.known_only_from(self.certain, self.likelihood, self.kept)

    def _under_logit(self, columns: Array) -> "Fit":
        return Fit.of(replace(self.likelihood, link=LOGIT), columns)

    def separating(self, groups: Sequence[Array]) -> list[int]:
        """Of the groups of columns, a smallest set that predicts as many rows perfectly as the whole fit."""

        def n_perfect(columns: Array) -> int:
            fit = self._under_logit(columns)
            return int(fit.certain.sum()) if fit.diverging.any() else 0

        suspects = [index for index, group in enumerate(groups) if (group & self.diverging).any()]
        if not 1 < len(suspects) <= _MOST_SUSPECTS:
            return suspects
        columns = self.kept
        with_all = n_perfect(columns)
        for index in suspects[::-1]:
            if len(suspects) > 1 and n_perfect(columns & ~groups[index]) >= with_all:
                columns = columns & ~groups[index]
                suspects.remove(index)
        return suspects

    @property
    def _reaches_risk_of_one(self) -> bool:
        if self.likelihood.link.name != "log" or not np.isfinite(self.solution.deviance):
            return False
        return bool(self.eta[self.likelihood.weights > 0].max() > LOG_OF_CERTAINTY)

    @cached_property
    def status(self) -> Status:
        if self.diverging.any():
            return "separated"
        if self._reaches_risk_of_one:
            return "boundary"
        return "ok" if self.solution.converged else "failed"

    @cached_property
    def start(self) -> Start | None:
        """Where to start fitting a model like this one."""
        if self.status != "ok" or self.likelihood.link.name == "log":
            return None
        return Start(self.coefficients, self._information)

    @cached_property
    def _information(self) -> Array:
        return self.likelihood.information(self.coefficients)

    @cached_property
    def _bread(self) -> Array:
        """The inverse of the expected information, over the conditioned columns."""
        conditioned, free, transform = self._conditioned
        if conditioned is self.likelihood:
            return inverse_within(self._information, free)
        coefficients = np.linalg.solve(transform[self.kept], self.coefficients[self.kept])
        return inverse_within(conditioned.information(coefficients), free)

    def model_covariance(self) -> Array:
        """The inverse of the expected information."""
        transform = self._conditioned.transform
        covariance: Array = transform @ self._bread @ transform.T
        return covariance

    @property
    def scores(self) -> Array:
        """The derivative of one observation's log-likelihood in the linear predictor."""
        _, scores = self.likelihood.link.loss_and_score(self.eta, self.likelihood.y)
        return scores

    def sandwich(self, covariance_of_totals: Callable[[Array, Array], Array]) -> Array:
        """The covariance of the coefficients, from that of the totals of some columns times the rows' scores."""
        bread = self._conditioned.transform @ self._bread
        meat = covariance_of_totals(self._conditioned.likelihood.x, self.scores)
        covariance: Array = bread @ meat @ bread.T
        return covariance

    def covariance(self) -> Array:
        """For independent rows: from the expected information, or HC1 for least squares."""
        if self.likelihood.link.name != "identity":
            return self.model_covariance()
        total = self.likelihood.total
        plain = self.sandwich(lambda x, scores: cross_product(x, self.likelihood.weights * scores**2))
        return plain * total / max(total - self.rank, 1)

    def leverage(self) -> Array:
        """Of one unit of weight in each row."""
        x = self._conditioned.likelihood.x
        variances_of_eta = over_rows(lambda rows: ((self._bread @ x[:, rows]) * x[:, rows]).sum(axis=0), len(self.eta))
        leverage: Array = np.concatenate(variances_of_eta) * self.likelihood.link.information(self.eta)
        return leverage

    @cached_property
    def pearson(self) -> Array:
        residuals: Array = self.likelihood.y - self.risk
        if self.likelihood.link.name == "identity":
            spread = np.sqrt(ratio(self.solution.deviance, self.likelihood.total - self.rank))
            return np.asarray(ratio(residuals, spread))  # undefined for a fit without error
        return np.asarray(residuals / np.sqrt(self.risk * (1 - self.risk)))

    def without(self, groups: Sequence[Array]) -> list[Solution]:
        """The fits that leave out each group of columns in turn."""
        masks = np.array([self.kept & ~group for group in groups]).reshape(len(groups), len(self.kept))
        return solve_many(self.likelihood, masks, self.start)


def objective(likelihood: Likelihood, deviance: float) -> float:
    """Minus twice the log-likelihood, up to a constant. For least squares it is the Gaussian one, as in R's step()."""
    if likelihood.link.name == "identity":
        return float(likelihood.total * np.log(max(deviance, 1e-300) / likelihood.total))
    return deviance


def cox_snell(mean_deviance: float, mean_null_deviance: float) -> float:
    with np.errstate(over="ignore"):
        return float(-np.expm1(mean_deviance - mean_null_deviance))


def nagelkerke(mean_deviance: float, mean_null_deviance: float) -> float:
    """Cox and Snell's R² over the largest that it could be."""
    return cox_snell(mean_deviance, mean_null_deviance) / cox_snell(0, mean_null_deviance)

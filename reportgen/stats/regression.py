"""A fitted binary regression: its status, and inference on its coefficients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.stats.likelihood import Firth, Likelihood, cross_product, inverse_within
from reportgen.stats.links import LOGIT
from reportgen.stats.solver import Solution, Start, solve, solve_many
from reportgen.stats.tails import Z95, ratio
from reportgen.stats.threads import over_rows

Status = Literal["ok", "boundary", "separated", "failed"]
_CERTAIN = 1e-6
_CERTAIN_AT_ANY_WEIGHT = 1e-10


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
    def _conditioned(self) -> tuple[Likelihood, Array, Array, Array]:
        likelihood, free, transform = self.likelihood.conditioned(self.kept)
        if likelihood is self.likelihood:
            return likelihood, free, transform, self.coefficients
        return likelihood, free, transform, np.linalg.solve(transform[self.kept], self.coefficients[self.kept])

    @cached_property
    def certain(self) -> Array:
        """Rows whose own outcome the fit predicts with near certainty."""
        y, link = self.likelihood.y, self.likelihood.link
        certain: Array = (y == 0) & (self.eta < link.scale(_CERTAIN))
        if link.name != "log":
            certain |= (y == 1) & (self.eta > link.scale(1 - _CERTAIN))
        # A row that stands for many is certain only if hardly any of them is expected to go the other way.
        rows = np.flatnonzero(certain & (self.likelihood.weights > 1))
        miss = np.abs(y[rows] - link.risk(self.eta[rows]))
        certain[rows] = miss < np.maximum(_CERTAIN / self.likelihood.weights[rows], _CERTAIN_AT_ANY_WEIGHT)
        return certain

    @cached_property
    def diverging(self) -> Array:
        """Columns whose estimate does not exist: those that only perfectly predicted rows say anything about."""
        likelihood, link = self.likelihood, self.likelihood.link.name
        if self.penalised or isinstance(likelihood, Firth) or link == "identity":
            return np.zeros(len(self.kept), dtype=bool)
        if link == "logit" or (link == "log" and self.solution.converged):
            return self._known_from_certain_rows()
        # Separation is the data's, and the logit shows it best: other links near certainty too soon or too late.
        if link == "cauchit" or not self.solution.converged or self._known_from_certain_rows().any():
            return Fit.of(replace(likelihood, link=LOGIT), self.kept).diverging
        return np.zeros(len(self.kept), dtype=bool)

    def _known_from_certain_rows(self) -> Array:
        if not self.certain.any():
            return np.zeros(len(self.kept), dtype=bool)
        likelihood = self.likelihood
        if likelihood.weights.max() > 1:  # one light row is enough to hold an estimate, beside any heavy ones
            likelihood = replace(likelihood, weights=np.sign(likelihood.weights))
        other, free, transform = likelihood.conditioned(self.kept)
        within = np.ix_(free, free)
        whiten = np.linalg.inv(np.linalg.cholesky(other.gram[within]))
        rest = cross_product(other.x, other.weights * ~self.certain)[within]
        shares, directions = np.linalg.eigh(whiten @ rest @ whiten.T)
        flat = transform[:, free] @ whiten.T @ directions[:, shares < min(1e-8, 0.01 / likelihood.total)]
        loadings = np.linalg.norm(flat, axis=1) * np.sqrt(np.diag(likelihood.gram))
        diverging: Array = loadings > 1e-5 * loadings.max(initial=0)
        return diverging

    @cached_property
    def status(self) -> Status:
        if self.diverging.any():
            return "separated"
        used = self.likelihood.weights > 0
        if self.likelihood.link.name == "log" and np.isfinite(self.solution.deviance) and self.eta[used].max() > -1e-5:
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
        other, free, _, coefficients = self._conditioned
        return inverse_within(self._information if other is self.likelihood else other.information(coefficients), free)

    def model_covariance(self) -> Array:
        """The inverse of the expected information."""
        transform = self._conditioned[2]
        covariance: Array = transform @ self._bread @ transform.T
        return covariance

    @property
    def scores(self) -> Array:
        """The derivative of one observation's log-likelihood in the linear predictor."""
        return self.likelihood.link.loss_and_score(self.eta, self.likelihood.y)[1]

    def sandwich(self, covariance_of_totals: Callable[[Array, Array], Array]) -> Array:
        """The covariance of the coefficients, from that of the totals of some columns times the rows' scores."""
        other, _, transform, _ = self._conditioned
        outer = transform @ self._bread
        covariance: Array = outer @ covariance_of_totals(other.x, self.scores) @ outer.T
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
        other = self._conditioned[0]
        spread = over_rows(lambda rows: ((self._bread @ other.x[:, rows]) * other.x[:, rows]).sum(axis=0), len(other.y))
        leverage: Array = np.concatenate(spread) * other.link.information(self.eta)
        return leverage

    @cached_property
    def pearson(self) -> Array:
        residuals: Array = self.likelihood.y - self.risk
        if self.likelihood.link.name == "identity":
            spread = np.sqrt(ratio(self.solution.deviance, self.likelihood.total - self.rank))
            return np.asarray(ratio(residuals, spread))  # undefined for a fit without error
        return residuals / np.sqrt(self.risk * (1 - self.risk))  # type: ignore[no-any-return]

    def without(self, groups: Sequence[Array]) -> list[Solution]:
        """The fits that leave out each group of columns in turn."""
        masks = np.array([self.kept & ~group for group in groups]).reshape(len(groups), len(self.kept))
        return solve_many(self.likelihood, masks, self.start)

    def profile_intervals(self, errors: Array) -> Array:
        """95% limits at which the deviance, minimised over the other coefficients, rises by 3.84."""
        column = np.repeat(np.flatnonzero(self.kept), 2)
        unit = np.eye(len(self.kept), dtype=bool)[column]
        side = np.tile([-1.0, 1.0], self.rank) * errors[column]
        # Secant steps on the root of the rise in deviance, which is nearly linear in the distance.
        before, root_before, distance = np.zeros(len(side)), np.zeros(len(side)), np.full(len(side), Z95)
        base = solve_many(self.likelihood, self.kept[None], self.start)[0].deviance
        inside, outside = np.zeros(len(side)), np.full(len(side), np.inf)  # distances on either side of the limit
        open_ = np.arange(len(side))
        for _ in range(40):
            fixed = unit[open_] * (self.coefficients[column] + side * distance)[open_, None]
            fits = solve_many(self.likelihood, self.kept & ~unit[open_], self.start, fixed=fixed)
            root = np.sqrt(np.maximum([fit.deviance - base for fit in fits], 0))
            with np.errstate(divide="ignore", invalid="ignore"):
                step = (Z95 - root) * (distance - before)[open_] / (root - root_before[open_])
            here = distance[open_]
            before[open_], root_before[open_] = here, root
            inside[open_] = np.where(root < Z95, here, inside[open_])
            outside[open_] = np.where(root > Z95, here, outside[open_])
            # On a very skewed profile the secant can leave those bounds. The gap is then halved instead.
            guess = here + np.clip(step, -here / 2, 3 * here)
            trusted = (inside[open_] <= guess) & (guess <= outside[open_])
            halfway = np.minimum((inside[open_] + outside[open_]) / 2, 4 * here)
            distance[open_] = np.where(trusted, guess, halfway)
            open_ = open_[~np.isfinite(root) | (np.abs(distance[open_] - here) > 1e-7)]
            if not len(open_):
                break
        distance[open_] = np.nan
        limits = np.full((len(self.kept), 2), np.nan)
        limits[self.kept] = (self.coefficients[column] + side * distance).reshape(-1, 2)
        return limits

    def separating(self, groups: Sequence[Array]) -> list[int]:
        """Of the groups of columns, a smallest set that predicts as many rows perfectly as the whole fit."""
        logit = replace(self.likelihood, link=LOGIT)

        def perfect(columns: Array) -> int:
            fit = Fit.of(logit, columns)
            return int(fit.certain.sum()) if fit.diverging.any() else 0

        suspects = [i for i, group in enumerate(groups) if (group & self.diverging).any()]
        if not 1 < len(suspects) <= 50:
            return suspects
        columns, target = self.kept, perfect(self.kept)
        for i in suspects[::-1]:
            if len(suspects) > 1 and perfect(columns & ~groups[i]) >= target:
                columns = columns & ~groups[i]
                suspects.remove(i)
        return suspects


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

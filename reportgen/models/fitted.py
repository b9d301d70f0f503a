"""A regression that was fitted here, with what is known of its estimates."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.frame import Frame
from reportgen.models.inference import Inference
from reportgen.models.procedure import Procedure, Training
from reportgen.models.regression import Regression
from reportgen.sampling.design import Sampling
from reportgen.stats import penalised
from reportgen.stats.regression import Fit

_LEVERAGE_ROUNDING = 1e-8


@dataclass(frozen=True)
class FittedRegression:
    """`usable` marks the rows of the main sample that the model has all its values for."""

    procedure: Procedure
    training: Training
    regression: Regression
    fit: Fit
    usable: Array

    @property
    def sampling(self) -> Sampling:
        return self.procedure.sampling

    @cached_property
    def frame(self) -> Frame:
        """The rows of the likelihood: distinct patterns, with gaps filled."""
        return self.regression.filled(self.procedure.frame)

    @property
    def has_inference(self) -> bool:
        return self.fit.status == "ok" and not self.fit.penalised

    @cached_property
    def inference(self) -> Inference:
        return Inference(self.fit, self.procedure.variability)

    @property
    def lambda_(self) -> float | None:
        path = self.training.path
        return float(path.lambdas[path.chosen]) if path else None

    @cached_property
    def parameters(self) -> float:
        penalty = self.procedure.options.penalty
        if penalty == "lasso" or penalty == "ridge":
            intercept = self.regression.design.intercept
            return penalised.effective_parameters(self.fit, penalty, self.lambda_ or 0, intercept=intercept)
        return self.fit.rank

    def penalty(self, criterion: Literal["aic", "bic"]) -> float:
        """What an information criterion adds to the deviance."""
        costs = self.procedure.costs
        if self.fit.penalised:
            spent = self.parameters * costs.mean
        else:
            spent = costs.of_columns(self.regression.design)[self.fit.kept].sum()
        return float(costs.per_unit(criterion, self.sampling.n_people) * spent)

    @property
    def design_effect(self) -> float:
        """How many of its people tell as much about the coefficients as one independent person would."""
        return max(self.procedure.costs.mean, 1)

    @property
    def n_effective_rarer(self) -> float:
        """The independent events, or non-events if those are fewer, that its rows are worth."""
        n_events = self.sampling.people @ self.procedure.y
        return float(min(n_events, self.sampling.n_people - n_events) / self.design_effect)

    @cached_property
    def people(self) -> Array:
        """In each row of the likelihood."""
        return self.procedure.merge(self.sampling.people)

    @property
    def event_rate(self) -> float:
        """Among the rows as they were seen."""
        likelihood = self.fit.likelihood
        return float(likelihood.y @ likelihood.weights / likelihood.total)

    def influence(self) -> tuple[Array, Array]:
        """The leverage and Cook's distance of one person in each row. At a leverage of 1 there is no distance."""
        spread = self.procedure.spread
        weights = self.sampling.person_weights
        leverage = spread(self.fit.leverage()) * weights
        leverage[leverage > 1 - _LEVERAGE_ROUNDING] = 1
        rest = np.where(leverage < 1, 1 - leverage, np.nan)
        region = self.fit.rank * self.procedure.costs.mean  # the distance is in units of the joint confidence region
        with np.errstate(divide="ignore", invalid="ignore"):
            return leverage, spread(self.fit.pearson) ** 2 * weights * leverage / (region * rest**2)

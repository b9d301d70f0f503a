"""A regression that was fitted here, with what is known of its estimates."""

from dataclasses import dataclass
from functools import cached_property

from reportgen.arrays import Array
from reportgen.frame import Frame
from reportgen.models.predictor import Predictor
from reportgen.models.procedure import Procedure, Training
from reportgen.stats import penalised
from reportgen.stats.regression import Fit


@dataclass(frozen=True)
class FittedRegression:
    """`usable` marks the rows of the main sample that the model has all its values for."""

    procedure: Procedure
    estimated: Training
    predictor: Predictor
    fit: Fit
    usable: Array

    @cached_property
    def frame(self) -> Frame:
        """The rows of the likelihood: distinct patterns, with gaps filled."""
        return self.predictor.inputs(self.procedure.frame)

    @property
    def has_inference(self) -> bool:
        return self.fit.status == "ok" and not self.fit.penalised

    @cached_property
    def covariance(self) -> Array:
        own = self.procedure
        return self.fit.covariance(None if own.clusters is None else (own.clusters, own.pattern, own.weights))

    @property
    def lambda_(self) -> float | None:
        path = self.estimated.path
        return float(path.lambdas[path.chosen]) if path else None

    @cached_property
    def parameters(self) -> float:
        penalty = self.procedure.options.penalty
        if penalty == "lasso" or penalty == "ridge":
            return penalised.effective_parameters(self.fit, penalty, self.lambda_ or 0, self.predictor.design.intercept)
        return self.fit.rank

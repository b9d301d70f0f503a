"""What each coefficient costs in an information criterion.

It is 1 for independent people. Under clusters or weights the likelihood overstates the evidence, and a coefficient
costs its design effect (Lumley and Scott 2015).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reportgen.arrays import Array
from reportgen.formula.design import Design
from reportgen.models.inference import Inference
from reportgen.sampling.variability import Variability
from reportgen.stats.likelihood import Likelihood


def _usable(effect: float, otherwise: float) -> float:
    return float(effect) if effect > 0 else otherwise


def _effect_on_event_rate(likelihood: Likelihood, variability: Variability) -> float:
    rate = likelihood.y @ likelihood.weights / likelihood.total
    return _usable(variability.error(likelihood.y - rate) ** 2 / (likelihood.total * rate * (1 - rate)), 1)


@dataclass(frozen=True)
class ParameterCosts:
    """`mean` is over the coefficients of all terms."""

    intercept: float
    by_term: Mapping[str, float]
    mean: float

    @classmethod
    def alike(cls, cost: float, design: Design) -> "ParameterCosts":
        return cls(cost, {term.name: cost for term in design.terms}, cost)

    @classmethod
    def of_outcome(cls, likelihood: Likelihood, variability: Variability, design: Design) -> "ParameterCosts":
        """For a model without standard errors."""
        return cls.alike(_effect_on_event_rate(likelihood, variability), design)

    @classmethod
    def of_fit(cls, inference: Inference, design: Design) -> "ParameterCosts":
        # The intercept's own effect would change with the other terms, and so between the models that are compared.
        intercept = _effect_on_event_rate(inference.fit.likelihood, inference.variability)
        effects = [np.diag(inference.design_effects(mask)) for mask in design.masks]
        n_coefficients = sum(map(len, effects))
        mean = _usable(sum(map(np.sum, effects)) / max(n_coefficients, 1), intercept)
        by_term = {
            term.name: _usable(own.sum() / max(len(own), 1), mean)
            for term, own in zip(design.terms, effects, strict=True)
        }
        return cls(intercept, by_term, mean)

    def of_columns(self, design: Design) -> Array:
        terms = [column.term for column in design.columns]
        return np.array([self.intercept if term is None else self.by_term[design.terms[term].name] for term in terms])

    def per_unit(self, criterion: Literal["aic", "bic"], n_people: float) -> float:
        return 2 if criterion == "aic" else float(np.log(n_people / max(self.mean, 1)))

    def penalties(self, criterion: Literal["aic", "bic"], design: Design, n_people: float) -> Array:
        """What each column adds to the criterion."""
        return self.per_unit(criterion, n_people) * self.of_columns(design)

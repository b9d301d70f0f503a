"""A model's risks in a sample."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np

from reportgen.arrays import Array
from reportgen.evaluation.measure import Measure
from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import Tallies
from reportgen.sampling.design import Sampling
from reportgen.study.model import Model
from reportgen.study.outcomes import Outcome
from reportgen.study.sample import Sample

Role = Literal["fitted", "out_of_fold", "new"]


class EvaluationKey(TypedDict):
    model: str
    sample: str


@dataclass(frozen=True)
class Evaluation:
    """`whole` and `all_risks` include the rows that the model could not score. `sample` and `risks` do not."""

    model: Model
    whole: Sample
    all_risks: Array
    role: Role

    @cached_property
    def sample(self) -> Sample:
        return self.whole.take(~np.isnan(self.all_risks))

    @cached_property
    def risks(self) -> Array:
        return self.all_risks if self.sample is self.whole else self.all_risks[~np.isnan(self.all_risks)]

    @property
    def outcome(self) -> Outcome:
        assert self.sample.outcome is not None
        return self.sample.outcome

    @property
    def y(self) -> Array:
        return self.outcome.y

    @property
    def sampling(self) -> Sampling:
        return self.sample.sampling

    @cached_property
    def scored(self) -> Scored:
        return self.outcome.score(self.risks, self.sampling)

    def scored_among(self, rows: Array) -> Scored:
        """Of a part of `sample`."""
        return self.outcome.take(rows).score(self.risks[rows], self.sampling.take(rows))

    def tallies(self, group: Array, n_groups: int) -> Tallies:
        return Tallies.of(group, n_groups, self.y, self.sampling)

    @property
    def key(self) -> EvaluationKey:
        return {"model": self.model.name, "sample": self.whole.name}

    @property
    def has_risks(self) -> bool:
        return self.model.gives_risks

    @property
    def measures(self) -> list[Measure]:
        return [measure for measure in self.outcome.measures if self.has_risks or not measure.needs_risks]

    @property
    def parameters(self) -> float | None:
        """What the model spent on these rows, if it was fitted on them."""
        return self.model.fitted.parameters if self.model.fitted and self.role == "fitted" else None

    def on(self, rows: Array) -> "Evaluation":
        """The same on some rows of `whole`."""
        if np.array_equal(rows, ~np.isnan(self.all_risks)):
            return self
        return replace(self, whole=self.whole.take(rows), all_risks=self.all_risks[rows])

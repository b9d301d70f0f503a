"""What a measure of performance is, and the one way in which it gets its interval."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.evaluation.scored import Scored
from reportgen.evaluation.tallies import ByOutcome
from reportgen.stats.estimates import Estimate


@dataclass(frozen=True)
class Scale:
    """That on which an estimate is nearly normal. `slope` is the derivative of `to`."""

    to: Callable[[float], float]
    back: Callable[[float], float]
    slope: Callable[[float], float]


LINEAR = Scale(to=float, back=float, slope=lambda _: 1)
LOG = Scale(to=np.log, back=np.exp, slope=lambda value: 1 / value)


@dataclass(frozen=True, kw_only=True)
class Measure:
    """`value` is NaN where the measure is undefined. `influence` is given the value too, and returns its derivative in
    the weight of the events, and of the non-events, at each risk. Without one, the measure has no interval.
    """

    name: str
    title: str
    plain: str  # for a reader who is no statistician
    style: str = "f3"
    value: Callable[[Scored], float]
    influence: Callable[[Scored, float], ByOutcome] | None = None
    scale: Scale = LINEAR
    bounds: tuple[float, float] = (-np.inf, np.inf)
    needs_risks: bool = True  # or else a score that only ranks will do
    as_seen: bool = False  # whether it takes undersampled rows as they are, and not weighted to their population
    contrasts_outcomes: bool = True  # whether it sets events against non-events, and is not an overall level
    # Where the field has an error of its own for independent people, validators check against that.
    textbook_error: Callable[[Scored, float], float] | None = None
    # For a measure that is not nearly normal on any scale. It is given the value and the error, and may decline.
    special_interval: Callable[[Scored, float, float], Estimate | None] | None = None
    # For an interval that does not hold as it is on the rows that the risks were learnt from, in or out of fold.
    on_training_rows: Callable[[Scored, Estimate], Estimate] | None = None

    def _view(self, scored: Scored) -> Scored:
        return scored if self.as_seen else scored.population

    def of(self, scored: Scored) -> float:
        return self.value(self._view(scored))

    def error(self, scored: Scored, value: float) -> float:
        view = self._view(scored)
        if self.influence is None or not np.isfinite(value):
            return np.nan
        if self.contrasts_outcomes and scored.has_outcome_in_one_cluster:
            return np.nan
        if self.textbook_error and scored.sampling.is_simple:
            return self.textbook_error(view, value)
        with np.errstate(over="ignore", invalid="ignore"):  # the log link can give a new row any risk at all
            return view.error(self.influence(view, value))

    def interval(self, value: float, error: float, df: float) -> Estimate:
        if not error > 0:
            return Estimate(value)
        with np.errstate(invalid="ignore"):  # the identity link can expect a negative number of events
            centre = self.scale.to(value)
        scaled = Estimate.wald(centre, error * self.scale.slope(value), df)
        return self._bounded(Estimate(value, self.scale.back(scaled.low), self.scale.back(scaled.high)))

    def _bounded(self, estimate: Estimate) -> Estimate:
        """Risks outside 0 to 1 can put the value itself beyond the bounds, which then say nothing."""
        lowest, highest = self.bounds
        return estimate.within(lowest, highest) if lowest <= estimate.value <= highest else estimate

    def estimate(self, scored: Scored) -> Estimate:
        value = self.of(scored)
        if self.influence is None or not np.isfinite(value):
            return Estimate(value)
        error = self.error(scored, value)
        special = self.special_interval and self.special_interval(self._view(scored), value, error)
        return self._bounded(special) if special else self.interval(value, error, scored.df)

    def over_repeats(self, repeats: Sequence[Scored], *, are_training_rows: bool = False) -> Estimate:
        """The mean estimate and limits over the repeats of cross-validation."""
        estimates = [self.estimate(scored) for scored in repeats]
        if are_training_rows and self.on_training_rows:
            estimates = [self._bounded(each) for each in map(self.on_training_rows, repeats, estimates)]
        return Estimate(*np.mean([(each.value, each.low, each.high) for each in estimates], axis=0))

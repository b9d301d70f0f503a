"""An acceptance criterion, as the spec states it."""

import math
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from reportgen.errors import suggest
from reportgen.options import Options
from reportgen.results.metrics import METRICS, Pick
from reportgen.results.rules import Status

BOUNDS = ("min", "max", "warn_min", "warn_max")


def _is_within(value: float, low: float | None, high: float | None) -> bool:
    return (-math.inf if low is None else low) <= value <= (math.inf if high is None else high)


class Criterion(Options):
    metric: Annotated[str, Field(json_schema_extra={"enum": list(METRICS)})]
    """The measure to bound."""
    min: float | None = None
    """Below this, the criterion fails."""
    max: float | None = None
    """Above this, the criterion fails."""
    warn_min: float | None = None
    """Below this, it warns."""
    warn_max: float | None = None
    """Above this, it warns."""
    model: str = "primary"
    """The model that is judged."""
    sample: str | None = None
    """Default: every sample that the model was not fitted on, except a stability reference, and `main` only where there
    is none.
    """
    g: int | None = None
    """For the Hosmer-Lemeshow test. Default: the declared G."""
    variable: str | None = None
    """For `psi`. Default: the risk and every predictor. `(risk)` is the risk alone."""
    grade: str | None = None
    """For the grade tests. Default: every grade, and `(all)`, which is the whole portfolio."""

    @field_validator("metric")
    @classmethod
    def _known(cls, metric: str) -> str:
        if metric not in METRICS:
            raise ValueError(f"There is no measure '{metric}'. {suggest(metric, METRICS)}")
        return metric

    @model_validator(mode="after")
    def _can_be_met(self) -> Self:
        bounds = [bound for bound in (self.min, self.warn_min, self.warn_max, self.max) if bound is not None]
        if not bounds:
            raise ValueError("Give min or max.")
        if bounds != sorted(bounds):
            raise ValueError("The bounds must rise in the order min, warn_min, warn_max, max.")
        picked_by = METRICS[self.metric].picked_by
        for key in self._picks():
            if picked_by is None or picked_by.name != key:
                raise ValueError(f"'{key}' does not apply to {self.metric}.")
        return self

    def _picks(self) -> dict[str, Pick]:
        picks = {"g": self.g, "variable": self.variable, "grade": self.grade}
        return {key: pick for key, pick in picks.items() if pick is not None}

    @property
    def pick(self) -> Pick:
        """The one variable, grade or G that it names."""
        return next(iter(self._picks().values()), None)

    @property
    def bounds(self) -> list[float]:
        return [bound for bound in (self.min, self.max, self.warn_min, self.warn_max) if bound is not None]

    def status(self, value: float) -> Status:
        if not _is_within(value, self.min, self.max):
            return "fail"
        return "pass" if _is_within(value, self.warn_min, self.warn_max) else "warn"

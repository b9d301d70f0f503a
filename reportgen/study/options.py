"""The parts of the spec that say what is studied: the outcome, the models and the samples."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from reportgen import limits
from reportgen.data.options import DataOptions, Expression, FormulaText, Source
from reportgen.models.options import ModelOptions
from reportgen.options import OneOrMore, Options, Scalar, Share

MAIN, PRIMARY = "main", "primary"
CROSS_VALIDATED, OPTIMISM_CORRECTED = "cross_validated", "optimism_corrected"
QuantileMethod = Literal["residual", "normal", "stratified", "quantile_regression"]


class BelowQuantile(Options):
    formula: FormulaText
    """The measurement, and what its quantile depends on."""
    quantile: Share = 0.1
    """A value at or below this quantile is an event."""
    method: QuantileMethod = "residual"
    """How the quantile is estimated."""


class OutcomeOptions(Options):
    column: str | None = None
    """Default: the left side of the formula."""
    event: Scalar | None = None
    """The value that counts as the event. It is inferred only for 0/1, true/false and yes/no."""
    below_quantile: BelowQuantile | None = None
    """Make the outcome from a measurement."""


class SampleOptions(Source):
    """Rows of the main data (`where`, `fraction`), or another source with the reading keys of `data`."""

    where: Expression | None = None
    """The rows for which this is true."""
    fraction: Share | None = None
    """A random share of the analysed rows, stratified by outcome."""
    filter: Expression | None = None
    """For another source, in place of `data.filter`."""
    population_rate: Share | Literal["observed"] | None = None
    """For another source, its population's event rate. Needed where `data.population_rate` is set."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.fraction is not None) == bool(self.where or self.has_source):
            raise ValueError("A sample needs either fraction, or else where, path or both.")
        if not self.has_source and (stray := sorted(self.model_fields_set - {"where", "fraction"})):
            raise ValueError(f"'{stray[0]}' applies only to a sample from another source.")
        return self


class CrossValidationOptions(Options):
    folds: Annotated[int, Field(ge=2, le=limits.FOLDS)] = 10
    """Folds are stratified by outcome, and the same for every model."""
    repeats: Annotated[int, Field(ge=1, le=limits.REPEATS)] | None = None
    """Measures are averaged over the repeats, while tests and figures use the first. Default: 1 from 500 events and
    non-events, and up to 10 in smaller samples.
    """
    fold_column: str | None = None
    """A column that gives each row's fold."""
    models: Annotated[list[str], OneOrMore] | None = None
    """Default: every fitted model."""

    @model_validator(mode="after")
    def _given_folds_stand_alone(self) -> Self:
        if self.fold_column and self.model_fields_set & {"folds", "repeats"}:
            raise ValueError("'fold_column' cannot be combined with 'folds' or 'repeats'.")
        return self


class StudyOptions(Options):
    profile: Literal["standard", "credit", "clinical", "custom"] = "standard"
    """The sections to start from."""
    seed: Annotated[int, Field(ge=0)] = 1
    """Fixes every random split."""
    data: DataOptions = Field(default_factory=DataOptions)
    """The data, or only its path."""
    outcome: OutcomeOptions = Field(default_factory=OutcomeOptions)
    """What counts as the event."""
    model: ModelOptions
    """The model under validation, called `primary` in the results."""
    challengers: dict[str, ModelOptions] = Field(default_factory=dict)
    """More models by name, each with the keys of `model`."""
    samples: dict[str, SampleOptions] = Field(default_factory=dict)
    """Rows that no model is fitted on, by name. The remaining rows are the sample `main`."""

    @field_validator("data", mode="before")
    @classmethod
    def _only_a_path(cls, value: Any) -> Any:
        return {"path": value} if isinstance(value, str) else value

    @field_validator("challengers", "samples")
    @classmethod
    def _not_reserved(cls, named: dict[str, Any]) -> dict[str, Any]:
        if reserved := sorted({MAIN, PRIMARY, CROSS_VALIDATED, OPTIMISM_CORRECTED, ""} & set(named)):
            raise ValueError(f"The name '{reserved[0]}' is reserved. Choose another.")
        return named

    @property
    def models(self) -> dict[str, ModelOptions]:
        return {PRIMARY: self.model, **self.challengers}


def sample_key(name: str) -> tuple[str, ...]:
    return ("data",) if name == MAIN else ("samples", name)


def model_key(name: str) -> tuple[str, ...]:
    return ("model",) if name == PRIMARY else ("challengers", name)

"""The schema of model.json. Its keys are written in the order in which they stand here."""

import json
from dataclasses import dataclass, field
from functools import cache
from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, with_config

from reportgen.stored import migrations

T = TypeVar("T")
Scalar = bool | int | float | str
State = dict[str, Any]  # what a call such as ns(age, df = 3) learnt, by the call's text
# For a key that is written only where it has a value, as in `name: IfKnown[float] = None`.
IfKnown = Annotated[T | None, Field(exclude_if=lambda value: value is None)]


@dataclass(kw_only=True)
class Term:
    variables: tuple[str, ...]
    all_levels: tuple[str, ...] = ()


@dataclass(kw_only=True)
class Variable:
    levels: tuple[str, ...] | None = None
    width: int = 1


@dataclass(kw_only=True)
class Design:
    intercept: bool
    terms: tuple[Term, ...]
    offsets: tuple[str, ...]
    variables: dict[str, Variable]
    state: State


@dataclass(kw_only=True)
class Categorical:
    reference: Scalar | None = None
    levels: list[Scalar] | None = None
    keep_case: bool = False


@dataclass(kw_only=True)
class Columns:
    derive: dict[str, str] = field(default_factory=dict)
    categorical: dict[str, Categorical] = field(default_factory=dict)
    numeric: list[str] = field(default_factory=list)
    missing_values: dict[str, list[Scalar]] = field(default_factory=dict)


@dataclass(kw_only=True)
class Coding:
    event: str
    other: str | None
    meaning: int | None = None


@dataclass(kw_only=True)
class Limit:
    response: str
    design: Design
    coefficients: tuple[float, ...]
    shift: float
    strata: dict[str, float] | None
    tolerance: float


@dataclass(kw_only=True)
class Outcome:
    expression: str
    coding: Coding | None = None
    limit: Limit | None = None


@dataclass(kw_only=True)
class Bins:
    edges: tuple[float, ...] | None = None
    values: tuple[float, ...] | None = None
    levels: tuple[str, ...] | None = None
    peaks: tuple[float, ...]


@dataclass(kw_only=True)
class DesignEffect:
    mean: Annotated[float, Field(gt=0)]
    evenness: Annotated[float, Field(ge=0, le=1)]


@dataclass(kw_only=True)
class Distribution:
    bins: Bins
    counts: tuple[float, ...]
    mean_weights: IfKnown[tuple[Annotated[float, Field(gt=0)], ...]] = None
    design_effect: IfKnown[DesignEffect] = None

    def __post_init__(self) -> None:
        if self.mean_weights is not None and len(self.mean_weights) != len(self.counts):
            raise ValueError("there must be a mean weight for each count")


@dataclass(kw_only=True)
class Baseline:
    rows: float
    sampled_by: IfKnown[dict[str, str]] = None
    events: IfKnown[float] = None
    event_rate: float | None
    auc: float | None
    cross_validated_auc: float | None
    counts_gaps: bool
    distributions: dict[str, Distribution]


@with_config(ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True))
@dataclass(kw_only=True)
class ModelFile:
    format: Literal[2] = 2
    status: str = "ok"
    formula: str | None = None
    link: Literal["logit", "probit", "cloglog", "loglog", "cauchit", "log", "identity"] | None = None
    coefficients: dict[str, float] = field(default_factory=dict)
    odds_factor: float = 1
    design: Design | None = None
    imputed: dict[str, float | str] = field(default_factory=dict)
    columns: Columns = field(default_factory=Columns)
    dates: list[str] | None
    derived_state: State = field(default_factory=dict)
    column_states: dict[str, State]
    labels: dict[str, str] = field(default_factory=dict)
    outcome: Outcome
    baseline: Baseline | None = None


@cache
def _adapter() -> TypeAdapter[ModelFile]:
    """Built at first use, which keeps it out of the start-up."""
    return TypeAdapter(ModelFile)


def from_content(content: Any, name: str) -> ModelFile:
    """From the parsed JSON of any format so far."""
    return _adapter().validate_python(migrations.upgraded(content, migrations.OF_MODELS, name))


def to_content(file: ModelFile) -> migrations.Content:
    content: migrations.Content = _adapter().dump_python(file, mode="json")
    return content


def to_text(content: migrations.Content) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"

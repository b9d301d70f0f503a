"""The tables on the data."""

import math
from typing import TypedDict

from reportgen.results.table import Count, FromCount, Key, Row, Value, optional
from reportgen.results.tables.shapes import Tally


class LearntByColumn(TypedDict):
    """What a call in a derived column took from the data, such as the breaks of cut(). A date is text."""

    term: str
    values: list[float] | list[str]


class Variable(Row, table="variables"):
    """A column that the spec uses."""

    name: Key[str]
    label: Value[str]
    levels: Value[dict[str, str]]
    kind: Value[str]
    zero_one: Value[list[str] | None]
    derived: Value[str | None]
    learnt: Value[list[LearntByColumn] | None] = optional(None)
    saved_by: Value[str | None] = optional(None)


class OutcomeDefinition(Row, table="outcome"):
    """The outcome, and how the rows were sampled."""

    name: Key[str]
    label: Value[str]
    event: Value[str | None]
    other: Value[str | None]
    weights: Value[str | None]
    cluster: Value[str | None]
    sampling_weights: Value[str | None] = optional(None)
    strata: Value[str | None] = optional(None)
    population_rate: Value[float | None]
    counts: Value[list[str] | None] = optional(None)


class DataSource(Row, table="sources"):
    """A file or a query."""

    sample: Key[str]
    name: Value[str]
    sha256: Value[str]
    read_as: Value[str]


class ReadingNote(Row, table="reading"):
    """Something that was done to a column as it was read."""

    sample: Key[str]
    variable: Key[str]
    kind: Key[str]
    detail: Value[str]
    rows: Count


class FlowStep(Row, table="flow"):
    """A sample's source, a reason for which rows left it, or what was analysed."""

    sample: Key[str]
    reason: Key[str]
    subject: Key[str]
    records: Count
    rows: Count


class SampleCounts(Tally, table="samples"):
    """A sample."""

    sample: Key[str]
    rate: FromCount
    population_rate: Value[float]


class SamplingDesign(Row, table="sampling"):
    """A sample with clusters, strata or sampling weights.

    `effective_rows` independent people would give its event rate as precisely, and `df` is that of its errors.
    """

    sample: Key[str]
    weighted: Value[bool]
    clusters: Value[int | None]
    strata: Value[int | None]
    df: Value[int]
    effective_rows: Value[float]


class Loss(Tally, table="losses"):
    """The rows that left a sample for a gap or an unseen level."""

    sample: Key[str]
    with_outcome: Count


class Imputation(Row, table="imputed"):
    """A column whose gaps were filled."""

    variable: Key[str]
    x: Value[float | str]
    missing: Count


class Descriptive(Tally, table="descriptives"):
    """A number, or one level of a category, by outcome."""

    variable: Key[str]
    kind: Value[str]
    level: Key[str | None]
    of_events: Value[float]
    of_others: Value[float]
    sd_events: Value[float] = optional(math.nan)
    sd_others: Value[float] = optional(math.nan)
    difference: Value[float]


class MissingValues(Row, table="missing_values"):
    """A predictor's gaps among the eligible rows."""

    variable: Key[str]
    missing: Count
    share: FromCount

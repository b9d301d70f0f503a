"""The `data` part of the spec."""

import codecs
import zoneinfo
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from reportgen.errors import RefusedError
from reportgen.formula import evaluate, syntax, terms
from reportgen.options import OneOrMore, Options, Scalar, Share


def _expression(text: str) -> str:
    try:
        evaluate.check(syntax.parse(text))
    except RefusedError as refusal:
        raise ValueError(str(refusal)) from None
    return text


def _formula(text: str) -> str:
    try:
        terms.sides(text)
    except RefusedError as refusal:
        raise ValueError(str(refusal)) from None
    return text


def _by_name(value: Any) -> Any:
    """`[region, grade]` is short for `{region: {}, grade: {}}`."""
    value = [value] if isinstance(value, str) else value
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return {name: {} for name in value}
    return {k: {} if v is None or v is True else v for k, v in value.items()} if isinstance(value, dict) else value


Expression = Annotated[str, AfterValidator(_expression)]
FormulaText = Annotated[str, AfterValidator(_formula)]


class Categorical(Options):
    reference: Scalar | None = None
    """The level that the others are compared with. Default: the first."""
    levels: list[Scalar] | None = None
    """All levels, in order. Any other value is refused, and a listed one is never taken for missing."""
    keep_case: bool = False
    """Keep apart levels that differ only in letter case or padding."""


class Source(Options):
    """Where a table comes from, and how to read it."""

    path: str | None = None
    """A file, a folder of Parquet files, an http(s) URL, or an object-store URL such as `s3://bucket/key`."""
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = None
    """The data must have this checksum. A URL with one is downloaded once and cached."""
    example: Literal["randhie", "portfolio", "patients"] | None = None
    """A built-in data set, in place of a file. `portfolio` and `patients` are simulated."""
    sql: str | None = None
    """One SELECT, in place of a file. It is never committed, and is read-only where the database can enforce that."""
    connection: str | None = None
    """The SQLAlchemy URL for `sql`."""
    parameters: dict[str, Scalar] = Field(default_factory=dict)
    """Values bound to `:name` in `sql`."""
    storage_options: dict[str, Any] = Field(default_factory=dict)
    """Passed to fsspec for an object store. Never recorded."""
    timeout: Annotated[float, Field(gt=0, le=86_400)] = 300
    """Seconds to wait for a server."""
    format: Literal["text", "workbook", "parquet", "feather", "stata", "spss", "por", "sas", "xpt", "r"] | None = None
    """Default: from the file's extension."""
    encoding: str | None = None
    """Such as `cp1252`. Default: detected, or as the file states."""
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    """Default: the comma, semicolon, tab, bar or space that gives the spec's columns."""
    quoted: bool | None = None
    """False reads `"` as an ordinary character. True accepts quoted text whose lines look like rows of the table."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Default: the one that the numbers show."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """Needed where dates fit more than one order."""
    time_zone: str | None = None
    """Such as `Europe/Berlin`: the zone of times that carry none, and of a database's session. Samples inherit it."""
    columns: Annotated[list[str], Field(min_length=1)] | None = None
    """The names of all columns, in order, for a text file or a sheet without a header."""
    header_row: Annotated[int, Field(ge=1)] | None = None
    """The line or row with the column names. Default: the first that holds the spec's columns."""
    sheet: str | None = None
    """The sheet of a workbook. Default: the first visible one that holds the spec's columns."""
    object: str | None = None
    """The data frame in an R workspace. Default: the one that holds the spec's columns."""
    catalog: str | None = None
    """The `.sas7bcat` file of value labels. Default: the one beside the data with its name, or `formats.sas7bcat`."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "".encode(codecs.lookup(name or "utf-8").name)
        except LookupError:
            raise ValueError(f"'{name}' is not an encoding. Common ones are utf-8, utf-16 and cp1252.") from None
        return name

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name is not None and name not in zoneinfo.available_timezones():
            raise ValueError(f"'{name}' is not a time zone. Write it like Europe/Berlin, America/New_York or UTC.")
        return name

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(value is not None for value in (self.path, self.example, self.sql)) > 1:
            raise ValueError("Give only one of path, example and sql.")
        if (self.sql is None) != (self.connection is None):
            raise ValueError("sql and connection go together.")
        return self

    @property
    def has_source(self) -> bool:
        return bool(self.path or self.example or self.sql)


class ColumnRules(Options):
    """What the spec says about single columns. It holds for every sample."""

    derive: dict[str, Expression] = Field(default_factory=dict)
    """New columns, computed in order."""
    categorical: Annotated[
        dict[str, Categorical], BeforeValidator(_by_name, dict[str, Categorical | None] | list[str])
    ] = Field(default_factory=dict)
    """Columns to treat as categories: a list of names, or options by name."""
    numeric: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Columns to treat as numbers although they are labelled, stored as text, or have leading zeros."""
    missing_values: dict[str, Annotated[list[Scalar], OneOrMore]] = Field(default_factory=dict)
    """For each column, further values that mean missing."""


class DataOptions(ColumnRules, Source):
    filter: Expression | None = None
    """Only rows for which this is true are analysed. It is applied after `derive`."""
    impute: dict[str, Literal["median", "level"] | float] = Field(default_factory=dict)
    """Fill a column's gaps with its `median` in the training rows, with a number, or with a `level` of their own."""
    labels: dict[str, str] = Field(default_factory=dict)
    """The names that the report shows for columns."""
    level_labels: dict[str, dict[str, str]] = Field(default_factory=dict)
    """For each column, the names that the report shows for its levels."""
    weights: str | None = None
    """A column of whole-number frequencies: each row stands for that many people who were all observed. A survey's
    weights go in `sampling_weights`.
    """
    sampling_weights: str | None = None
    """A column of survey weights: how much of the population each person represents. Their scale does not matter.
    Estimates are weighted, and counts stay those of the people seen. Not with `population_rate`.
    """
    cluster: str | None = None
    """A column that groups rows which are not independent: a customer's, a patient's, a survey's primary unit. Every
    interval and test allows for it, and splits keep a cluster whole.
    """
    strata: str | None = None
    """A column of the strata within which a survey drew its clusters or its people. A cluster's label is read within
    its stratum.
    """
    keep_defaulted: bool = False
    """Under the credit profile, keep the rows whose given PD is exactly 1. Otherwise they are already in default."""
    population_rate: Share | None = None
    """The event rate in the population, where the data holds a different share of events by design."""

    @property
    def sampling_columns(self) -> dict[str, str | None]:
        """By their keys."""
        return {"sampling_weights": self.sampling_weights, "cluster": self.cluster, "strata": self.strata}

    @model_validator(mode="after")
    def _weighted_once(self) -> Self:
        if self.sampling_weights and self.sampling_weights == self.weights:
            raise ValueError(
                f"'{self.weights}' cannot be both weights and sampling_weights. Keep weights if it counts people who "
                "were observed, and sampling_weights if it says how many each represents."
            )
        if self.sampling_weights and self.population_rate:
            raise ValueError(
                "'population_rate' cannot be combined with 'sampling_weights', which already lead to the population."
            )
        if self.strata and self.strata == self.cluster:
            raise ValueError(f"'{self.strata}' cannot be both cluster and strata: a stratum holds several clusters.")
        return self

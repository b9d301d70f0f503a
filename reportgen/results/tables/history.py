"""The tables that a history adds."""

from typing import Any, Literal

from reportgen.results.table import Key, Public, Row, Value

Development = Literal["opened", "changed", "closed", "not_reassessed"]
NOT_REASSESSED: Development = "not_reassessed"


class Period(Row, table="history"):
    """A period of the history, up to this run's."""

    period: Key[str]
    verdict: Value[str]
    date: Value[str]
    headline: Value[str | None]


class TrendPoint(Row, table="history_trend"):
    """A followed measure in one period, with today's bounds.

    `pick` is the variable, grade or G that is followed. Where the `worst` is followed, `about` says which that was,
    and `subject` says so in words.
    """

    series: Value[str]
    metric: Key[str]
    model: Key[str]
    sample: Key[str]
    pick: Key[str | int | None]
    worst: Value[bool]
    min: Public[float | None]
    max: Public[float | None]
    warn_min: Public[float | None]
    warn_max: Public[float | None]
    period: Key[str]
    value: Value[float]
    low: Value[float]
    high: Value[float]
    style: Value[str]
    subject: Value[str | None]
    about: Public[str | int | None]


class FindingChange(Row, table="history_findings"):
    """A warning or a failure that this run opened, changed, closed or did not reassess."""

    change: Value[Development]
    rule: Key[str]
    model: Key[str | None]
    sample: Key[str | None]
    subject: Key[str | None]
    message: Value[str]
    status: Value[str]
    period: Value[str]


class ChangedInput(Row, table="history_inputs"):
    """A key of the spec, a checksum, a count or the version of reportgen, where it differs from the last period's."""

    subject: Key[str]
    before: Value[str]
    after: Value[str]


class ChangedCoefficient(Row, table="history_coefficients"):
    """A coefficient that differs from the last period's, or that only one of the two has."""

    name: Key[str]
    parts: Value[list[list[Any]]]
    before: Value[float | None]
    after: Value[float | None]


HISTORY_TABLES: tuple[type[Row], ...] = (Period, TrendPoint, FindingChange, ChangedInput, ChangedCoefficient)

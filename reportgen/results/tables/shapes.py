"""Columns that many tables share."""

import math

from reportgen.results.table import Count, Key, Public, Row, Value, optional


class OfEvaluation(Row):
    """About one model's risks in one sample."""

    model: Key[str]
    sample: Key[str]


class Tally(Row):
    """Some people, and how many of them had the event."""

    rows: Count
    events: Count


class Drawn(Row):
    """A mark of a chart. Where some marks of a series are withheld, the others say that it is `thinned`."""

    thinned: Value[bool] = optional(False)


class Point(Drawn):
    x: Value[float]
    y: Value[float]


class CurvePoint(OfEvaluation, Point):
    """A point of one model's curve in one sample."""


class Interval(Row):
    """The 95% limits of a row's main value."""

    low: Value[float]
    high: Value[float]


class ChiSquareTest(Row):
    statistic: Value[float]
    df: Value[int]
    p_value: Value[float]


class CloudCell(Point):
    """A cell of a scatter plot. Where its `rows` are withheld, `at_least` gives its shade."""

    rows: Count
    at_least: Public[float] = optional(math.nan)

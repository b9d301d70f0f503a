"""The tables on diagnostics of the fit."""

import math

from reportgen.results.table import Key, Public, Row, Value, optional
from reportgen.results.tables.shapes import ChiSquareTest, OfEvaluation, Tally


class ResidualBin(OfEvaluation, Tally, table="binned_residuals"):
    """A bin of fitted risk."""

    predicted: Public[float]
    residual: Value[float]
    margin: Value[float]
    variance: Value[float]
    outside: Value[bool]


class InfluentialRow(Row, table="influence"):
    """A row of the data, by its number among the file's data rows."""

    model: Key[str]
    row: Key[int]
    cooks_distance: Value[float]
    leverage: Value[float]


class InfluenceRefit(Row, table="influence_refit"):
    """The coefficient that moves most, in standard errors, when the most influential rows are left out."""

    name: Key[str]
    shift: Value[float]
    mean_leverage: Value[float]


class SpecificationTest(ChiSquareTest, table="specification_tests"):
    """A test of the link, of a term's shape or of an interaction."""

    model: Key[str]
    test: Key[str]
    kind: Value[str]
    terms: Value[list[str]]
    p_holm: Value[float] = optional(math.nan)

"""The tables on diagnostics of the fit."""

import math

from reportgen.results.table import Key, Public, Value, optional
from reportgen.results.tables.shapes import ChiSquareTest, OfEvaluation, Tally


class ResidualBin(OfEvaluation, Tally, table="binned_residuals"):
    """A bin of fitted risk."""

    predicted: Public[float]
    residual: Value[float]
    margin: Value[float]
    variance: Value[float]
    outside: Value[bool]


class SpecificationTest(ChiSquareTest, table="specification_tests"):
    """A test of the link, of a term's shape or of an interaction."""

    model: Key[str]
    test: Key[str]
    kind: Value[str]
    terms: Value[list[str]]
    p_holm: Value[float] = optional(math.nan)

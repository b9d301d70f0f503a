"""The tables on the models."""

from typing import Any

from reportgen.results.table import Key, Row, Unstored, Value, optional
from reportgen.results.tables.shapes import ChiSquareTest, Interval, OfEvaluation, Tally


class ModelDefinition(Row, table="models"):
    """A model."""

    model: Key[str]
    kind: Value[str]
    link: Value[str | None]
    formula: Value[str | None]
    written: Value[str | None]
    column: Value[str | None]
    higher: Value[str | None]
    select: Value[str | None]
    criterion: Value[str | None]
    penalty: Value[str | None]
    odds_factor: Value[float]
    offsets: Unstored[tuple[str, ...]] = optional(())


class ModelTerm(Row, table="terms"):
    """A term of a model's formula."""

    model: Key[str]
    term: Key[str]
    variables: Value[list[str]]
    used: Value[bool]


class FitSummary(Row, table="fit"):
    """A fitted model under one link."""

    model: Key[str]
    link: Key[str | None]
    status: Value[str]
    observations: Value[float]
    parameters: Value[float]
    df_residual: Value[float]
    deviance: Value[float]
    null_deviance: Value[float]
    aic: Value[float]
    bic: Value[float]
    mcfadden_r2: Value[float]
    cox_snell_r2: Value[float]
    nagelkerke_r2: Value[float]
    design_effect: Value[float] = optional(1.0)


class EvaluationCounts(OfEvaluation, Tally, table="evaluations"):
    """The rows of a sample that a model scored under one link."""

    link: Key[str | None]
    role: Value[str]
    both_outcomes: Value[bool]
    few_risks: Value[bool]
    rounded: Value[bool] = optional(False)


class MetricValue(OfEvaluation, Interval, table="metrics"):
    """A measure of a model in a sample."""

    link: Key[str | None]
    metric: Key[str]
    value: Value[float]


class BaselineSummary(Row, table="baseline"):
    """The development sample of a saved model."""

    observations: Value[float]
    events_seen: Unstored[float]
    weighted: Unstored[bool]
    rate: Value[float]
    auc: Value[float]
    cross_validated_auc: Value[float]
    counts_gaps: Value[bool]


class Coefficient(Interval, table="coefficients"):
    """A coefficient of a model under one link."""

    model: Key[str]
    link: Key[str | None]
    interval: Value[str]
    digits: Value[int]
    name: Key[str]
    estimate: Value[float]
    std_error: Value[float]
    p_value: Value[float]
    per: Value[float]
    ratio: Value[float]
    ratio_low: Value[float]
    ratio_high: Value[float]
    parts: Value[list[list[Any]]]


class PredictorTest(ChiSquareTest, table="predictors"):
    """A predictor of the primary model under one link, with Wald's test of all the terms that it is in."""

    model: Key[str]
    link: Key[str | None]
    variable: Key[str]
    typical: Value[str | None]

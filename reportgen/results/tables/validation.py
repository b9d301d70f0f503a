"""The tables on validation."""

from reportgen.results.table import Count, FromCount, Key, Row, Value
from reportgen.results.tables.shapes import ChiSquareTest, Interval, OfEvaluation

BASELINE = "baseline"  # as a reference: the development sample of a saved model


class FoldPlan(Row, table="folds"):
    """How the main sample was split for cross-validation."""

    folds: Value[int]
    repeats: Value[int]
    column: Value[str | None]


class RefitCounts(Row, table="refits"):
    """A model's folds or resamples, and how many of them went wrong in each way."""

    model: Key[str]
    kind: Key[str]
    refits: Value[int]
    separated: Value[int]
    boundary: Value[int]
    failed: Value[int]
    unseen: Count


class Optimism(Row, table="optimism"):
    """A measure that the bootstrap corrects."""

    model: Key[str]
    metric: Key[str]
    apparent: Value[float]
    optimism: Value[float]
    corrected: Value[float]
    simulation_error: Value[float]
    resamples: Value[int]


class SelectionFrequency(Row, table="selection_frequency"):
    """A candidate term, with the share of the resamples that select it."""

    model: Key[str]
    term: Key[str]
    share: Value[float]
    selected: Value[bool]


class SideBySide(OfEvaluation, table="comparison"):
    """A model's measures on the rows that all models score."""

    rows: Count
    all_rows: Value[bool]
    auc: Value[float]
    brier: Value[float]
    deviance_loss: Value[float]
    pearson_loss: Value[float]


class AucTest(OfEvaluation, Interval, table="auc_tests"):
    """A challenger's AUC less the primary model's."""

    against: Key[str]
    rows: Count
    difference: Value[float]
    p_value: Value[float]


class Shift(Row, table="stability"):
    """The risk or a predictor in one sample, against the reference."""

    sample: Key[str]
    variable: Key[str]
    reference: Value[str]
    psi: Value[float]
    p_value: Value[float]
    size: Value[str]
    driver: Value[str]


class ShiftBin(Row, table="stability_bins"):
    """A bin of a variable, with its `rows` in the sample and its `records` in the reference."""

    sample: Key[str]
    variable: Key[str]
    level: Key[str]
    kind: Value[str]
    rows: Count
    records: Count
    share: FromCount
    reference_share: Value[float]


class Recalibration(OfEvaluation, ChiSquareTest, table="recalibration"):
    """The line that would bring the risks into agreement with a sample."""

    intercept: Value[float]
    intercept_low: Value[float]
    intercept_high: Value[float]
    slope: Value[float]
    slope_low: Value[float]
    slope_high: Value[float]


class RequiredSize(Row, table="sample_size"):
    """One of Riley's criteria."""

    model: Key[str]
    test: Key[str]
    needed: Value[float]
    observations: Value[int]
    parameters: Value[int]
    events_per_parameter: Value[float]
    events_are_rarer: Value[bool]
    r2: Value[float]
    stated: Value[bool]

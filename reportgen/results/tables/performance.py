"""The tables on performance."""

import math

from reportgen.evaluation.tallies import Rate
from reportgen.results.table import Count, FromCount, Key, Public, Row, Unstored, Value, optional
from reportgen.results.tables.shapes import ChiSquareTest, CurvePoint, Drawn, Interval, OfEvaluation, Tally

ALL_GRADES = "(all)"
UNGRADED = "(no grade)"


class RankingPoint(CurvePoint):
    riskier: Unstored[tuple[int, int]]  # the events and the non-events, as people


class RocPoint(RankingPoint, table="roc_curve"):
    """A point of a ROC curve."""


class CapPoint(RankingPoint, table="cap_curve"):
    """A point of a cumulative accuracy profile."""


class Bar(OfEvaluation, Tally, Drawn):
    """A bar of a histogram, which spans several `bins` where small ones were joined."""

    from_: Value[float]
    to: Value[float]
    bins: Value[int]
    share_of_events: Value[float]
    share_of_others: Value[float]


class RiskBar(Bar, table="risk_histogram"):
    """A bar of the histogram of risks."""

    has_infinite: Value[bool] = optional(False)


class LogOddsBar(Bar, table="log_odds_histogram"):
    """A bar of the histogram of log-odds."""


class CalibrationGroup(OfEvaluation, Tally, Interval, table="calibration_groups"):
    """A group of risk."""

    group: Key[int]
    share: FromCount
    predicted: Public[float]
    observed: Value[float]
    chance_low: Value[float]
    chance_high: Value[float]


class CalibrationPoint(CurvePoint, Interval, table="calibration_curve"):
    """A point of the smooth calibration curve."""


class HosmerLemeshowTest(OfEvaluation, ChiSquareTest, table="hosmer_lemeshow"):
    """The test at one number of groups."""

    link: Key[str | None]
    g: Key[int]
    groups: Value[int]
    p_large_sample: Value[float]
    large: Value[bool]
    declared: Value[bool]
    smallest_expected: Value[float]
    largest_gap: Value[float]


class HosmerLemeshowGroup(OfEvaluation, Tally, table="hosmer_lemeshow_groups"):
    """A group of the declared test."""

    g: Key[int]
    group: Key[int]
    weighted_events: FromCount = optional(math.nan)  # what `expected` is held against under sampling weights
    expected: Value[float]
    predicted: Public[float]
    lowest: Public[float]
    highest: Public[float]


class AtThreshold(OfEvaluation, Tally):
    """The people whose risk reaches a threshold."""

    threshold: Key[float]


class Classification(AtThreshold, table="classification"):
    """A threshold."""

    missed: Count
    flagged: Value[float]
    sensitivity: Value[float]
    sensitivity_low: Value[float]
    sensitivity_high: Value[float]
    specificity: Value[float]
    specificity_low: Value[float]
    specificity_high: Value[float]
    ppv: Value[float]
    ppv_low: Value[float]
    ppv_high: Value[float]
    npv: Value[float]
    npv_low: Value[float]
    npv_high: Value[float]


class Benefit(AtThreshold):
    net_benefit: Value[float]
    treat_all: Public[float]
    better: Value[bool]


class NetBenefit(Benefit, Interval, table="net_benefit"):
    """A stated threshold."""


class DecisionPoint(Benefit, Drawn, table="decision_curve"):
    """A point of a decision curve."""


class LiftGroup(OfEvaluation, Tally, table="lift"):
    """A group of risk, from the riskiest."""

    group: Key[int]
    rate: FromCount
    lift: Value[float]
    share: FromCount
    captured: Value[float]


class InformationValue(Row, table="information_value"):
    """A predictor."""

    variable: Key[str]
    value: Value[float]


class Grade(OfEvaluation, Tally, Interval, table="grades"):
    """A grade, the rows without one, or all rows."""

    grade: Key[str]
    observed: Value[float]
    effective_rows: FromCount = optional(math.nan)  # what the tests take for `rows`, under clusters or weights
    predicted: Public[float] = optional(math.nan)
    p_jeffreys: Value[float] = optional(math.nan)
    p_binomial: Value[float] = optional(math.nan)
    rate_as_seen: Unstored[Rate]
    ranked: Value[bool]
    tested: Value[bool]
    too_low: Value[bool]
    falls: Value[bool]


class RatingScale(OfEvaluation, table="rating_scale"):
    """The scale as a whole in one sample."""

    scale: Value[bool]
    source: Value[str]
    grades: Value[int]
    correlation: Value[float]
    auc: Value[float]
    compared_auc: Value[float]
    compared_on: Value[str]
    std_error: Value[float]
    initial_auc: Value[float]
    initial_origin: Value[str | None]
    p_auc_decline: Value[float]
    variation: Value[float]
    herfindahl: Value[float]


class ScaleGrade(Row, table="scale"):
    """A grade of the scale, from the safest."""

    grade: Key[str]
    held: Value[bool]


class Migration(OfEvaluation, table="migration"):
    """A move from one grade to another."""

    previous: Key[str]
    grade: Key[str]
    move: Value[str]
    rows: Count
    share: FromCount


class MigrationBasis(OfEvaluation, table="migration_basis"):
    """Who is left out of a sample's migration, and what its shares are shares of."""

    missing: Count
    some_ungraded: Value[bool]
    undersampled: Value[bool]
    weighted: Value[bool]
    cells: Unstored[list[float]]  # the people of every move, and of those from or to no grade


class Subgroup(OfEvaluation, Tally, table="subgroups"):
    """A level of a grouping variable."""

    variable: Key[str]
    level: Key[str]
    too_small: Value[bool]
    in_one_cluster: Value[bool] = optional(False)
    auc: Value[float]
    auc_low: Value[float]
    auc_high: Value[float]
    observed_expected: Value[float] = optional(math.nan)
    observed_expected_low: Value[float] = optional(math.nan)
    observed_expected_high: Value[float] = optional(math.nan)

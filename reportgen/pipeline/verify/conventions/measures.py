"""Conventions on single measures and their intervals."""

from reportgen.evaluation.calibration import n_certain
from reportgen.formats import is_absent
from reportgen.pipeline.verify.change import Change
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.results.differences import same
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import CALIBRATION_SLOPE, OBSERVED_EXPECTED
from reportgen.results.tables.data import FlowStep
from reportgen.results.tables.models import EvaluationCounts, MetricValue
from reportgen.results.tables.performance import CalibrationPoint, Subgroup
from reportgen.results.tables.shapes import Interval
from reportgen.results.tables.validation import Recalibration
from reportgen.sections.data.source.losses import DROPPED_EVENT_RATE, DROPPED_ROWS, MISSING_OUTCOME
from reportgen.sections.validation.sample_size import SAMPLE_SIZE
from reportgen.study.options import OPTIMISM_CORRECTED

_EQUAL = 1e-9
_LAST_DIGIT_OF_A_SHARE = 0.001
# Every interval's columns end in these.
_LOW = Interval.low.stored_name
_HIGH = Interval.high.stored_name


def _is_of_metric(change: Change, *metrics: str) -> bool:
    return change.concerns(MetricValue) and change.key(MetricValue.metric) in metrics


def certain_risks(runs: Runs, change: Change) -> bool:
    in_a_measure = _is_of_metric(change, "calibration_slope", "calibration_in_the_large", "ici")
    of_log_odds = in_a_measure or change.concerns(CALIBRATION_SLOPE, CalibrationPoint, Recalibration)
    return of_log_odds and any(map(n_certain, runs.scored(change.model, change.sample)))


def no_width(_: Runs, change: Change) -> bool:
    if not (change.column.endswith((_LOW, _HIGH)) and is_absent(change.after)):
        return False
    stem = change.column.removesuffix(_LOW).removesuffix(_HIGH)
    intervals = [(row.get(stem + _LOW), row.get(stem + _HIGH)) for row in change.stored_rows]
    return any(change.before in (low, high) and same(low, high, _EQUAL) for low, high in intervals)


def one_outcome_interval(runs: Runs, change: Change) -> bool:
    of_a_sample = _is_of_metric(change, "observed_expected") and change.is_in(MetricValue.low, MetricValue.high)
    if of_a_sample or change.is_in(Subgroup.observed_expected_low, Subgroup.observed_expected_high):
        return is_absent(change.before)
    if not (change.concerns(OBSERVED_EXPECTED) and change.is_in(Finding.status)):
        return False
    evaluations = runs.fresh[EvaluationCounts].of(model=change.model, sample=change.sample)
    return bool(evaluations.without(EvaluationCounts.both_outcomes))


def new_interval(_: Runs, change: Change) -> bool:
    is_corrected = change.concerns(MetricValue) and change.sample == OPTIMISM_CORRECTED
    had_none = _is_of_metric(change, "brier", "ici") or is_corrected
    return had_none and change.is_in(MetricValue.low, MetricValue.high) and is_absent(change.before)


def share_rounded_down(_: Runs, change: Change) -> bool:
    if not (change.concerns(SAMPLE_SIZE) and change.is_in(Finding.value)):
        return False
    return isinstance(change.after, float) and same(change.before, change.after + _LAST_DIGIT_OF_A_SHARE, _EQUAL)


def outcome_apart_from_gaps(runs: Runs, change: Change) -> bool:
    return change.concerns(DROPPED_ROWS) and bool(runs.fresh.raised(MISSING_OUTCOME).of(sample=change.sample))


def unseen_among_lost(runs: Runs, change: Change) -> bool:
    unseen = runs.fresh[FlowStep].of(sample=change.sample).where(FlowStep.reason == "unseen")
    return change.concerns(DROPPED_EVENT_RATE) and bool(unseen)

"""Why a criterion has no value to judge. Each cause has its words in the block `reason` of acceptance.j2."""

from reportgen.formats import is_absent
from reportgen.results.criteria import Criterion
from reportgen.results.designs import is_one_cluster
from reportgen.results.findings import Finding
from reportgen.results.metrics import METRICS, own_link
from reportgen.results.results import Results
from reportgen.results.shared_rules import RISKS_OUTSIDE
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.models import EvaluationCounts, FitSummary
from reportgen.results.tables.performance import Grade, RatingScale
from reportgen.study.options import OPTIMISM_CORRECTED

_BY_MEASURE = {
    "calibration_slope": "no_spread",
    "ici": "no_spread",
    "calibration_in_the_large": "one_outcome_where_uncertain",
    "observed_expected": "no_event_expected",
    "deviance_loss": "impossible_outcome",
    "pearson_loss": "impossible_outcome",
    "nagelkerke": "impossible_outcome",
    "hosmer_lemeshow": "too_few_groups",
    "hosmer_lemeshow_large": "too_few_groups",
    "p_jeffreys": "empty_grade",
    "p_binomial": "empty_grade",
    "herfindahl": "too_few_grades",
    "p_auc_decline": "no_standard_error",
}
_NEEDS_BOTH_OUTCOMES = (
    *("auc", "gini", "ks", "p_auc_decline"),
    *("calibration_slope", "calibration_in_the_large", "ici", "scaled_brier", "nagelkerke"),
)
_TESTS = ("hosmer_lemeshow", "hosmer_lemeshow_large", "p_jeffreys", "p_binomial", "p_auc_decline")


def why_unassessed(criterion: Criterion, sample: str, results: Results) -> str:
    """The first cause that applies."""
    metric = criterion.metric
    model = criterion.model
    evaluation = own_link(results, EvaluationCounts, model).of(sample=sample).first()
    counts = results[SampleCounts].of(sample=sample).first()
    if own_link(results, FitSummary, model).where(FitSummary.status == "failed"):
        return "fit_failed"
    if results.crashed:
        return "crashed"
    if sample == OPTIMISM_CORRECTED:
        return "no_refit"
    if metric == "psi":
        return "no_risk_anywhere"
    if counts and is_absent(counts.events):
        return "no_outcomes"
    if evaluation is None:
        return "no_risks"
    if metric in _NEEDS_BOTH_OUTCOMES and not evaluation.both_outcomes:
        return "one_outcome"
    if METRICS[metric].table in (Grade, RatingScale) and not results[Grade].of(sample=sample):
        return "no_grades"
    if metric == "p_auc_decline" and not results[RatingScale].having(RatingScale.initial_auc):
        return "no_initial_auc"
    if metric in _TESTS and is_one_cluster(results, sample):
        return "one_cluster"
    if results.raised(RISKS_OUTSIDE).of(model=model, sample=sample).without(Finding.subject):
        return "risks_outside"
    return _BY_MEASURE.get(metric, "undefined")

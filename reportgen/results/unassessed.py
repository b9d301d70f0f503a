"""Why a criterion has no value to judge."""

from reportgen.formats import is_absent
from reportgen.results.criteria import Criterion
from reportgen.results.metrics import METRICS, own_link
from reportgen.results.results import Results
from reportgen.study.options import OPTIMISM_CORRECTED

_NEEDS_A_SPREAD = "the risks are all equal, are all 0 or 1, or separate the outcomes"
_NO_CHANCE = "an outcome occurred that the model gave no chance"
_BY_MEASURE = {
    "calibration_slope": _NEEDS_A_SPREAD,
    "ici": _NEEDS_A_SPREAD,
    "calibration_in_the_large": "the risks between 0 and 1 have only one outcome",
    "observed_expected": "the model expects no event",
    "deviance_loss": _NO_CHANCE,
    "pearson_loss": _NO_CHANCE,
    "hosmer_lemeshow": "the risks form too few groups",
    "hosmer_lemeshow_large": "the risks form too few groups",
    "p_jeffreys": "nobody there holds the grade",
    "p_binomial": "nobody there holds the grade",
    "herfindahl": "there are fewer than two grades, or nobody there holds one",
    "p_auc_decline": "the sample is too small to give the AUC an error",
}
_NEEDS_BOTH_OUTCOMES = ("auc", "gini", "ks", "p_auc_decline", "calibration_slope", "calibration_in_the_large", "ici")


def why_unassessed(criterion: Criterion, sample: str, results: Results) -> str:
    """The first cause that applies, as a clause."""
    metric, model = criterion.metric, criterion.model
    evaluation = own_link(results, "evaluations", model).first(sample=sample)
    counts = results["samples"].first(sample=sample)
    if own_link(results, "fit", model).where(status="failed"):
        return "the model could not be fitted"
    if results["sections"].where(status="failed"):
        return "a section of the report crashed"
    if sample == OPTIMISM_CORRECTED:
        return "the bootstrap gave no usable refit"
    if metric == "psi":
        return "no row has a risk"
    if counts and is_absent(counts["events"]):
        return "no row there has an outcome yet"
    if evaluation is None:
        return "the model gives no risk there"
    if metric in _NEEDS_BOTH_OUTCOMES and not evaluation["both_outcomes"]:
        return "all rows there have the same outcome"
    if METRICS[metric].section == "grades" and not results["grades"].where(sample=sample):
        return "the sample has no grades"
    if metric == "p_auc_decline" and not results["rating_scale"].having("initial_auc"):
        return "no initial AUC is given"
    if results.findings.where(rule="risks_outside", model=model, sample=sample, subject=None):
        return "some risks lie outside 0 to 1"
    return _BY_MEASURE.get(metric, "the measure is not defined for these risks")

"""The order in which a reader meets the findings."""

from reportgen.results.findings import Finding
from reportgen.results.results import Results
from reportgen.results.rules import SEVERITY
from reportgen.results.shared_rules import ACCEPTANCE, FEW_EVENTS
from reportgen.results.tables.conclusions import Review
from reportgen.study.options import PRIMARY

_ON_PERFORMANCE = ("left_out", "discrimination", "calibration", "hosmer_lemeshow", "grades", "stability")


def rank_findings(results: Results) -> None:
    """Worst first. Within a status the criteria lead, and then the primary model in the samples under review.

    There, how it performs comes before how the rows were chosen, and that before how the model was built.
    """
    under_review = results[Review].where(Review.under_review).column(Review.sample)

    def rank(finding: Finding) -> tuple[int, ...]:
        is_built_in = finding.definition is not ACCEPTANCE
        is_of_challenger = finding.model not in (None, PRIMARY)
        is_elsewhere = finding.sample not in (None, *under_review)
        is_on_performance = finding.section in _ON_PERFORMANCE or finding.definition is FEW_EVENTS
        is_on_data = finding.section == "data"
        severity = SEVERITY.index(finding.status)
        return severity, is_built_in, is_of_challenger, is_elsewhere, not is_on_performance, not is_on_data

    results.findings.sort(key=rank)

"""What went wrong in folds or resamples, counted in one way for both."""

from collections.abc import Sequence

from reportgen.results.results import Results
from reportgen.results.shared_rules import TROUBLED_REFITS
from reportgen.results.tables.validation import RefitCounts
from reportgen.study.resampling import Attempt

FOLDS = "folds"
RESAMPLES = "resamples"


def record_trouble(refits: Sequence[Attempt], results: Results, *, model: str, kind: str, section: str) -> None:
    """`kind` is FOLDS or RESAMPLES."""
    statuses = [refit.status for refit in refits]
    counts = RefitCounts(
        model=model,
        kind=kind,
        refits=len(refits),
        separated=statuses.count("separated"),
        boundary=statuses.count("boundary"),
        failed=statuses.count("failed"),
        unseen=sum(refit.unseen for refit in refits),
    )
    results.add(counts)
    if counts.separated or counts.boundary or counts.failed or counts.unseen:
        results.flag(
            TROUBLED_REFITS,
            model=model,
            subject=kind,
            section=section,
            refits=counts.refits,
            separated=counts.separated,
            boundary=counts.boundary,
            failed=counts.failed,
            unseen=counts.unseen,
        )

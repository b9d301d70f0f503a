"""What went wrong in folds or resamples, counted in one way for both."""

from reportgen.results.results import Results
from reportgen.results.shared_rules import TROUBLED_REFITS
from reportgen.study.resampling import Refit


def record_trouble(model: str, refits: list[Refit], noun: str, section: str, results: Results) -> None:
    statuses, unseen = [refit.status for refit in refits], sum(refit.unseen for refit in refits)
    counts = {status: statuses.count(status) for status in ("separated", "boundary", "failed")}
    results.add("refits", model=model, kind=noun, refits=len(refits), **counts, unseen=unseen)
    words = {
        "separated": "separated, and scored all the same",
        "boundary": "at the boundary",
        "failed": "without a maximum",
    }
    details = [f"{count} of {len(refits)} {words[status]}" for status, count in counts.items() if count]
    if unseen:
        details.append(
            "rows with a level absent from training, scored as a level that was present: "
            f"{results.formats(unseen, 'count')}"
        )
    if details:
        results.flag(TROUBLED_REFITS, model=model, subject=noun, detail="; ".join(details), section=section)

"""Which samples are judged, and which one is under review. Nothing else decides that."""

from collections.abc import Mapping, Sequence

from reportgen.formats import is_absent
from reportgen.results.criteria import Criterion
from reportgen.results.metrics import own_link
from reportgen.results.results import Results
from reportgen.results.rows import Rows
from reportgen.results.shared_rules import FEW_EVENTS
from reportgen.results.tables.conclusions import Review
from reportgen.results.tables.data import SampleCounts
from reportgen.results.tables.models import EvaluationCounts, ModelDefinition
from reportgen.results.tables.validation import Shift
from reportgen.study.options import CROSS_VALIDATED, MAIN, OPTIMISM_CORRECTED

TOO_FEW_EVENTS = 20  # under this, a sample cannot earn a pass
_INDEPENDENT_FIRST = ("new", "out_of_fold", "fitted")
_DESCRIBING_SECTIONS = ("data", "models", "stability")


def _counted_in(sample: str | None) -> str | None:
    """Measures that are corrected for optimism rest on the main sample's events."""
    return MAIN if sample == OPTIMISM_CORRECTED else sample


def _judged_by_default(evaluations: Rows[EvaluationCounts], reference: str | None) -> list[str]:
    """The most independent samples first. The fitted rows are judged only where there are no others."""
    ranked = sorted(evaluations, key=lambda row: _INDEPENDENT_FIRST.index(row.role))
    unseen = [row.sample for row in ranked if row.role != "fitted" and row.sample != reference]
    return unseen or [MAIN]


def _under_review(stated: str | None, of_criteria: Sequence[str | None], judged: list[str]) -> list[str]:
    if stated:
        return [stated]
    named = {name for name in of_criteria if name and name != OPTIMISM_CORRECTED}
    if len(named) == 1:
        return list(named)
    return [name for name in judged if name not in (MAIN, CROSS_VALIDATED)] or judged[:1]


def _count_events(row: Review, distinct: tuple[float, float] | None, results: Results) -> None:
    counts = own_link(results, EvaluationCounts).of(sample=row.sample).first()
    if counts is None or is_absent(counts.events):
        return
    by_row = counts.events, counts.rows - counts.events
    events, non_events = distinct or by_row
    rarer = min(events, non_events)
    row.too_few = rarer < TOO_FEW_EVENTS
    by_cluster = rarer < min(by_row)
    if by_cluster:
        row.distinct = round(rarer)
    results.check(
        FEW_EVENTS,
        rarer,
        sample=row.sample,
        rests_on=[counts, row],
        count=rarer,
        of_events=rarer == events,
        by_cluster=by_cluster,
    )


def settle(
    results: Results,
    stated: str | None,
    reference: str | None,
    of_criteria: Sequence[str | None],
    clustered: Mapping[str, tuple[float, float]],
) -> None:
    """Add the table `review`, whose order is that in which sections speak of the samples.

    `stated` is the spec's headline, and `reference` the named sample that stability is measured against.
    `of_criteria` holds each criterion's sample, and `clustered` the distinct events and non-events of each sample that
    has clusters.
    """
    evaluations = own_link(results, EvaluationCounts)
    judged = _judged_by_default(evaluations, reference)
    under_review = _under_review(stated, of_criteria, judged)
    evaluated = evaluations.column(EvaluationCounts.sample)
    # Cross-validation counts as a sample here only where the primary model takes part in it.
    of_the_data = results[SampleCounts].where(SampleCounts.sample != CROSS_VALIDATED).column(SampleCounts.sample)
    for name in dict.fromkeys([*under_review, *judged, *evaluated, *of_the_data]):
        row = Review(
            sample=name,
            under_review=name in under_review,
            judged=name in under_review or name in judged,
            reference=name == reference,
            too_few=False,
        )
        results.add(row)
        if row.judged or name in map(_counted_in, of_criteria):
            _count_events(row, clustered.get(name), results)


def has_too_few(sample: str, results: Results) -> bool:
    """Whether a sample has too few events, or non-events, to earn a pass."""
    return bool(results[Review].of(sample=_counted_in(sample)).where(Review.too_few))


def _only_described(results: Results) -> list[str]:
    """The reference sample, where it is there only for comparison."""
    return results[Review].where(Review.reference).without(Review.judged).column(Review.sample)


def samples_of(criterion: Criterion, results: Results) -> list[str]:
    """Where a criterion applies. A sample without a value stays in: what cannot be computed does not pass."""
    if criterion.sample:
        return [criterion.sample]
    if criterion.metric == "psi":
        return results[Shift].distinct(Shift.sample)
    skipped = _only_described(results)
    if results[ModelDefinition].of(model=criterion.model).where(ModelDefinition.kind == "fitted"):
        skipped.append(MAIN)
    if not own_link(results, EvaluationCounts, criterion.model).of(sample=CROSS_VALIDATED):
        skipped.append(CROSS_VALIDATED)
    return [row.sample for row in results[SampleCounts] if row.sample not in skipped] or [MAIN]


def only_describe_the_reference(results: Results) -> None:
    """Take out what the built-in rules say against the model in a sample that is there only for comparison."""
    described = _only_described(results)
    results.findings = results.findings.where(
        lambda finding: finding.sample not in described or finding.definition.section in _DESCRIBING_SECTIONS
    )

"""The conventions that were corrected after version 0.1.0, and the numbers that each of them can change.

Each test asks the data whether its convention applies, and not only the report, so that an altered value elsewhere
stays a plain difference. A finding is covered with the table that it is drawn from.
"""

from collections.abc import Callable, Sequence

from reportgen.pipeline.verify.change import Change, value_in
from reportgen.pipeline.verify.conventions import bins, clusters, fits, grades, judging, measures, selection
from reportgen.pipeline.verify.conventions.runs import Runs as Runs
from reportgen.results.differences import same
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import ACCEPTANCE
from reportgen.results.tables.conclusions import Acceptance, Quote, Review
from reportgen.results.tables.models import FitSummary

_COPIED = 1e-12  # the tolerance for a number that is only repeated
_FEW_EVENTS = "a sample with under 20 events or non-events can no longer earn a pass"
_SELECTION = "under clusters, selection now charges each parameter its design effect"
# The first that applies is named.
CONVENTIONS: dict[str, Callable[[Runs, Change], bool]] = {
    "a fit now converges on very uneven groups": fits.fit_converges,
    "is.na() is now true of a value that was imputed": fits.is_na_beside_impute,
    "the Brier score, the ICI and the corrected measures now have intervals": measures.new_interval,
    _SELECTION: selection.by_design_effect,
    "a lowest risk that many rows share is now a group of its own": bins.tied_floor,
    "a value that many rows hold is now a bin of its own, for PSI and information value": bins.peaks,
    "PSI and information value now count the rows with gaps or new levels": bins.all_rows,
    "a PSI that could be chance no longer raises a finding": judging.shift_by_chance,
    "a scale now includes the grades that nobody holds": grades.whole_scale,
    "a declared scale now keeps its order": grades.declared_order,
    "a saved model's deciles are now those of its development": grades.baseline_deciles,
    "a saved model's AUC is now compared with the AUC on risks": grades.baseline_auc,
    "a fall in AUC is now judged only on rows that are new to the model": grades.decline_on_new_rows,
    "shares of migration are now weighted to the population's rate": grades.weighted_migration,
    "a criterion now names the rows without a grade in words": grades.ungraded_by_name,
    "the calibration slope and curve now leave out risks of 0 or 1": measures.certain_risks,
    "an interval of no width is now withheld": measures.no_width,
    "observed over expected events now has an interval where only one outcome occurs": measures.one_outcome_interval,
    "a reference sample for stability is no longer judged": judging.reference_not_judged,
    "a warning is now a note where it could be chance or the author's criterion is met": judging.only_a_note,
    "a coefficient inside an interaction or a curve no longer has a ratio of its own": fits.ratio_within_terms,
    "an odds ratio of exactly 1 is no longer translated into risks": fits.ratio_of_one,
    "numbers that are codes are now kept whole as subgroups": bins.codes_as_subgroups,
    "a row that alone decides a coefficient now has no Cook's distance or shift": fits.full_leverage,
    "under weights, a resample's copies of one person now share a fold": fits.weighted_lambda,
    "coefficients that shared a name are now named apart": fits.shared_name,
    "the share of the sample size that is needed is now rounded down": measures.share_rounded_down,
    "rows without an outcome no longer count among those lost to gaps": measures.outcome_apart_from_gaps,
    "the event rate of lost rows now includes those with an unseen level": measures.unseen_among_lost,
    "a reversed ranking no longer meets a criterion on KS": judging.ks_backwards,
    "every interval and test now allows for clusters": clusters.intervals_and_tests,
    "a term's own p-value now allows for clusters, so it has no second one": clusters.robust_p,
    "clustered errors under the identity link now have the same factor as all others": clusters.least_squares_errors,
    "AIC, BIC, Cook's distance and the rows needed now allow for the design effect": clusters.design_effect,
    _FEW_EVENTS: judging.few_events,
}


def _repeats(change: Change, source: Change) -> bool:
    """Whether a criterion or a quoted number only repeats a value of some table."""
    pairs = [(change.before, change.after)]
    if change.is_in(Finding.status, Finding.threshold) and change.fresh_rows:
        rows = zip(change.stored_rows, change.fresh_rows, strict=False)
        pairs = [(value_in(old, Finding.value), value_in(new, Finding.value)) for old, new in rows]
    return any(same(before, source.before, _COPIED) and same(after, source.after, _COPIED) for before, after in pairs)


def explain(runs: Runs, changes: Sequence[Change]) -> list[str | None]:
    """For each change, the convention that accounts for it."""
    reasons = [next((name for name, applies in CONVENTIONS.items() if applies(runs, each)), None) for each in changes]
    explained = [(each, reason) for each, reason in zip(changes, reasons, strict=True) if reason]
    for index, change in enumerate(changes):
        if reasons[index] is None and change.concerns(Acceptance, ACCEPTANCE, Quote):
            reasons[index] = next((reason for source, reason in explained if _repeats(change, source)), None)
    return reasons


def other_models(runs: Runs) -> dict[str, str]:
    """The models to which a convention gives other terms, each with that convention."""
    return dict.fromkeys(selection.with_other_terms(runs), _SELECTION)


def _is_decisive(change: Change) -> bool:
    if change.concerns(Acceptance) and change.is_dropped:
        return any(value_in(row, Acceptance.status) != "pass" for row in change.stored_rows)
    return change.concerns(Acceptance, FitSummary) and change.is_in(Acceptance.status, FitSummary.status)


def verdict_reasons(runs: Runs, changes: Sequence[Change], reasons: Sequence[str | None]) -> list[str]:
    """The conventions that account for another verdict."""
    decisive = [reason for change, reason in zip(changes, reasons, strict=True) if reason and _is_decisive(change)]
    too_few = runs.fresh[Review].where(Review.under_review, Review.too_few)
    if too_few and (runs.stored.verdict, runs.fresh.verdict) == ("pass", "warn"):
        decisive.append(_FEW_EVENTS)
    return list(dict.fromkeys(decisive))

"""What the summary and the brief both say: the verdict, how the model performs, and what is still open."""

import math
from dataclasses import dataclass
from typing import Literal

from reportgen.document import criteria_tables
from reportgen.document.blocks import Verdict
from reportgen.document.view import View
from reportgen.formats import is_absent
from reportgen.results.findings import Finding
from reportgen.results.review import TOO_FEW_EVENTS
from reportgen.results.rows import Rows
from reportgen.results.shared_rules import (
    ACCEPTANCE,
    CALIBRATION_SLOPE,
    DISCRIMINATION,
    GRADE_UNDERESTIMATED,
    HOSMER_LEMESHOW,
    OBSERVED_EXPECTED,
    REVERSED,
)
from reportgen.results.tables.conclusions import Acceptance, Review, SectionStatus
from reportgen.results.tables.data import FlowStep
from reportgen.results.tables.models import EvaluationCounts
from reportgen.study.options import CROSS_VALIDATED, MAIN, PRIMARY

Ranking = Literal["reversed", "stated", "none", "hardly", "poor", "acceptable", "good"]
Calibration = Literal["off", "doubtful", "unremarkable"]

_ELIGIBLE = ("missing", "unseen", "analysed")
_LEAST_SHARE_ANALYSED = 0.5
_CHANCE_AUC = 0.5
_LEAST_USEFUL_AUC = 0.55
_GOOD_AUC = 0.8
_CALIBRATION_RULES = (CALIBRATION_SLOPE, OBSERVED_EXPECTED, HOSMER_LEMESHOW)
_CALIBRATION_MEASURES = {"ici"}.union(*(rule.criteria for rule in (*_CALIBRATION_RULES, GRADE_UNDERESTIMATED)))


@dataclass(frozen=True)
class Performance:
    """The primary model on the sample under review. `ranking` is "stated" where a criterion judges it instead."""

    evaluation: EvaluationCounts
    auc: float
    ranking: Ranking
    calibration: Calibration | None

    @property
    def ranks_well(self) -> bool:
        return self.ranking in ("acceptable", "good")

    @property
    def ranks_badly(self) -> bool:
        return self.ranking in ("reversed", "none", "hardly", "poor")


def judges_challengers(view: View) -> bool:
    return any(row.model != PRIMARY for row in view[Acceptance])


def _named(view: View, row: Acceptance, *, plain: bool) -> str:
    """A criterion, with its model and its sample where those are not the ones that the verdict goes on to describe."""
    is_elsewhere = view.results.headline not in (None, row.sample) and not row.is_unassessed
    return view.say(
        "criterion_named",
        measure=criteria_tables.measure_name(row.metric, plain=plain),
        challenger=None if row.model == PRIMARY else row.model,
        sample=row.sample if is_elsewhere else None,
    )


def _on_criteria(view: View, worst: Rows[Acceptance], *, plain: bool) -> list[str]:
    def names(rows: Rows[Acceptance]) -> list[str]:
        return [_named(view, row, plain=plain) for row in rows.without(Acceptance.too_few)]

    missed = worst.where(Acceptance.status == "fail").without(lambda row: row.is_unassessed)
    unassessed = worst.where(lambda row: row.is_unassessed)
    warned = worst.where(Acceptance.status == "warn")
    shared = {"total": len(worst), "on_challengers": judges_challengers(view)}
    sentences = []
    if missed:
        sentences.append(view.say("missed", names=names(missed), **shared))
    if unassessed:
        sample = unassessed[0].sample if len(unassessed) == 1 else None
        reasons = unassessed.distinct(Acceptance.reason)
        sentences.append(view.say("unassessed", names=names(unassessed), sample=sample, reasons=reasons))
    if not missed and len(unassessed) < len(worst):
        sentences.append(view.say("met", n_met=len(worst) - len(unassessed), warned=names(warned), **shared))
    if not worst.of(model=PRIMARY):
        sentences.append(view.say("none_for_primary"))
    return sentences


def _share_analysed(view: View) -> float:
    """Of the rows under review that were eligible."""
    sample = MAIN if view.results.headline == CROSS_VALIDATED else view.results.headline
    steps = view[FlowStep].of(sample=sample).where(FlowStep.reason.among(_ELIGIBLE))
    return steps[-1].rows / sum(steps.column(FlowStep.rows)) if steps else math.nan


def _on_evidence(view: View, worst: Rows[Acceptance]) -> list[str]:
    sentences = []
    share = _share_analysed(view)
    if share < _LEAST_SHARE_ANALYSED:
        sentences.append(view.say("few_analysed", share=share))
    thin = view[Review].where(Review.under_review, Review.too_few).column(Review.sample)
    thin += view[Acceptance].where(Acceptance.too_few).column(Acceptance.sample)
    if thin:
        review = view[Review].of(sample=thin[0]).first()
        sentences.append(
            view.say(
                "too_few_events",
                least=TOO_FEW_EVENTS,
                samples=list(dict.fromkeys(thin)),
                by_cluster=review is not None and (review.withheld or not is_absent(review.distinct)),
                has_criteria=bool(worst),
                has_failed=any(row.status == "fail" for row in worst),
            )
        )
    return sentences


def verdict(view: View, on_performance: str, *, plain: bool) -> Verdict:
    view = view.with_words("conclusion")
    sentences = []
    if view[SectionStatus].where(SectionStatus.status == "failed"):
        sentences.append(view.say("incomplete"))
    if fit := view.results.unusable_fit:
        sentences.append(view.say("unusable", status=fit.status))
    else:
        worst = Rows(result.row for result in criteria_tables.worst_of_each(view))
        if worst:
            sentences += _on_criteria(view, worst, plain=plain)
        sentences += _on_evidence(view, worst)
    if on_performance:
        sentences.append(on_performance)
    return Verdict(view.results.standing, " ".join(sentences) or view.say("only_describes"))


def _measures_with_criteria(view: View, sample: str) -> set[str]:
    return set(view[Acceptance].of(model=PRIMARY, sample=sample).column(Acceptance.metric))


def _ranking(view: View, sample: str, auc: float) -> Ranking:
    """Where the author set a criterion, a word of ours could only contradict it."""
    if view.results.raised(REVERSED).of(model=PRIMARY, sample=sample):
        return "reversed"
    if _measures_with_criteria(view, sample) & set(DISCRIMINATION.criteria):
        return "stated"
    if auc <= _CHANCE_AUC:
        return "none"
    if auc < _LEAST_USEFUL_AUC:
        return "hardly"
    if view.results.breaches(DISCRIMINATION, auc):
        return "poor"
    return "acceptable" if auc < _GOOD_AUC else "good"


def _on_calibration(view: View) -> Rows[Finding]:
    return view.results.raised(*_CALIBRATION_RULES).of(model=PRIMARY)


def miscalibrated_samples(view: View) -> list[str | None]:
    return _on_calibration(view).where(Finding.status == "warn").distinct(Finding.sample)


def _calibration(view: View, sample: str) -> Calibration | None:
    statuses = _on_calibration(view).of(sample=sample).column(Finding.status)
    if "warn" in statuses:
        return "off"
    if view.is_one_cluster(sample):
        return None  # no test could have shown a departure
    if not statuses or _measures_with_criteria(view, sample) & _CALIBRATION_MEASURES:
        return None
    if sample == CROSS_VALIDATED and MAIN in miscalibrated_samples(view):
        return None  # the same rows have shown a departure
    if "note" in statuses:
        return "doubtful"
    if view.results.raised(GRADE_UNDERESTIMATED).of(sample=sample).where(Finding.status == "warn"):
        return "off"
    return "unremarkable"


def performance(view: View) -> Performance | None:
    """None unless one sample is under review, and it can bear a judgement."""
    evaluation = view.headline
    if evaluation is None or view.results.unusable_fit:
        return None
    sample = evaluation.sample
    auc = view.metric("auc", sample).value
    if is_absent(auc) or view[Review].of(sample=sample).where(Review.too_few):
        return None
    return Performance(evaluation, auc, _ranking(view, sample, auc), _calibration(view, sample))


def open_findings(view: View) -> Rows[Finding]:
    """Worst first. Within a status, each rule comes once before any repeats."""
    built_in = view.results.findings.where(Finding.rule != ACCEPTANCE.name)
    ordered: Rows[Finding] = Rows()
    for status in ("fail", "warn", "note"):
        firsts, repeats = built_in.where(Finding.status == status).capped(Finding.rule, 1)
        ordered.extend([*firsts, *repeats])
    return ordered

"""Conventions on what a number counts for."""

from reportgen.pipeline.verify.change import Change
from reportgen.pipeline.verify.conventions.runs import Runs
from reportgen.results.findings import Finding
from reportgen.results.shared_rules import ACCEPTANCE, DISCRIMINATION, PSI, PSI_MODERATE, SUBGROUP_CALIBRATION
from reportgen.results.tables.conclusions import Acceptance, Review
from reportgen.results.tables.validation import Shift
from reportgen.sections.order import RULES
from reportgen.sections.performance.discrimination import AUC_LOSS
from reportgen.sections.performance.grades.whole_scale import AUC_DECLINE
from reportgen.study.options import MAIN, OPTIMISM_CORRECTED


def shift_by_chance(runs: Runs, change: Change) -> bool:
    if not (change.concerns(PSI, PSI_MODERATE) and (change.is_whole_row or change.is_in(Finding.status))):
        return False
    by_chance = runs.fresh[Shift].of(sample=change.sample).where(Shift.size == "chance")
    return change.key(Finding.subject) in by_chance.column(Shift.variable)


def reference_not_judged(runs: Runs, change: Change) -> bool:
    is_reference = bool(runs.fresh[Review].of(sample=change.sample).where(Review.reference))
    return change.concerns(Finding, Acceptance) and change.is_dropped and is_reference


def only_a_note(runs: Runs, change: Change) -> bool:
    if change.rule not in RULES or not change.turns("warn", "note"):
        return False
    by_criterion = any(criterion.metric in RULES[change.rule].criteria for criterion in runs.spec.acceptance)
    return by_criterion or change.concerns(DISCRIMINATION, AUC_LOSS, AUC_DECLINE, SUBGROUP_CALIBRATION)


def few_events(runs: Runs, change: Change) -> bool:
    sample = MAIN if change.sample == OPTIMISM_CORRECTED else change.sample
    too_few = bool(runs.fresh[Review].of(sample=sample).where(Review.too_few))
    return change.concerns(Acceptance, ACCEPTANCE) and change.turns("pass", "warn") and too_few


def ks_backwards(runs: Runs, change: Change) -> bool:
    backwards = bool(runs.fresh[Acceptance].of(model=change.model, sample=change.sample).where(Acceptance.backwards))
    return change.concerns(Acceptance, ACCEPTANCE) and change.is_in(Acceptance.status) and backwards

"""Where the report covers each topic of its profile, and what only a person can supply."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from reportgen.document.blocks import Block, Cell
from reportgen.document.options import PROSE
from reportgen.document.tables import TableBuilder
from reportgen.document.view import View
from reportgen.results.table import Row
from reportgen.results.tables.data import Descriptive
from reportgen.results.tables.models import FitSummary, MetricValue
from reportgen.results.tables.performance import CapPoint, Grade, Migration, NetBenefit, RatingScale, Subgroup
from reportgen.results.tables.validation import BASELINE, AucTest, Optimism, Recalibration, RequiredSize, Shift
from reportgen.section import NoOptions, Section
from reportgen.study.options import CROSS_VALIDATED, MAIN

R = TypeVar("R", bound=Row)
Evidence = Callable[[View], object]


@dataclass(frozen=True)
class ChecklistItem:
    """Only the author can cover one without a section. A section covers it only where the `evidence` is there."""

    name: str
    section: str | None = None
    evidence: Evidence = lambda _: True


def _has_value(table: type[R], column: Callable[[R], object], *conditions: Callable[[R], object]) -> Evidence:
    """For the primary model."""
    return lambda view: view.own(table).where(*conditions).having(column)


def _was_fitted(view: View) -> bool:
    return view.primary.kind == "fitted"


def _has_usable_coefficients(view: View) -> bool:
    return all(fit.status in ("ok", "boundary") for fit in view.own(FitSummary))


def _compares_with_development(view: View) -> bool:
    """The main sample is the development data only of a model that was fitted on it."""
    shifts = view[Shift].having(Shift.psi)
    if shifts.where(Shift.reference == BASELINE):
        return True
    return _was_fitted(view) and any(MAIN in (shift.sample, shift.reference) for shift in shifts)


_HAS_AUC = _has_value(MetricValue, MetricValue.value, MetricValue.metric == "auc")
_HAS_CALIBRATION = _has_value(MetricValue, MetricValue.value, MetricValue.metric == "observed_expected")
_IS_CROSS_VALIDATED = _has_value(MetricValue, MetricValue.value, MetricValue.sample == CROSS_VALIDATED)

_OPENING = [ChecklistItem("purpose", "purpose"), ChecklistItem("scope", "scope"), ChecklistItem("data", "data")]
_PERFORMANCE = [
    ChecklistItem("discrimination", "discrimination", _HAS_AUC),
    ChecklistItem("calibration", "calibration", _HAS_CALIBRATION),
]
_CLOSING = [ChecklistItem("limitations", "limitations"), ChecklistItem("opinion", "opinion")]
_BY_PROFILE = {
    "clinical": [
        ChecklistItem("participants", "descriptives", lambda view: view[Descriptive]),
        ChecklistItem("sample_size", "sample_size", _has_value(RequiredSize, RequiredSize.needed)),
        ChecklistItem("type_of_model", "models", lambda view: view.primary.link),
        ChecklistItem("building", "models", _was_fitted),
        ChecklistItem("full_model", "coefficients", _has_usable_coefficients),
        *_PERFORMANCE,
        ChecklistItem("utility", "decision_curve", _has_value(NetBenefit, NetBenefit.net_benefit)),
        ChecklistItem("bootstrap", "bootstrap", _has_value(Optimism, Optimism.corrected)),
        ChecklistItem("cross_validation", "cross_validation", _IS_CROSS_VALIDATED),
        ChecklistItem("subgroups", "subgroups", _has_value(Subgroup, Subgroup.auc)),
        ChecklistItem("differences", "stability", _compares_with_development),
        ChecklistItem("updating", "recalibration", _has_value(Recalibration, Recalibration.slope)),
        ChecklistItem("measurement"),
        ChecklistItem("ethics"),
        ChecklistItem("involvement"),
    ],
    "credit": [
        ChecklistItem("description", "models"),
        ChecklistItem("predictive_ability", "grades", _has_value(Grade, Grade.p_jeffreys)),
        ChecklistItem("overall_calibration", "calibration", _HAS_CALIBRATION),
        ChecklistItem("discriminatory_power", "discrimination", _HAS_AUC),
        ChecklistItem("accuracy_profile", "gains", _has_value(CapPoint, CapPoint.y)),
        ChecklistItem("concentration", "grades", _has_value(RatingScale, RatingScale.herfindahl, RatingScale.scale)),
        ChecklistItem("migration", "grades", _has_value(Migration, Migration.share)),
        ChecklistItem("stability", "stability", _has_value(Shift, Shift.psi)),
        ChecklistItem("benchmarking", "comparison", lambda view: view[AucTest].having(AucTest.difference)),
        ChecklistItem("rating_process"),
    ],
}


def _is_owed(view: View, topic: ChecklistItem) -> bool:
    """Whether the spec has a place for the author's text on it, and that is empty."""
    return topic.section in PROSE and ("document", topic.section) not in view.document.texts()


def _title(view: View, topic: ChecklistItem) -> str:
    return view.say("topic_title", topic=topic.name)


def _place(view: View, topic: ChecklistItem) -> Cell:
    if topic.section is None:
        return Cell(view.say("for_the_author"))
    if _is_owed(view, topic):
        return Cell(view.say("not_supplied"))
    if view.shows(topic.section) and topic.evidence(view):
        return Cell(topic.section, "section")
    return Cell(view.say("not_in_report"))


def present(view: View) -> Iterator[Block]:
    profile = view.results.provenance["profile"]
    topics = [*_OPENING, *_BY_PROFILE.get(profile, _PERFORMANCE), *_CLOSING]
    yield view.lead(profile=profile, owed=[_title(view, topic) for topic in topics if _is_owed(view, topic)])

    table = TableBuilder(topics)
    table.add(view.say("topic"), lambda topic: _title(view, topic))
    table.add(view.say("place"), lambda topic: _place(view, topic))
    yield table.build(view.say("caption"))


SECTION = Section(name="checklist", part="appendices", present=present, options=NoOptions)
